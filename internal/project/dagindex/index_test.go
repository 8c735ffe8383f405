package dagindex

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/pintail-data/pintail/internal/frontend/yaml"
	"github.com/pintail-data/pintail/internal/lib/yamldoc"
	"github.com/pintail-data/pintail/internal/project"
	"github.com/pintail-data/pintail/internal/project/load"
	"github.com/pintail-data/pintail/internal/project/registry"
	"github.com/pintail-data/pintail/operator"
)

type query struct {
	SQL string `key:"sql" file:".sql"`
}

func (*query) Run(context.Context, *operator.Task) (any, error) { return nil, errors.ErrUnsupported }

// shell runs a script in which `dag FILE DESCRIPTION [SQL [ID]]` writes a DAG.
func shell(t testing.TB, dir, script string) {
	t.Helper()
	const prelude = `dag() { mkdir -p "$(dirname "$1")"; printf 'description: %s\ntasks: {t: {sql: %s}}\n%s\n' "$2" "${3:-x}" "${4:+dag_id: $4}" > "$1"; }; `
	command := exec.Command("sh", "-ec", prelude+script)
	command.Dir = dir
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v: %s", script, err, output)
	}
}

func open(t testing.TB, script string) *Index {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "project")
	if err := os.Mkdir(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	shell(t, dir, script)
	operators, catalogErr := registry.New(&query{})
	p, err := project.Open(dir, project.ProcessEnv())
	if err = errors.Join(err, catalogErr); err != nil {
		t.Fatal(err)
	}
	return Open(load.New(dir, yaml.Frontend{Catalog: operators}), p)
}

// describe gives id=description+script for each DAG, !file:line for each error, and any pool p.
func describe(l *Index) string {
	var parts []string
	snapshot := l.Snapshot()
	for id, entry := range snapshot.DAGs {
		part := id + "=" + entry.DAG.Description
		for name, text := range entry.DAG.Source.Files {
			if name != entry.DAG.Source.File {
				part += "+" + strings.TrimSpace(text)
			}
		}
		parts = append(parts, part)
	}
	slices.Sort(parts)
	for _, e := range snapshot.Errors {
		parts = append(parts, fmt.Sprintf("!%s:%d", e.File, e.Problems[0].At.Line))
	}
	if slots, defined := l.project.Settings().Pools["p"]; defined {
		parts = append(parts, fmt.Sprint("pool=", slots))
	}
	return strings.Join(parts, " ")
}

// follow makes each change in turn, and waits for the state that comes after
// it. The first change is made before watching starts.
func follow(t *testing.T, watch func(*Index, context.Context, func()), setup string, steps ...string) {
	t.Parallel()
	l := open(t, setup)
	shell(t, l.project.Dir, steps[0])
	states, done := make(chan string, 100), make(chan struct{})
	t.Cleanup(func() { <-done })
	go func() {
		defer close(done)
		watch(l, t.Context(), func() { states <- describe(l) })
	}()
	for i := 0; i < len(steps); i += 2 {
		if i > 0 {
			time.Sleep(2 * quietTime) // Only an event can now reveal the change.
			shell(t, l.project.Dir, steps[i])
		}
		for state := "?"; state != steps[i+1]; {
			select {
			case state = <-states:
			case <-time.After(20 * time.Second):
				t.Fatalf("after %s: got %q, want %q", steps[i], describe(l), steps[i+1])
			}
		}
	}
}

