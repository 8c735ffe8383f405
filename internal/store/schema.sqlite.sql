-- Code generated from the migrations by go generate. DO NOT EDIT.

CREATE TABLE pintail_version (version INTEGER NOT NULL);

CREATE TABLE definitions (
    hash   TEXT PRIMARY KEY,
    source BLOB NOT NULL
);

CREATE TABLE runs (
    run_key             TEXT PRIMARY KEY,
    dag_id              TEXT NOT NULL,
    run_id              TEXT NOT NULL,
    run_type            TEXT NOT NULL,
    state               TEXT NOT NULL,
    owner               TEXT,
    definition          TEXT NOT NULL REFERENCES definitions,
    partial             BOOLEAN NOT NULL,
    served              BOOLEAN NOT NULL,
    backfill            BIGINT NOT NULL,
    triggered_by        TEXT NOT NULL,
    params              BLOB,
    logical_date        BIGINT,
    data_interval_start BIGINT,
    data_interval_end   BIGINT,
    run_after           BIGINT NOT NULL,
    started_at          BIGINT,
    ended_at            BIGINT,
    error               TEXT NOT NULL, options TEXT NOT NULL DEFAULT '{}',
    UNIQUE (run_id, dag_id)
) WITHOUT ROWID;

CREATE INDEX runs_by_logical_date ON runs (dag_id, logical_date /* NULLS FIRST */, run_key);

CREATE INDEX runs_succeeded ON runs (dag_id, ended_at) WHERE state = 'success';

CREATE INDEX runs_owned ON runs (dag_id) WHERE owner IS NOT NULL;

CREATE INDEX runs_by_definition ON runs (definition);

CREATE INDEX runs_of_backfills ON runs (backfill, state) WHERE backfill <> 0;

CREATE TABLE task_instances (
    run_key      TEXT NOT NULL,
    task_id      TEXT NOT NULL,
    map_index    INTEGER NOT NULL,
    state        TEXT NOT NULL,
    try_number   INTEGER NOT NULL,
    retries_used INTEGER NOT NULL,
    started_at   BIGINT,
    ended_at     BIGINT,
    pool         TEXT NOT NULL,
    pool_slots   INTEGER NOT NULL,
    branched     BOOLEAN NOT NULL,
    -- The ids of the tasks that it has had skipped, one on each line.
    skips        TEXT NOT NULL DEFAULT '',
    error        TEXT,
    item         BLOB,
    result       BLOB, generation INTEGER NOT NULL DEFAULT 0, first_started_at BIGINT,
    PRIMARY KEY (run_key, task_id, map_index)
) WITHOUT ROWID;

CREATE INDEX task_instances_in_pools ON task_instances (pool) WHERE state IN ('queued', 'running') AND pool <> '';

CREATE TABLE earlier_attempts (
    run_key    TEXT NOT NULL,
    task_id    TEXT NOT NULL,
    map_index  INTEGER NOT NULL,
    try_number INTEGER NOT NULL,
    state      TEXT NOT NULL,
    started_at BIGINT,
    ended_at   BIGINT,
    error      TEXT,
    PRIMARY KEY (run_key, task_id, map_index, try_number)
) WITHOUT ROWID;

CREATE TABLE secrets (
    kind        TEXT NOT NULL,
    name        TEXT NOT NULL,
    sealed      BLOB NOT NULL,
    description TEXT NOT NULL DEFAULT '',
    PRIMARY KEY (kind, name)
) WITHOUT ROWID;

CREATE TABLE pools (
    name        TEXT PRIMARY KEY,
    slots       INTEGER NOT NULL,
    description TEXT NOT NULL DEFAULT ''
) WITHOUT ROWID;

CREATE TABLE dags (
    dag_id         TEXT PRIMARY KEY,
    paused         BOOLEAN NOT NULL,
    last_run_after BIGINT,
    last_logical   BIGINT,
    last_start     BIGINT,
    last_end       BIGINT,
    -- The last asset event that has had its effect on the DAG.
    last_event     BIGINT NOT NULL
) WITHOUT ROWID;

