-- To read one compressed answer, DuckDB unpacks its neighbours, which may be all the embeddings.
CREATE TABLE plain_answers (key TEXT, owner TEXT, answer BLOB USING COMPRESSION uncompressed);
INSERT INTO plain_answers SELECT * FROM answers;
DROP TABLE answers;
ALTER TABLE plain_answers RENAME TO answers;