func TestWatch(t *testing.T) {
	for name, steps := range map[string][]string{
		"ways to save": {"dag dags/a.yaml 1",
			"dag dags/a.yaml 2", "a=2",
			"dag dags/a.yaml 3", "a=3",
			"dag dags/.new 4; mv dags/.new dags/a.yaml", "a=4",
			"mv dags/a.yaml dags/a.yaml~; dag dags/a.yaml 5", "a=5",
			"touch -r dags/a.yaml old; dag dags/a.yaml 6; touch -r old dags/a.yaml", "a=6",
			"rm dags/a.yaml", ""},
		"folders": {"true",
			"dag a.yaml 1", "a=1",
			"dag dags/x/y/b.yml 1", "b=1",
			"mv dags/x dags/z; dag dags/c.yaml 1", "b=1 c=1",
			"dag dags/z/y/b.yml 2", "b=2 c=1",
			"rm -r dags; dag dags/z/y/b.yml 3", "b=3",
			"dag dags/z/y/d.yaml 1", "b=3 d=1",
			"mv dags/z ..", ""},
		"swapped folder": {"dag ../one/a.yaml 1; dag ../two/a.yaml 2; ln -s one ../now",
			"ln -s ../now dags", "a=1",
			"ln -sfn two ../now", "a=2",
			"dag ../two/b.yaml 1", "a=2 b=1"},
		"linked file": {"dag dags/..v1/a.yaml 1; ln -s ..v1 dags/..data",
			"ln -s ..data/a.yaml dags/a.yaml", "a=1",
			"dag dags/..v2/a.yaml 2; ln -sfn ..v2 dags/..data", "a=2",
			"dag dags/..v2/a.yaml 3", "a=3",
			"ln -s loop.yaml dags/loop.yaml", "a=3 !dags/loop.yaml:0"},
		"scripts": {"dag dags/b.yaml 1",
			"dag dags/a.yaml 1 sql/deep/q.sql", "b=1 !dags/a.yaml:2",
			"mkdir -p dags/sql/deep; echo beside > dags/sql/deep/q.sql", "a=1+beside b=1",
			"mkdir -p sql/deep; echo top > sql/deep/q.sql", "a=1+top b=1",
			"echo '{{' > sql/deep/q.sql", "b=1 !dags/a.yaml:1",
			"echo mended > sql/deep/q.sql", "a=1+mended b=1",
			"mv sql gone", "a=1+beside b=1"},
		"one id in two files": {"dag dags/z.yaml first x same",
			"dag dags/a.yaml second x same", "same=first !dags/a.yaml:3",
			"echo 'oops: 1' >> dags/z.yaml", "!dags/a.yaml:3 !dags/z.yaml:4",
			"dag dags/z.yaml mended x same", "same=mended !dags/a.yaml:3",
			"rm dags/z.yaml", "same=second"},
		"settings": {`dag dags/a.yaml 1; printf 'kind: source\nspec: {}' > dags/spec.yaml`,
			"echo 'pools: {p: 1}' > pintail.yaml", "a=1 pool=1",
			"echo 'pools: {p: \"${LIBRARY_SLOTS}\"}' > pintail.yaml", "a=1 !pintail.yaml:1 pool=1",
			"echo LIBRARY_SLOTS=2 > .env", "a=1 pool=2",
			"echo 'A=\"' >> .env", "a=1 !.env:2 pool=2",
			"rm .env pintail.yaml", "a=1"},
	} {
		t.Run(name, func(t *testing.T) {
			follow(t, func(l *Index, ctx context.Context, changed func()) {
				if err := l.Watch(ctx, changed); err != nil {
					t.Error(err)
				}
			}, steps[0], steps[1:]...)
		})
	}
}

func TestPolling(t *testing.T) {
	follow(t, (*Index).poll, "true", "dag dags/a.yaml 1", "a=1", "dag dags/a.yaml 2", "a=2")
}

func TestOnlyWhatChangedIsLoaded(t *testing.T) {
	l := open(t, "dag a.yaml 1; dag b.yaml 1; echo 'tasks: 1' > c.yaml")
	before := l.Snapshot()
	if shell(t, l.project.Dir, "touch a.yaml; dag b.yaml 1; dag .pintail/d.yaml 1"); l.refresh(t.Context()) || l.Snapshot() != before {
		t.Error("the same text made a new snapshot")
	}
	shell(t, l.project.Dir, "dag b.yaml 2")
	l.refresh(t.Context())
	if after := l.Snapshot(); after.DAGs["a"] != before.DAGs["a"] || after.DAGs["b"] == before.DAGs["b"] || after.Errors[0].Since != before.Errors[0].Since {
		t.Errorf("got %+v after %+v", after, before)
	}
}

func TestOutputIsOutOfScope(t *testing.T) {
	l := open(t, "dag dags/a.yaml 1; mkdir out .pintail")
	s := l.scope()
	dir, _ := filepath.EvalSymlinks(l.project.Dir)
	for name, want := range map[string]bool{
		"dags/b.yaml": true, ".env": true, "dags/.a.yaml.swp": false, "dags/x.csv": false,
		"out": false, "out/x.yaml": false, "x.duckdb": false, ".pintail": false, "../other": false,
	} {
		if got := s.covers(fsnotify.Event{Name: filepath.Join(dir, name), Op: fsnotify.Create}); got != want {
			t.Errorf("%s: got %t", name, got)
		}
	}
	if len(s.folders) != 2 {
		t.Errorf("watching %v", s.folders)
	}
}

func BenchmarkThousandFiles(b *testing.B) {
	l := open(b, `mkdir dags; for i in $(seq 1000); do printf 'schedule: "0 3 * * *"\ntasks:\n  a:\n    sql: select 1\n  b:\n    sql: select {{ ds }}\n    depends_on: a\n  c:\n    sql: select 3\n    depends_on: b\n' > dags/d$i.yaml; done`)
	if n := len(l.Snapshot().DAGs); n != 1000 {
		b.Fatalf("%d DAGs loaded", n)
	}
	b.Run("open", func(b *testing.B) {
		for b.Loop() {
			Open(l.loader, l.project)
		}
	})
	b.Run("parse", func(b *testing.B) {
		for b.Loop() {
			for path := range l.files {
				text, _ := os.ReadFile(path)
				_, _ = yamldoc.Parse(path, string(text))
			}
		}
	})
}
