package files

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/operator"
	"github.com/pintail-data/pintail/storage"
)

// Move is Copy, and then removes the source.
type Move struct {
	From dag.Path `key:"move" doc:"A file, a glob or a folder."`
	Destination
}

// Run returns where the files went.
func (m *Move) Run(ctx context.Context, task *operator.Task) (any, error) {
	name := digest(task.DagID, task.TaskID, task.MapIndex) + ".json"
	if storage.IsGlob(m.From) {
		record := dag.Path{URL: filepath.Join(task.Scratch, "moved-"+name)}
		return m.transfer(ctx, task, m.From, func(ctx context.Context, from, to dag.Path, progress storage.Progress) ([]dag.Path, error) {
			return task.Files.MoveMatches(ctx, from, to, record, progress)
		})
	}
	if err := m.checkDelivered(ctx, task, dag.Path{URL: filepath.Join(task.Home, "moves", name)}); err != nil {
		return nil, err
	}
	return m.transfer(ctx, task, m.From, task.Files.Move)
}

// Effects gives the source, which is also removed, and the destination.
func (m *Move) Effects(*operator.Task) operator.Effects {
	effects := m.effects(m.From)
	effects.Writes = append(effects.Writes, operator.Write{Resource: operator.File(m.From), Mode: operator.Drop})
	return effects
}

// A lastMove says which run last found a task's source.
type lastMove struct {
	// Paths is a digest, since a URL may hold a secret.
	Paths       string    `json:"paths"`
	RunID       string    `json:"run_id"`
	LogicalDate time.Time `json:"logical_date"`
	DS          dag.Date  `json:"ds"`
}

// checkDelivered tells a repeat from a day on which no file came. Both find the
// source missing and a file at the destination, so the record must decide.
func (m *Move) checkDelivered(ctx context.Context, task *operator.Task, record dag.Path) error {
	paths := digest(m.From, m.To)
	found, err := task.Files.Exists(ctx, m.From)
	if err != nil {
		return err
	}
	if found {
		text, err := json.Marshal(lastMove{paths, task.RunID, task.LogicalDate, task.DS})
		if err != nil {
			return err
		}
		return task.Files.WriteFile(ctx, record, text)
	}
	var last lastMove
	text, err := task.Files.ReadFile(ctx, record)
	if err == nil {
		err = json.Unmarshal(text, &last)
	}
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return err
	case last.Paths != paths || last.isRepeatedBy(task):
		return nil
	}
	return fmt.Errorf("%s is missing: nothing has come since the run %s moved it to %s", m.From, last.RunID, m.To)
}

// isRepeatedBy goes by the day for a manual run, whose logical date is by default the present moment.
func (l lastMove) isRepeatedBy(task *operator.Task) bool {
	return l.RunID == task.RunID ||
		task.DS != "" && (l.LogicalDate.Equal(task.LogicalDate) || task.RunType == model.ManualRun && l.DS == task.DS)
}

func digest(parts ...any) string {
	sum := sha256.Sum256(fmt.Appendln(nil, parts...))
	return fmt.Sprintf("%x", sum[:16])
}
