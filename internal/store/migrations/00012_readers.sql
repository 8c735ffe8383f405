-- The connections whose tables a user may read, one to a line.
ALTER TABLE users ADD COLUMN reads TEXT NOT NULL DEFAULT '';
