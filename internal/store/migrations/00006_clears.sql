-- It counts the times that a task was cleared to do its work anew.
ALTER TABLE task_instances ADD COLUMN generation INTEGER NOT NULL DEFAULT 0;

-- A backfill with no limit of its own shares its DAG's with the DAG's other runs.
ALTER TABLE backfills ADD COLUMN own_limit BOOLEAN NOT NULL DEFAULT TRUE;

-- These count the runs that a later backfill has taken over, as they stood then.
ALTER TABLE backfills ADD COLUMN left_failed INTEGER NOT NULL DEFAULT 0;
ALTER TABLE backfills ADD COLUMN left_cancelled INTEGER NOT NULL DEFAULT 0;
