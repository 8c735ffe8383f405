package placement

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/internal/cluster"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/db/sqlite"
	"github.com/pintail-data/pintail/internal/lib/secret"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/project/registry"
	"github.com/pintail-data/pintail/internal/run/engine/enginetest"
	"github.com/pintail-data/pintail/internal/run/execute"
	"github.com/pintail-data/pintail/internal/store"
	"github.com/pintail-data/pintail/internal/store/storetest"
	"github.com/pintail-data/pintail/operator"
)

// writer is a user's operator that writes a table on the connection that its key names.
type writer struct {
	Conn string `key:"writer"`
}

func (*writer) Run(context.Context, *operator.Task) (any, error) { return nil, nil }

func (w *writer) Effects(*operator.Task) operator.Effects {
	return operator.Effects{Writes: []operator.Write{{Resource: operator.Table(w.Conn, "t")}}}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func sharedStore(t *testing.T) *store.Store {
	t.Helper()
	storetest.OnlyOnPostgreSQL(t)
	return enginetest.OpenStore(t, store.Address{Home: t.TempDir(), URL: storetest.URL(t)})
}

// machine has a home of its own, with the files of the connections "plain" and "queued".
func machine(t *testing.T, s *store.Store, queues ...string) *Placement {
	t.Helper()
	home := t.TempDir()
	connections := connection.NewResolver(&secret.Masker{}, connection.Environment([]string{
		`AIRFLOW_CONN_PLAIN={"conn_type": "sqlite", "host": "` + home + `/plain.db"}`,
		`AIRFLOW_CONN_QUEUED={"conn_type": "sqlite", "host": "` + home + `/queued.db", "extra": {"queue": "big"}}`,
	}))
	operators, err := registry.New(&writer{})
	must(t, err)
	p := &Placement{
		Dir: t.TempDir(), Store: func(context.Context) (*store.Store, error) { return s, nil },
		Executor: &execute.Executor{
			Home: home, Catalog: operators, Connections: connections,
			Databases: db.NewManager(connections, map[string]database.Driver{"sqlite": sqlite.NewDriver()}),
		},
	}
	if queues != nil {
		must(t, p.Work(t.Context(), queues, slog.New(slog.DiscardHandler)))
	}
	return p
}

func attemptOn(connID string) execute.Attempt {
	task := &model.Task{ID: "t", Operator: "writer", Args: []model.Arg{{Key: "writer", Value: model.Template{Source: connID}}}}
	return execute.Attempt{DAG: &model.DAG{ID: "d"}, Task: task, Run: model.NewRun("d", model.ManualRun, time.Now())}
}

func fileOf(t *testing.T, p *Placement, connID string) database.File {
	t.Helper()
	file, isFile := p.Executor.Databases.FileOf(t.Context(), db.Request{ConnID: connID})
	if !isFile {
		t.Fatalf("%s is not a file", connID)
	}
	return file
}

func expectQueue(t *testing.T, p *Placement, connID, want string) {
	t.Helper()
	if got, err := p.QueueOf(t.Context(), attemptOn(connID)); err != nil || got != want {
		t.Errorf("a task on %s goes to %q, %v; want %q", connID, got, err, want)
	}
}

func expectBelongs(t *testing.T, p *Placement, connID string, want bool) {
	t.Helper()
	if got, err := p.Belongs(t.Context(), attemptOn(connID)); err != nil || got != want {
		t.Errorf("a task on %s belongs: %v, %v; want %v", connID, got, err, want)
	}
}

func expectRefusal(t *testing.T, p *Placement, connID, want string) {
	t.Helper()
	if err := p.Admit(t.Context(), fileOf(t, p, connID)); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("opening %s gives %v, want %q", connID, err, want)
	}
}

func TestMain(m *testing.M) { storetest.Main(m) }

func TestTasksFollowTheFirstWorkerToWriteAFile(t *testing.T) {
	s := sharedStore(t)
	server, first, second := machine(t, s), machine(t, s, cluster.DefaultQueue), machine(t, s, cluster.DefaultQueue)
	server.Abstain()
	expectRefusal(t, server, "plain", "no worker has")
	expectQueue(t, server, "plain", cluster.DefaultQueue)

	expectBelongs(t, first, "plain", true)
	queue := queueFor(inHome + "plain.db")
	expectQueue(t, server, "plain", queue)
	expectBelongs(t, second, "plain", false)
	expectRefusal(t, second, "plain", "lives on")
	must(t, first.Admit(t.Context(), fileOf(t, first, "plain")))
	if mine, theirs := first.MoreQueues(t.Context()), second.MoreQueues(t.Context()); len(mine) != 1 || mine[0] != queue || len(theirs) != 0 {
		t.Errorf("the workers take %v and %v", mine, theirs)
	}
	expectQueue(t, server, "undefined", cluster.DefaultQueue)
	expectQueue(t, server, "{{ 1 / 0 }}", cluster.DefaultQueue)
}

func TestOnlyAWorkerOnAConnectionsQueueClaimsItsFile(t *testing.T) {
	s := sharedStore(t)
	small, big := machine(t, s, cluster.DefaultQueue), machine(t, s, "big")
	expectQueue(t, small, "queued", "big")
	expectBelongs(t, small, "queued", false)
	expectRefusal(t, small, "queued", `belongs to the queue "big"`)
	expectBelongs(t, big, "queued", true)
	expectQueue(t, small, "queued", queueFor(inHome+"queued.db"))
}

func TestACopiedMarkerDoesNotCount(t *testing.T) {
	original, copied := filepath.Join(t.TempDir(), "a.db"), filepath.Join(t.TempDir(), "a.db")
	token, err := mark(original)
	must(t, err)
	text, err := os.ReadFile(original + markerSuffix)
	must(t, err)
	must(t, os.WriteFile(copied+markerSuffix, text, 0o644))
	if again, err := mark(original); err != nil || again != token || tokenBeside(copied) != "" {
		t.Errorf("the token %q became %q, %v, and the copy has %q", token, again, err, tokenBeside(copied))
	}
}