CREATE TABLE backfills (
    id              INTEGER PRIMARY KEY AUTOINCREMENT,
    dag_id          TEXT NOT NULL,
    from_date       BIGINT NOT NULL,
    to_date         BIGINT NOT NULL,
    redo            TEXT NOT NULL,
    max_active_runs INTEGER NOT NULL,
    backwards       BOOLEAN NOT NULL,
    params          BLOB,
    created_at      BIGINT NOT NULL
, own_limit BOOLEAN NOT NULL DEFAULT TRUE, left_failed INTEGER NOT NULL DEFAULT 0, left_cancelled INTEGER NOT NULL DEFAULT 0);

CREATE TABLE assets (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    uri        TEXT NOT NULL UNIQUE,
    created_at BIGINT NOT NULL
);

CREATE TABLE asset_events (
    id        INTEGER PRIMARY KEY AUTOINCREMENT,
    asset     BIGINT NOT NULL REFERENCES assets,
    at        BIGINT NOT NULL,
    dag_id    TEXT NOT NULL,
    run_id    TEXT NOT NULL,
    task_id   TEXT NOT NULL,
    map_index INTEGER NOT NULL,
    extra     BLOB
);

CREATE INDEX asset_events_by_asset ON asset_events (asset, id);

CREATE INDEX asset_events_by_time ON asset_events (at);

