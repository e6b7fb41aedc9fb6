-- A queued run is parked while its issue's next path is not the queue, so that dispatch reads only
-- the runs that may start.
ALTER TABLE runs ADD COLUMN parked BIGINT NOT NULL DEFAULT 0;
UPDATE runs SET parked = 1
WHERE status = 'queued' AND issue_id IN (SELECT issue_id FROM issue_paths WHERE kind <> 'queued');
CREATE INDEX startable_runs ON runs (parked) WHERE status = 'queued' AND not_before IS NULL;
