package view

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
)

// shown gives the plain progress and the summary of a run that has one task.
func shown(t *testing.T, task model.Instance) string {
	t.Helper()
	file, err := os.Create(filepath.Join(t.TempDir(), "screen"))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = file.Close() }()
	task.TaskID, task.MapIndex, task.State = "a", model.NotMapped, dag.Success
	screen, run := NewScreen(file), &model.Run{DagID: "d", ID: "r", State: dag.Success}
	progress := screen.Progress(run, nil)
	progress.Changed(nil)
	progress.Changed([]model.Instance{task})
	screen.Summary(Summary{
		Run: run, Instances: []*model.Instance{&task},
		Locate: func(dag.Table) string { return "shop.duckdb" },
	})
	if err := screen.Flush(); err != nil {
		t.Fatal(err)
	}
	text, err := os.ReadFile(file.Name())
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestATaskLastsFromItsFirstTry(t *testing.T) {
	first := time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)
	text := shown(t, model.Instance{TryNumber: 3, FirstStarted: first, Started: first.Add(13 * time.Second), Ended: first.Add(14 * time.Second)})
	if strings.Count(text, "14.0s") != 2 {
		t.Errorf("want 14.0s in both the progress and the summary:\n%s", text)
	}
}

func TestASummarySaysHowATableChanged(t *testing.T) {
	text := shown(t, model.Instance{Result: dag.Table{Name: "orders", Rows: 5, Inserted: 2, Updated: 1, SchemaChange: "added note"}})
	if !strings.Contains(text, "(2 inserted, 1 updated) → orders") || !strings.Contains(text, "columns: added note") {
		t.Errorf("want the counts and the new column:\n%s", text)
	}
}
