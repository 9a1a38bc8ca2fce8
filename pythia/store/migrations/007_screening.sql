-- The owner is the run's own id. Its notes and results are Parquet files, outside this store.
CREATE TABLE screenings (owner TEXT, screening TEXT, created_at TIMESTAMP);
-- A sample of a run's notes, kept as a data set to be labelled.
CREATE TABLE audit_samples (owner TEXT, dataset TEXT, sample TEXT);
