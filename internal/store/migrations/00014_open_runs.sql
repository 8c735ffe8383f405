-- With the backfill first, each pass of the scheduler can step over a backfill's runs.
DROP INDEX runs_open;
CREATE INDEX runs_open ON runs (backfill, dag_id, logical_date) WHERE served AND state IN ('queued', 'running');
