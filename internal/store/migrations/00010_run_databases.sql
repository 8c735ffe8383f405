-- The databases of a run whose DAG uses last_result, as a JSON object with a
-- hash for each task. Runs of an earlier release have no row.
CREATE TABLE run_databases (
    run_key   TEXT PRIMARY KEY,
    databases TEXT NOT NULL
) WITHOUT ROWID;
