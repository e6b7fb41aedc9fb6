CREATE TABLE search_texts (
    source_id UUID NOT NULL PRIMARY KEY,
    issue_id UUID NOT NULL REFERENCES issues ON DELETE CASCADE,
    words TSVECTOR NOT NULL
);
CREATE INDEX search_texts_by_issue ON search_texts (issue_id);
CREATE INDEX search_texts_by_word ON search_texts USING GIN (words);