CREATE TABLE notifications (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    run_key TEXT NOT NULL,
    kind    TEXT NOT NULL,
    due_at  BIGINT NOT NULL,
    tries   INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE users (
    name          TEXT PRIMARY KEY,
    role          TEXT NOT NULL,
    password_hash TEXT NOT NULL,
    subject       TEXT NOT NULL,
    created_at    BIGINT NOT NULL
, reads TEXT NOT NULL DEFAULT '') WITHOUT ROWID;

CREATE UNIQUE INDEX users_by_subject ON users (subject) WHERE subject <> '';

CREATE TABLE first_start (
    at BIGINT NOT NULL
);

CREATE TABLE tokens (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    hash       BLOB NOT NULL UNIQUE,
    user_name  TEXT NOT NULL,
    name       TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    expires_at BIGINT
);

CREATE INDEX tokens_by_user ON tokens (user_name);

CREATE INDEX tokens_by_expiry ON tokens (expires_at);

CREATE TABLE audit (
    id        INTEGER PRIMARY KEY AUTOINCREMENT,
    at        BIGINT NOT NULL,
    user_name TEXT NOT NULL,
    address   TEXT NOT NULL,
    action    TEXT NOT NULL,
    method    TEXT NOT NULL,
    path      TEXT NOT NULL,
    status    INTEGER NOT NULL
, token TEXT NOT NULL DEFAULT '', detail TEXT NOT NULL DEFAULT '', dag_id TEXT NOT NULL DEFAULT '', run_id TEXT NOT NULL DEFAULT '', task_id TEXT NOT NULL DEFAULT '');

CREATE INDEX audit_by_time ON audit (at);

CREATE UNIQUE INDEX runs_by_dag ON runs (dag_id, run_key);

CREATE INDEX runs_by_dag_run_after ON runs (dag_id, run_after, run_key);

CREATE INDEX runs_by_dag_start ON runs (dag_id, started_at /* NULLS FIRST */, run_key);

CREATE INDEX runs_by_run_after ON runs (run_after, run_key);

CREATE INDEX runs_by_start ON runs (started_at /* NULLS FIRST */, run_key);

CREATE INDEX runs_not_succeeded ON runs (state, run_key) WHERE state <> 'success';

CREATE INDEX runs_not_succeeded_by_dag ON runs (dag_id, state, run_after, run_key) WHERE state <> 'success';

CREATE INDEX task_instances_failed ON task_instances (run_key, task_id, map_index) WHERE state = 'failed' OR state = 'upstream_failed';

CREATE TABLE notes (
    run_key   TEXT NOT NULL,
    task_id   TEXT NOT NULL,
    map_index INTEGER NOT NULL,
    note      BLOB,
    PRIMARY KEY (run_key, task_id, map_index)
) WITHOUT ROWID;

CREATE TABLE dag_versions (
    dag_id     TEXT NOT NULL,
    definition TEXT NOT NULL,
    number     INTEGER NOT NULL,
    -- The time of that first run, written as at the start of a run_key.
    since      TEXT NOT NULL,
    PRIMARY KEY (dag_id, definition)
) WITHOUT ROWID;

CREATE TABLE run_counts (
    dag_id TEXT NOT NULL,
    state  TEXT NOT NULL,
    total  INTEGER NOT NULL,
    PRIMARY KEY (dag_id, state)
) WITHOUT ROWID;

CREATE TABLE instance_counts (
    dag_id TEXT PRIMARY KEY,
    total  INTEGER NOT NULL
) WITHOUT ROWID;

CREATE TRIGGER run_added AFTER INSERT ON runs BEGIN
    INSERT INTO run_counts VALUES (new.dag_id, new.state, 1) ON CONFLICT DO UPDATE SET total = total + 1;
    INSERT INTO instance_counts VALUES (new.dag_id, 0) ON CONFLICT DO NOTHING;
    INSERT INTO dag_versions
    SELECT new.dag_id, new.definition, (SELECT count(*) + 1 FROM dag_versions WHERE dag_id = new.dag_id), new.run_key
    WHERE NOT EXISTS (SELECT 1 FROM dag_versions WHERE dag_id = new.dag_id AND definition = new.definition);
END;

CREATE TRIGGER run_redefined AFTER UPDATE OF definition ON runs BEGIN
    INSERT INTO dag_versions
    SELECT new.dag_id, new.definition, (SELECT count(*) + 1 FROM dag_versions WHERE dag_id = new.dag_id),
        printf('%013x', unixepoch() * 1000000)
    WHERE NOT EXISTS (SELECT 1 FROM dag_versions WHERE dag_id = new.dag_id AND definition = new.definition);
END;

CREATE TRIGGER run_moved AFTER UPDATE OF state ON runs WHEN old.state <> new.state BEGIN
    UPDATE run_counts SET total = total - 1 WHERE dag_id = old.dag_id AND state = old.state;
    INSERT INTO run_counts VALUES (new.dag_id, new.state, 1) ON CONFLICT DO UPDATE SET total = total + 1;
END;

CREATE TRIGGER run_removed AFTER DELETE ON runs BEGIN
    DELETE FROM notes WHERE run_key = old.run_key;
    UPDATE run_counts SET total = total - 1 WHERE dag_id = old.dag_id AND state = old.state;
    UPDATE instance_counts
    SET total = total - (SELECT count(*) FROM task_instances WHERE run_key = old.run_key AND map_index <> 0)
    WHERE dag_id = old.dag_id;
END;

CREATE TRIGGER dag_forgotten AFTER DELETE ON dags WHEN NOT EXISTS (SELECT 1 FROM runs WHERE dag_id = old.dag_id) BEGIN
    DELETE FROM dag_versions WHERE dag_id = old.dag_id;
END;

CREATE TABLE agreements (
    name  TEXT PRIMARY KEY,
    value TEXT NOT NULL
) WITHOUT ROWID;

CREATE TABLE members (
    id          TEXT PRIMARY KEY,
    description TEXT NOT NULL,
    leads       BOOLEAN NOT NULL,
    started_at  BIGINT NOT NULL,
    seen_at     BIGINT NOT NULL
) WITHOUT ROWID;

CREATE TABLE attempts (
    id         BIGINT PRIMARY KEY,
    run_key    TEXT NOT NULL,
    turn       TEXT NOT NULL,
    task_id    TEXT NOT NULL,
    map_index  INTEGER NOT NULL,
    try_number INTEGER NOT NULL,
    retried    INTEGER NOT NULL,
    pool       TEXT NOT NULL,
    pool_slots INTEGER NOT NULL,
    queue      TEXT NOT NULL,
    item       BLOB,
    -- When the try began, if that was in an earlier attempt.
    began_at   BIGINT,
    worker     TEXT,
    -- Why it has been asked to stop.
    stop       TEXT,
    started_at BIGINT,
    ended_at   BIGINT,
    outcome    BLOB
, isolated BOOLEAN NOT NULL DEFAULT FALSE, crashed BOOLEAN NOT NULL DEFAULT FALSE, waiting BOOLEAN NOT NULL DEFAULT FALSE);

CREATE INDEX attempts_by_run ON attempts (run_key, id);

CREATE INDEX attempts_stopping ON attempts (pool) WHERE stop IS NOT NULL;

CREATE TABLE errands (
    id      TEXT PRIMARY KEY,
    address TEXT NOT NULL,
    kind    TEXT NOT NULL,
    made_at BIGINT NOT NULL,
    request BLOB NOT NULL,
    beats   INTEGER NOT NULL,
    reply   BLOB
) WITHOUT ROWID;

CREATE TABLE database_files (
    name  TEXT PRIMARY KEY,
    token TEXT NOT NULL,
    host  TEXT NOT NULL,
    path  TEXT NOT NULL
) WITHOUT ROWID;

CREATE TABLE xcoms (
    run_key       TEXT NOT NULL,
    task_id       TEXT NOT NULL,
    xcom_key      TEXT NOT NULL,
    map_index     INTEGER NOT NULL,
    try_number    INTEGER NOT NULL,
    made_at       BIGINT NOT NULL,
    -- The value's length, if a task expands over it.
    mapped_length INTEGER,
    -- Where in scratch space a large value is. The column value then only says so.
    file          TEXT NOT NULL,
    value         BLOB,
    PRIMARY KEY (run_key, task_id, xcom_key, map_index)
);

CREATE TABLE run_events (
    run_key  TEXT PRIMARY KEY,
    after_id BIGINT NOT NULL,
    up_to_id BIGINT NOT NULL
) WITHOUT ROWID;

CREATE INDEX task_instances_by_start ON task_instances (started_at /* NULLS FIRST */, run_key, task_id, map_index);

CREATE INDEX task_instances_not_succeeded ON task_instances (run_key) WHERE state <> 'success';

CREATE TABLE task_counts (
    task_id TEXT NOT NULL,
    dag_id  TEXT NOT NULL,
    total   INTEGER NOT NULL,
    PRIMARY KEY (task_id, dag_id)
) WITHOUT ROWID;

CREATE TRIGGER run_uncounted AFTER DELETE ON runs BEGIN
    UPDATE task_counts
    SET total = total - (SELECT count(*) FROM task_instances WHERE run_key = old.run_key AND task_id = task_counts.task_id AND map_index <> 0)
    WHERE dag_id = old.dag_id AND task_id IN (SELECT task_id FROM task_instances WHERE run_key = old.run_key);
END;

CREATE INDEX runs_by_key ON runs (run_key, dag_id);

CREATE TRIGGER instance_added AFTER INSERT ON task_instances WHEN new.map_index <> 0 BEGIN
    UPDATE instance_counts SET total = total + 1
    WHERE dag_id = (SELECT dag_id FROM runs INDEXED BY runs_by_key WHERE run_key = new.run_key);
    INSERT INTO task_counts SELECT new.task_id, dag_id, 1 FROM runs INDEXED BY runs_by_key WHERE run_key = new.run_key
    ON CONFLICT DO UPDATE SET total = total + 1;
END;

CREATE TRIGGER instance_removed AFTER DELETE ON task_instances WHEN old.map_index <> 0 BEGIN
    UPDATE instance_counts SET total = total - 1
    WHERE dag_id = (SELECT dag_id FROM runs INDEXED BY runs_by_key WHERE run_key = old.run_key);
    UPDATE task_counts SET total = total - 1
    WHERE task_id = old.task_id AND dag_id = (SELECT dag_id FROM runs INDEXED BY runs_by_key WHERE run_key = old.run_key);
END;

CREATE TABLE isolated_tasks (
    dag_id    TEXT NOT NULL,
    task_id   TEXT NOT NULL,
    map_index INTEGER NOT NULL,
    PRIMARY KEY (dag_id, task_id, map_index)
) WITHOUT ROWID;

CREATE INDEX run_events_by_event ON run_events (up_to_id, after_id);

CREATE TABLE run_databases (
    run_key   TEXT PRIMARY KEY,
    databases TEXT NOT NULL
) WITHOUT ROWID;

CREATE INDEX task_instances_by_duration ON task_instances (((ended_at - started_at) / 1e6) /* NULLS FIRST */, run_key, task_id, map_index);

CREATE TABLE dropped_events (
    dag_id   TEXT NOT NULL,
    asset    BIGINT NOT NULL,
    first_id BIGINT NOT NULL,
    last_id  BIGINT NOT NULL,
    PRIMARY KEY (dag_id, asset, last_id)
) WITHOUT ROWID;

CREATE INDEX runs_open ON runs (backfill, dag_id, logical_date) WHERE served AND state IN ('queued', 'running');

CREATE TABLE pruned_dates (
    dag_id       TEXT NOT NULL,
    logical_date BIGINT NOT NULL,
    state        TEXT NOT NULL,
    PRIMARY KEY (dag_id, logical_date)
) WITHOUT ROWID;

INSERT INTO pintail_version VALUES (15);
