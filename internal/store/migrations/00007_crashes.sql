-- Tasks that were running when a process crashed. Each runs in a process of its
-- own, in any run of its DAG, until it next succeeds.
CREATE TABLE isolated_tasks (
    dag_id    TEXT NOT NULL,
    task_id   TEXT NOT NULL,
    map_index INTEGER NOT NULL,
    PRIMARY KEY (dag_id, task_id, map_index)
) WITHOUT ROWID;

-- The attempt is to have a process of its own.
ALTER TABLE attempts ADD COLUMN isolated BOOLEAN NOT NULL DEFAULT FALSE;
-- It has no outcome because its worker crashed.
ALTER TABLE attempts ADD COLUMN crashed BOOLEAN NOT NULL DEFAULT FALSE;
-- It waits for a database, and does not count against parallelism.
ALTER TABLE attempts ADD COLUMN waiting BOOLEAN NOT NULL DEFAULT FALSE;
