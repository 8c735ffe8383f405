package store

import (
	"context"
	"fmt"
)

// Databases names, for each task of a run that has one, the database that it uses.
type Databases map[string]string

// agreeWith reports whether no task uses another database in other. So a DAG
// can gain or lose tasks, and its runs still follow on from each other.
func (d Databases) agreeWith(other Databases) bool {
	for task, database := range d {
		if theirs, has := other[task]; has && theirs != database {
			return false
		}
	}
	return true
}

// databasesOf is SQL for the record of a run's databases, which is empty if there is none.
func databasesOf(runKey string) string {
	return "coalesce((SELECT databases FROM run_databases d WHERE d.run_key = " + runKey + "), '')"
}

// SaveDatabases records the databases of a run, which need not exist yet.
func (tx *Tx) SaveDatabases(runKey string, databases Databases) error {
	_, err := tx.exec("INSERT INTO run_databases VALUES ($1, $2) ON CONFLICT (run_key) DO UPDATE SET databases = excluded.databases",
		runKey, toJSON(databases))
	return err
}

// Databases returns what is on record for a run, or nil.
func (s *Store) Databases(ctx context.Context, runKey string) (Databases, error) {
	records, err := column[string](ctx, s, "SELECT databases FROM run_databases WHERE run_key = $1", runKey)
	if len(records) == 0 {
		return nil, err
	}
	return fromJSON[Databases](records[0])
}

// LatestResult returns the result that a task gave last, of those in successful
// runs on the given databases. Retrying an old run therefore brings back no old
// mark. Partial runs do not count: a mark must not pass rows that the rest of
// the DAG never saw.
func (s *Store) LatestResult(ctx context.Context, dagID, taskID string, databases Databases) (result any, found bool, err error) {
	for others := []string(nil); ; {
		key, err := s.latestSuccess(ctx, dagID, taskID, others)
		if key == "" {
			return nil, false, err
		}
		theirs, err := s.Databases(ctx, key)
		// A run with no record is taken to have had the databases of the runs after it.
		if err != nil || theirs == nil && len(others) > 0 {
			return nil, false, err
		}
		if !databases.agreeWith(theirs) {
			others = append(others, toJSON(theirs))
			continue
		}
		instance, err := s.Instance(ctx, key, taskID)
		if instance == nil {
			return nil, false, err
		}
		return instance.Result, true, nil
	}
}

// latestSuccess gives the key of the run in which a task last succeeded, leaving
// out runs whose record of databases is one of others.
func (s *Store) latestSuccess(ctx context.Context, dagID, taskID string, others []string) (string, error) {
	end, args := successOf("$2"), []any{dagID, taskID}
	successes := "FROM runs r WHERE dag_id = $1 AND state = 'success' AND NOT partial AND " + end + " IS NOT NULL"
	for _, record := range others {
		args = append(args, record)
		successes += fmt.Sprintf(" AND %s <> $%d", databasesOf("r.run_key"), len(args))
	}
	// A task ends before its run does, which bounds the runs to look at.
	keys, err := column[string](ctx, s, "SELECT run_key "+successes+
		" AND ended_at >= (SELECT CASE WHEN "+end+" < ended_at THEN "+end+" ELSE ended_at END "+successes+" ORDER BY r.ended_at DESC LIMIT 1)"+
		" ORDER BY "+end+" DESC LIMIT 1", args...)
	if len(keys) == 0 {
		return "", err
	}
	return keys[0], nil
}
