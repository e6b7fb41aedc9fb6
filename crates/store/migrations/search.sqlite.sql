-- FTS5 needs integer row ids, and only a declared one is stable across VACUUM.
CREATE TABLE search_texts (
    id INTEGER PRIMARY KEY,
    source_id UUID NOT NULL UNIQUE,
    issue_id UUID NOT NULL REFERENCES issues ON DELETE CASCADE
);
CREATE INDEX search_texts_by_issue ON search_texts (issue_id);

CREATE VIRTUAL TABLE search_words USING fts5(
    words, content = '', contentless_delete = 1, detail = none, tokenize = 'ascii'
);

CREATE TRIGGER search_text_deleted AFTER DELETE ON search_texts BEGIN
    DELETE FROM search_words WHERE rowid = old.id;
END;
