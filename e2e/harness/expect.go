package harness

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/pintail-data/pintail/internal/db/postgres/postgrestest"
)

// Eventually waits for a condition. Its deadline only keeps a broken test from hanging.
func Eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// Need skips the test where a program is not installed. CI fails on any skip.
func Need(t *testing.T, program string) {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		t.Skipf("%s is not installed", program)
	}
}

// ExpectAll checks that a text has every one of these parts.
func ExpectAll(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("%q is missing from:\n%s", want, text)
		}
	}
}

// GatedScript is a bash task that counts its tries in TASK.tries, and ends once the file "go" exists.
const GatedScript = `'echo $$ >> children; echo x >> {{ task.task_id }}.tries; until [ -e go ]; do sleep 0.01; done'`

// ExpectNone checks that a text has none of these parts.
func ExpectNone(t *testing.T, text string, unwanted ...string) {
	t.Helper()
	for _, part := range unwanted {
		if strings.Contains(text, part) {
			t.Errorf("%q is in:\n%s", part, text)
		}
	}
}

// GatedOutside is GatedScript, with its files where the test can see them.
var GatedOutside = "'cd $OUTSIDE; " + GatedScript[1:]

// OnEachDatabase runs a test in a project whose connection db is of each type.
func OnEachDatabase(t *testing.T, test func(t *testing.T, p *Project)) {
	t.Parallel()
	for name, connect := range map[string]func(testing.TB) string{
		"duckdb":   func(testing.TB) string { return "duckdb:///db.duckdb" },
		"sqlite":   func(testing.TB) string { return "sqlite:///db.sqlite" },
		"postgres": postgrestest.Start,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := NewProject(t)
			p.Env = []string{"AIRFLOW_CONN_DB=" + connect(t)}
			test(t, p)
		})
	}
}

// Compact gives a JSON document without white space.
func Compact(document json.RawMessage) string {
	var text bytes.Buffer
	_ = json.Compact(&text, document) // A task that failed has no result.
	return text.String()
}

// ReadText gives the text of a file that must exist.
func ReadText(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// SoleHolder returns the one of some processes that has a file in its folder.
func SoleHolder(t *testing.T, name string, among ...*Server) (holder *Server) {
	t.Helper()
	for _, s := range among {
		if s.Has(name) && holder != nil {
			t.Fatalf("both %s and %s have %s", holder.Dir, s.Dir, name)
		} else if s.Has(name) {
			holder = s
		}
	}
	if holder == nil {
		t.Fatalf("nobody has %s", name)
	}
	return holder
}

// NeedPython skips the test unless python3 has the data frame libraries, and makes it parallel.
func NeedPython(t *testing.T) {
	t.Helper()
	const probe = "import importlib.util as u; assert all(map(u.find_spec, ['pandas', 'polars', 'pyarrow', 'duckdb']))"
	if exec.Command("python3", "-c", probe).Run() != nil {
		t.Skip("python3 with pandas, polars, pyarrow and duckdb is not installed")
	}
	t.Parallel()
}

// ExpectOutcomes wants each task's state, result and error, joined, to hold a text.
func ExpectOutcomes(t *testing.T, run Report, wanted map[string]string) {
	t.Helper()
	for id, want := range wanted {
		task := run.Tasks[id]
		if got := task.State + " " + string(task.Result) + " " + task.Error; !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", id, got, want)
		}
	}
}
