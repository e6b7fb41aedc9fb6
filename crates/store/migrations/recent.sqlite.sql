-- FTS5 writes a segment at every savepoint, so texts wait here and enter it many at a time. A search
-- reads these few rows one by one.
CREATE TABLE search_recent (
    id INTEGER PRIMARY KEY,
    source_id UUID NOT NULL,
    issue_id UUID NOT NULL REFERENCES issues ON DELETE CASCADE,
    words TEXT NOT NULL
);
