package store

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
)

const runColumns = `run_key, dag_id, run_id, run_type, state, partial, served, backfill, triggered_by,
	logical_date, data_interval_start, data_interval_end, run_after, started_at, ended_at, error, options`

// CreateRun records a new run with its definition. It has no owner yet.
func (tx *Tx) CreateRun(run *model.Run, source model.Source) error {
	if err := tx.takeFreeMoment(run); err != nil {
		return err
	}
	definition, params, err := tx.encodeInputs(run, source)
	if err != nil {
		return err
	}
	created, err := tx.exec(`
		INSERT INTO runs (`+runColumns+`, params, definition)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19) ON CONFLICT DO NOTHING`,
		run.Key, run.DagID, run.ID, run.Type, run.State, run.Partial, run.Served, run.Backfill, run.By,
		timestamp(run.LogicalDate), timestamp(run.DataIntervalStart), timestamp(run.DataIntervalEnd),
		timestamp(run.RunAfter), timestamp(run.Started), timestamp(run.Ended), run.Error, toJSON(storedOptions{run.Options, run.Options.Selection}), params, definition)
	if err == nil && created == 0 {
		return conflictf("%s already has a run %s", run.DagID, run.ID)
	}
	tx.wakesServer = tx.wakesServer || run.Served
	return err
}

// takeFreeMoment gives a run a default id and date that no other run of its DAG
// has, since two runs can read the same time from the clock.
func (tx *Tx) takeFreeMoment(run *model.Run) error {
	for taken := run.DefaultID || run.DefaultDate; taken; {
		err := tx.row(`
			SELECT $1 AND EXISTS (SELECT 1 FROM runs WHERE run_id = $2 AND dag_id = $3)
			OR $4 AND EXISTS (SELECT 1 FROM runs WHERE dag_id = $3 AND logical_date = $5)`,
			run.DefaultID, run.ID, run.DagID, run.DefaultDate, timestamp(run.LogicalDate)).Scan(&taken)
		if err != nil {
			return err
		}
		if taken {
			run.TakeNextMoment()
		}
	}
	return nil
}

// ReopenRun queues a run again, under the given definition. It must have no
// owner, and be as it was when it was read.
func (tx *Tx) ReopenRun(run *model.Run, source model.Source) error {
	definition, params, err := tx.encodeInputs(run, source)
	if err != nil {
		return err
	}
	reopened, err := tx.exec(`
		UPDATE runs SET state = 'queued', definition = $1, params = $2, served = $3, backfill = $4, ended_at = NULL, error = ''
		WHERE run_key = $5 AND owner IS NULL AND ended_at IS NOT DISTINCT FROM $6`, definition, params, run.Served, run.Backfill, run.Key, timestamp(run.Ended))
	if err == nil && reopened == 0 {
		return conflictf("run %s is under way in another process", run.ID)
	}
	run.State, run.Ended, run.Error = dag.Queued, time.Time{}, ""
	tx.wakesServer = tx.wakesServer || run.Served
	return err
}

func (tx *Tx) encodeInputs(run *model.Run, source model.Source) (definition string, params []byte, err error) {
	if definition, err = tx.saveDefinition(source); err == nil {
		params, err = tx.store.encodeValue(run.Params)
	}
	return definition, params, err
}

// OwnRun makes this process the owner of an open run that no other has.
func (tx *Tx) OwnRun(run *model.Run) error {
	owner, err := tx.ownerID()
	if err != nil {
		return err
	}
	taken, err := tx.exec("UPDATE runs SET owner = $1 WHERE run_key = $2 AND coalesce(owner, $1) = $1 AND ended_at IS NULL", owner, run.Key)
	if err == nil && taken == 0 {
		return conflictf("run %s is under way in another process", run.ID)
	}
	return err
}

// SaveRun records a run's state and times. A run that has ended has no owner.
func (tx *Tx) SaveRun(run *model.Run) error {
	// The server knows when its own runs start, but must be told of others.
	tx.wakesServer = tx.wakesServer || run.State.Finished() || !run.Served
	_, err := tx.exec(`
		UPDATE runs SET state = $1, started_at = $2, ended_at = $3, error = $4, owner = CASE WHEN $5 THEN NULL ELSE owner END
		WHERE run_key = $6`, run.State, timestamp(run.Started), timestamp(run.Ended), run.Error, run.State.Finished(), run.Key)
	return err
}

// RunsAhead counts the other runs of a DAG that are running, or whose turn comes first:
// those that have waited longer, but a backfill's after all others. A backfill with a
// limit of its own counts apart, unless the run must be alone.
func (tx *Tx) RunsAhead(run *model.Run, alone bool) (count int, err error) {
	err = tx.row(`
		SELECT count(*) FROM runs {INDEXED BY runs_owned} WHERE owner IS NOT NULL AND dag_id = $1 AND run_key <> $2
		AND (state = 'running' OR (backfill <> 0, run_after, run_key) < ($3, $4, $2))
		AND ($5 OR backfill = $6 OR NOT EXISTS (SELECT 1 FROM backfills WHERE id IN (backfill, $6) AND own_limit))`,
		run.DagID, run.Key, run.Backfill != 0, timestamp(run.RunAfter), alone, run.Backfill).Scan(&count)
	return count, err
}

