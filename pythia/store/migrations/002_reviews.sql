-- What a person said of a note on the Label page. NULL is "unsure" as an answer, and "unlabelled"
-- as the label before it. The labels themselves are versioned in their own table.
CREATE TABLE reviews (
    dataset TEXT, concept TEXT, note TEXT, stage TEXT, answer BOOLEAN, label_before BOOLEAN,
    reviewer TEXT, happened_at TIMESTAMP
);
