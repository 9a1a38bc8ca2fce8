-- Detectors that other sites exported. They hold nothing from a data set here.
CREATE TABLE received_detectors (id TEXT, shared TEXT, received_at TIMESTAMP);

-- Append-only. How a received detector did on a data set here, which it outlives.
CREATE TABLE site_validations (
    dataset TEXT, concept TEXT, received TEXT, job TEXT, result TEXT, happened_at TIMESTAMP
);

-- Append-only. Counts that other sites returned for a detector built on a data set here.
CREATE TABLE site_reports (dataset TEXT, detector TEXT, report TEXT, received_at TIMESTAMP);
