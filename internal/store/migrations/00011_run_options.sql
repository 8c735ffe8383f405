-- How a run is to do its work, as a JSON object.
ALTER TABLE runs ADD COLUMN options TEXT NOT NULL DEFAULT '{}';