// DeleteRun removes the records of a run that is not running, and is as it was
// when it was read.
func (tx *Tx) DeleteRun(run *model.Run) error {
	deleted, err := tx.exec("DELETE FROM runs WHERE run_key = $1 AND state <> 'running' AND ended_at IS NOT DISTINCT FROM $2",
		run.Key, timestamp(run.Ended))
	if err == nil && deleted == 0 {
		return conflictf("run %s is under way; stop it first", run.ID)
	}
	for _, table := range []string{"task_instances", "earlier_attempts", "notifications", "xcoms", "run_events", "run_databases"} {
		if err == nil {
			_, err = tx.exec("DELETE FROM "+table+" WHERE run_key = $1", run.Key)
		}
	}
	return err
}

func (tx *Tx) saveDefinition(source model.Source) (hash string, err error) {
	text := toJSON(source)
	sum := sha256.Sum256([]byte(text))
	hash = hex.EncodeToString(sum[:])
	files := strings.Join(slices.Collect(maps.Values(source.Files)), "\n")
	blob, err := tx.store.protect([]byte(text), files)
	if err != nil {
		return "", err
	}
	_, err = tx.exec("INSERT INTO definitions (hash, source) VALUES ($1, $2) ON CONFLICT DO NOTHING", hash, blob)
	return hash, err
}

// Inputs returns the definition and the params that a run has.
func (s *Store) Inputs(ctx context.Context, runKey string) (source model.Source, params *dag.Object, err error) {
	var sourceBlob, paramsBlob []byte
	err = s.row(ctx, "SELECT source, params FROM runs JOIN definitions ON hash = definition WHERE run_key = $1", runKey).
		Scan(&sourceBlob, &paramsBlob)
	if err != nil {
		return source, nil, s.explain(err)
	}
	if source, err = s.decodeSource(sourceBlob); err != nil {
		return source, nil, err
	}
	value, err := s.decodeValue(paramsBlob)
	if err != nil {
		return source, nil, err
	}
	params, _ = value.(*dag.Object)
	return source, params, nil
}

// A RunFilter picks runs. A zero field picks them all.
type RunFilter struct {
	Key, DagID, RunID string
	State             dag.State
	Limit             int
}

// Runs lists runs, newest first and without their params.
func (s *Store) Runs(ctx context.Context, filter RunFilter) ([]*model.Run, error) {
	query, args := "SELECT "+runColumns+" FROM runs WHERE TRUE", []any{}
	for _, test := range [][2]string{{"run_key", filter.Key}, {"dag_id", filter.DagID}, {"run_id", filter.RunID}, {"state", string(filter.State)}} {
		if test[1] != "" {
			args = append(args, test[1])
			query += fmt.Sprintf(" AND %s = $%d", test[0], len(args))
		}
	}
	if filter.State != dag.None && filter.State != dag.Success {
		query += " AND state <> 'success'" // This admits the partial indexes.
	}
	// Keys start with the time at which their run was made.
	query += " ORDER BY run_key DESC"
	if filter.Limit > 0 {
		query += fmt.Sprintf(" LIMIT %d", filter.Limit)
	}
	return list(ctx, s, scanRun, query, args...)
}

func scanRun(rows *sql.Rows) (*model.Run, error) {
	r := &model.Run{}
	return r, rows.Scan(&r.Key, &r.DagID, &r.ID, &r.Type, &r.State, &r.Partial, &r.Served, &r.Backfill, &r.By,
		(*timestamp)(&r.LogicalDate), (*timestamp)(&r.DataIntervalStart), (*timestamp)(&r.DataIntervalEnd),
		(*timestamp)(&r.RunAfter), (*timestamp)(&r.Started), (*timestamp)(&r.Ended), &r.Error, (*runOptions)(&r.Options))
}

// MarkRun ends, by hand, a run that has no owner. Tasks that were under way fail.
func (tx *Tx) MarkRun(run *model.Run, state dag.State, cause string) error {
	tx.wakesServer = true
	now := timestamp(model.Now())
	marked, err := tx.exec("UPDATE runs SET state = $1, ended_at = coalesce(ended_at, $2), error = $3 WHERE run_key = $4 AND owner IS NULL",
		state, now, cause, run.Key)
	if err == nil && marked == 0 {
		return conflictf("run %s is under way in another process", run.ID)
	} else if err != nil {
		return err
	}
	if err := tx.StopAttempts(run.Key, nil, cause); err != nil {
		return err
	}
	_, err = tx.exec(`UPDATE task_instances SET state = 'failed', ended_at = $1, error = coalesce(error, $2)
		WHERE run_key = $3 AND state IN ('queued', 'running', 'up_for_retry', 'up_for_reschedule')`, now, encodeProblem(&model.Problem{Message: cause}), run.Key)
	return err
}
