CREATE TABLE datasets (id TEXT, name TEXT, synthetic BOOLEAN, imported_at TIMESTAMP);
CREATE TABLE notes (
    dataset TEXT, position INTEGER, id TEXT, text TEXT, patient TEXT, date DATE, subgroups TEXT
);
CREATE TABLE spans (dataset TEXT, note TEXT, concept TEXT, start INTEGER, stop INTEGER);
CREATE TABLE concepts (dataset TEXT, position INTEGER, name TEXT, concept TEXT);

-- Append-only. A label is its row with the highest version; NULL takes the label away.
CREATE TABLE labels (
    dataset TEXT, version INTEGER, concept TEXT, note TEXT, present BOOLEAN,
    who TEXT, why TEXT, happened_at TIMESTAMP
);

CREATE TABLE splits (dataset TEXT, kind TEXT, seed BIGINT, dealt_at TIMESTAMP);
-- The concept is '' in a split that all concepts share.
CREATE TABLE sides (dataset TEXT, kind TEXT, seed BIGINT, concept TEXT, note TEXT, side TEXT);
-- The concept is NULL where all are affected.
CREATE TABLE unblindings (dataset TEXT, concept TEXT, reason TEXT, who TEXT, happened_at TIMESTAMP);

CREATE TABLE studies (id TEXT, dataset TEXT, plan TEXT, created_at TIMESTAMP);
CREATE TABLE iterations (study TEXT, concept TEXT, number INTEGER, iteration TEXT, assessment TEXT);
CREATE TABLE critiques (study TEXT, concept TEXT, iteration INTEGER, note TEXT, critique TEXT);
CREATE TABLE detectors (id TEXT, detector TEXT);
CREATE TABLE validations (
    dataset TEXT, study TEXT, concept TEXT, job TEXT, look INTEGER, detector TEXT,
    validation TEXT, happened_at TIMESTAMP
);
CREATE TABLE bert_results (study TEXT, concept TEXT, result TEXT);

-- Keys are hashes of requests. The owner is the data set whose text an answer may hold.
CREATE TABLE answers (key TEXT, owner TEXT, answer BLOB);

CREATE TABLE jobs (
    id TEXT, kind TEXT, subject TEXT, owner TEXT, payload TEXT, who TEXT, ollama_host TEXT,
    state TEXT, stop_requested BOOLEAN DEFAULT false, message TEXT DEFAULT '',
    stage TEXT DEFAULT '', fraction DOUBLE DEFAULT 0, seconds_left DOUBLE,
    seconds DOUBLE DEFAULT 0, model_calls BIGINT DEFAULT 0, output_tokens BIGINT DEFAULT 0,
    model_seconds DOUBLE DEFAULT 0, created_at TIMESTAMP, queued_at TIMESTAMP
);

-- Append-only, and never holds note text.
CREATE TABLE audit (
    happened_at TIMESTAMP, who TEXT, action TEXT, dataset TEXT, subject TEXT, detail TEXT
);
