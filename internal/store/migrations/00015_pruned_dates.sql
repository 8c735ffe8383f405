-- How a logical date's whole run ended, once retention has removed the run.
CREATE TABLE pruned_dates (
    dag_id       TEXT NOT NULL,
    logical_date BIGINT NOT NULL,
    state        TEXT NOT NULL,
    PRIMARY KEY (dag_id, logical_date)
) WITHOUT ROWID;
