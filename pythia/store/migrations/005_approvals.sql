-- Append-only. A detector stands as its latest sign-off says.
CREATE TABLE sign_offs (
    dataset TEXT, study TEXT, concept TEXT, detector TEXT, sha256 TEXT, look INTEGER, outcome TEXT,
    state TEXT, version INTEGER, name TEXT, role TEXT, comment TEXT, reason TEXT,
    account TEXT, verified BOOLEAN, happened_at TIMESTAMP
);

-- What only people know about a study, for its board report. The latest row counts.
CREATE TABLE statements (dataset TEXT, study TEXT, statement TEXT, who TEXT, happened_at TIMESTAMP);
