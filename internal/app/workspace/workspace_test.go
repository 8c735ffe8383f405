package workspace_test

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/internal/app/workspace"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/project"
	"github.com/pintail-data/pintail/internal/store"
	"github.com/pintail-data/pintail/operator"
	"github.com/pintail-data/pintail/operators/flow"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// echo returns its text, or fails if that is "fail".
type echo struct {
	Text string `key:"echo"`
}

func (e *echo) Run(context.Context, *operator.Task) (any, error) {
	if e.Text == "fail" {
		return nil, errors.New("as asked")
	}
	return e.Text, nil
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, dir, name, text string) {
	t.Helper()
	path := filepath.Join(dir, name)
	check(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)))
}

func open(t *testing.T, env, files map[string]string) *workspace.Workspace {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		write(t, dir, name, text)
	}
	w, err := workspace.Open(dir, project.NewEnv(env), workspace.Parts{
		Operators: []operator.Operator{&echo{}, &flow.Trigger{}},
		Drivers:   func(*workspace.Workspace) map[string]database.Driver { return nil },
	})
	check(t, err)
	t.Cleanup(func() { check(t, w.Close()) })
	return w
}

type unwatched struct{}

func (unwatched) Changed([]model.Instance) {}
func (unwatched) Notice(_, _ string)       {}

func run(t *testing.T, w *workspace.Workspace, dagID string) (*model.Run, []*model.Instance) {
	t.Helper()
	d, err := w.FindDAG(dagID)
	check(t, err)
	prepared, err := w.PrepareRun(t.Context(), d, workspace.Request{})
	check(t, err)
	instances, err := prepared.Drive(t.Context(), unwatched{})
	check(t, err)
	return prepared.Run, instances
}

func TestWorkspacesShareNeitherFolderNorEnvironment(t *testing.T) {
	t.Parallel()
	before, err := os.Getwd()
	check(t, err)
	files := map[string]string{".env": "AIRFLOW_VAR_WHO=file", "dags/d.yaml": "tasks: {t: {echo: '{{ var.value.who }}'}}"}
	for want, w := range map[string]*workspace.Workspace{
		"file": open(t, nil, files),
		"real": open(t, map[string]string{"AIRFLOW_VAR_WHO": "real"}, files),
	} {
		if _, tasks := run(t, w, "d"); tasks[0].Result != want {
			t.Errorf("got %+v, want %s", tasks[0], want)
		}
	}
	if after, _ := os.Getwd(); after != before || os.Getenv("AIRFLOW_VAR_WHO") != "" {
		t.Errorf("the process is now in %s, with the variable %q", after, os.Getenv("AIRFLOW_VAR_WHO"))
	}
}

func TestARefusedRunMakesNoHome(t *testing.T) {
	t.Parallel()
	w := open(t, nil, map[string]string{"dags/d.yaml": "tasks: {t: {echo: x}}"})
	d, err := w.FindDAG("d")
	check(t, err)
	for _, request := range []workspace.Request{{Params: []string{"unknown=1"}}, {LogicalDate: "soon"}, {Tasks: []string{"missing"}}} {
		if _, err := w.PrepareRun(t.Context(), d, request); !model.IsInvalid(err) {
			t.Errorf("%+v gave %v", request, err)
		}
	}
	if _, err := os.Stat(w.Home); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the home is there: %v", err)
	}
}

func TestARetryKeepsItsDefinitionUnlessItAsksForTheLatest(t *testing.T) {
	t.Parallel()
	w := open(t, nil, map[string]string{"dags/d.yaml": "tasks: {t: {echo: fail}}"})
	failed, _ := run(t, w, "d")
	write(t, w.Dir, "dags/d.yaml", "tasks: {t: {echo: mended}}")
	dispatcher, err := w.Dispatcher(t.Context())
	check(t, err)
	for _, latest := range []bool{false, true} {
		prepared, err := dispatcher.PrepareRetry(t.Context(), failed, latest)
		check(t, err)
		_, err = prepared.Drive(t.Context(), unwatched{})
		check(t, err)
		if succeeded := prepared.Run.State == dag.Success; succeeded != latest || prepared.Outdated == latest {
			t.Errorf("with latest %v, the run is %s and outdated is %v", latest, prepared.Run.State, prepared.Outdated)
		}
	}
}

func TestTriggeredRunsGoOnWithoutAServerAndSoDoTheirOwn(t *testing.T) {
	t.Parallel()
	w := open(t, nil, map[string]string{
		"dags/a.yaml": "tasks: {t: {trigger: b}}", "dags/b.yaml": "tasks: {t: {trigger: c}}", "dags/c.yaml": "tasks: {t: {echo: x}}",
	})
	run(t, w, "a")
	if runs, err := w.Runs(t.Context(), store.RunFilter{State: dag.Success}); len(runs) != 3 {
		t.Errorf("%d runs succeeded, want 3: %v", len(runs), err)
	}
}

func TestAHomeHasOneServer(t *testing.T) {
	t.Parallel()
	w := open(t, nil, nil)
	s, err := w.Scheduler(t.Context(), slog.New(slog.DiscardHandler))
	check(t, err)
	release, err := w.BecomeServer(t.Context(), s)
	check(t, err)
	expired, cancel := context.WithTimeout(t.Context(), 0)
	defer cancel()
	if _, err := w.BecomeServer(expired, s); !w.ServerIsUp(t.Context()) || err == nil || !strings.Contains(err.Error(), "another pintail serve") {
		t.Errorf("a second server got %v", err)
	}
	if release(); w.ServerIsUp(t.Context()) {
		t.Error("the server is still up")
	}
}
