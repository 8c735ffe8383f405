-- The API token that acted, and what the path does not say, such as the name of a new user.
ALTER TABLE audit ADD COLUMN token TEXT NOT NULL DEFAULT '';
ALTER TABLE audit ADD COLUMN detail TEXT NOT NULL DEFAULT '';

-- Finds the runs that an asset event started.
CREATE INDEX run_events_by_event ON run_events (up_to_id, after_id);
