-- The expression is written as TaskSecondsField is.
CREATE INDEX task_instances_by_duration ON task_instances (((ended_at - started_at) / 1e6) /* NULLS FIRST */, run_key, task_id, map_index);

-- What a request was about, for Airflow's event logs.
ALTER TABLE audit ADD COLUMN dag_id TEXT NOT NULL DEFAULT '';
ALTER TABLE audit ADD COLUMN run_id TEXT NOT NULL DEFAULT '';
ALTER TABLE audit ADD COLUMN task_id TEXT NOT NULL DEFAULT '';

-- A user has told a DAG to pass over an asset's events from one id to another.
CREATE TABLE dropped_events (
    dag_id   TEXT NOT NULL,
    asset    BIGINT NOT NULL,
    first_id BIGINT NOT NULL,
    last_id  BIGINT NOT NULL,
    PRIMARY KEY (dag_id, asset, last_id)
) WITHOUT ROWID;
