-- To read one compressed answer, DuckDB unpacks its neighbours, which may be all the embeddings.
-- A long answer is kept in several rows, numbered by `part`.
CREATE TABLE plain_answers (
    key TEXT, owner TEXT, answer BLOB USING COMPRESSION uncompressed, part INTEGER DEFAULT 0
);
INSERT INTO plain_answers BY NAME SELECT * FROM answers;
DROP TABLE answers;
ALTER TABLE plain_answers RENAME TO answers;
