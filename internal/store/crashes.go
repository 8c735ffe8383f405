package store

import (
	"context"
	"database/sql"
	"errors"
	"os"
	"strings"
	"syscall"

	"github.com/pintail-data/pintail/internal/lib/restart"
	"github.com/pintail-data/pintail/internal/model"
)

// A death is what is known of why a process has gone.
type death int

const (
	// stopped covers a process that left, was cut off, or was killed with its supervisor.
	stopped death = iota
	// unexplained is the end of one that had no supervisor, so may have been a crash.
	unexplained
	// crashed is the end of one whose supervisor lives on.
	crashed
)

// An owner's id ends with this and its supervisor's, if it has one.
const supervisorSeparator = "."

// lockForSupervisor has the supervisor hold a lock of its own beside the owners'.
func (s *Store) lockForSupervisor() error {
	file, err := os.OpenFile(s.lockOf(restart.SupervisorID()).Path(), os.O_RDONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return nil // It has it already.
	} else if err != nil {
		return err
	}
	return restart.Hold(file)
}

// deathOf tells how an owner on this machine has died.
func (s *Store) deathOf(ownerID string) death {
	_, supervisorID, supervised := strings.Cut(ownerID, supervisorSeparator)
	if !supervised {
		return unexplained
	}
	lock := s.lockOf(supervisorID)
	if free, err := lock.TryRLock(); !free && err == nil {
		return crashed
	}
	_ = (&owner{supervisorID, lock}).leave() // It only tidies up.
	return stopped
}

// noteDeath isolates the tasks that may have crashed an owner. After a known
// crash they start again within the same try, since most of them are not at fault.
func (tx *Tx) noteDeath(ownerID string, how death) (err error) {
	// A task with items has no slots, and what is with the workers has not died.
	const wasRunning = `task_instances.state = 'running' AND pool_slots > 0
		AND NOT EXISTS (SELECT 1 FROM attempts WHERE attempts.run_key = task_instances.run_key)`
	if how != stopped {
		_, err = tx.exec(`INSERT INTO isolated_tasks SELECT DISTINCT dag_id, task_id, map_index FROM runs JOIN task_instances USING (run_key)
			WHERE owner = $1 AND `+wasRunning+" ON CONFLICT DO NOTHING", ownerID)
	}
	if how != crashed || err != nil {
		return err
	}
	_, err = tx.exec("UPDATE task_instances SET state = 'up_for_reschedule' WHERE run_key IN (SELECT run_key FROM runs WHERE owner = $1) AND "+wasRunning, ownerID)
	if err == nil {
		_, err = tx.exec("UPDATE attempts SET crashed = TRUE WHERE worker = $1 AND ended_at IS NULL", ownerID)
	}
	return err
}

// IsolatedTasks gives the names of a DAG's instances that need a process of their own.
func (s *Store) IsolatedTasks(ctx context.Context, dagID string) (map[string]bool, error) {
	names := map[string]bool{}
	_, err := list(ctx, s, func(rows *sql.Rows) (i model.Instance, err error) {
		err = rows.Scan(&i.TaskID, &i.MapIndex)
		names[i.Name()] = true
		return i, err
	}, "SELECT task_id, map_index FROM isolated_tasks WHERE dag_id = $1", dagID)
	return names, err
}

// SetIsolated says whether an instance needs a process of its own, in any run of its DAG.
func (tx *Tx) SetIsolated(dagID string, i *model.Instance, isolated bool) error {
	query := "DELETE FROM isolated_tasks WHERE dag_id = $1 AND task_id = $2 AND map_index = $3"
	if isolated {
		query = "INSERT INTO isolated_tasks VALUES ($1, $2, $3) ON CONFLICT DO NOTHING"
	}
	_, err := tx.exec(query, dagID, i.TaskID, i.MapIndex)
	return err
}

// EncodeValue gives a value as it would be stored, for another process to decode
// with its types and its secrets.
func (s *Store) EncodeValue(value any) ([]byte, error) { return s.encodeValue(value) }

// DecodeValue reads what EncodeValue gave.
func (s *Store) DecodeValue(blob []byte) (any, error) { return s.decodeValue(blob) }
