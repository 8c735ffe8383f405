// Package airflow runs Airflow's Python DAG files on Airflow's own Task SDK.
//
// The modules in the folder program stay warm in the user's interpreter, and
// fork a child for each file to parse and each attempt at a task. This package
// takes the supervisor's side of the SDK's protocol.
package airflow

import (
	"cmp"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/connectors/interpreter"
	"github.com/pintail-data/pintail/internal/lib/process"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/project"
	"github.com/pintail-data/pintail/internal/run/execute"
	"github.com/pintail-data/pintail/internal/store"
)

// pythonVariable names the interpreter that has Airflow, or its environment's folder.
const pythonVariable = "PINTAIL_AIRFLOW_PYTHON"

//go:embed program/pintail_*.py
var program embed.FS

// A Runtime runs Python for one project. It starts nothing until it is called.
type Runtime struct {
	*project.Project
	Host Host

	commandWritten sync.Once
}

// A Host is the open project.
type Host interface {
	Executor() *execute.Executor
	Store(ctx context.Context) (*store.Store, error)
	// Definition loads the DAG as it is for a run, and fills in the run's params.
	Definition(ctx context.Context, run *model.Run) (*model.DAG, error)
	// PythonDAGs loads those of the project that can be loaded.
	PythonDAGs(ctx context.Context) ([]*model.DAG, error)
	// StartRun returns store.ErrConflict if the run exists, and is not to be reset.
	StartRun(ctx context.Context, request RunRequest) error
}

// A RunRequest is a task's request for a run of another DAG.
type RunRequest struct {
	DagID, RunID string
	// LogicalDate may be zero.
	LogicalDate time.Time
	Conf        *dag.Object
	// Reset has a run that exists start again.
	Reset bool
}

// modules are the warm parent's sources. Ours are handed to the last one, which
// imports them once Airflow is ready.
var modules = sync.OnceValue(func() []byte {
	const first = "pintail_airflow"
	sources := map[string]string{}
	files, _ := program.ReadDir("program") // It is embedded.
	for _, file := range files {
		source, _ := program.ReadFile("program/" + file.Name())
		sources[strings.TrimSuffix(file.Name(), ".py")] = string(source)
	}
	text, _ := json.Marshal(sources)
	literal := dag.AppendJSON(nil, string(text)) // Python reads it as JSON does.
	return dag.AppendJSON(nil, interpreter.Modules().Set(first, sources[first]+"\nSOURCES = json.loads("+string(literal)+")\n"))
})

func (r *Runtime) parent() (process.Parent, error) {
	name := cmp.Or(os.Getenv(pythonVariable), r.Settings().AirflowPython)
	if name == "" {
		name = filepath.Join(r.Dir, ".venv")
		if _, err := os.Stat(name); err != nil {
			return process.Parent{}, fmt.Errorf("a Python DAG needs Airflow 3.1.8 or later: install it in the project's .venv, "+
				"or name an interpreter that has it with %s or the setting airflow_python", pythonVariable)
		}
	}
	args, err := interpreter.Command(name)
	if err != nil {
		return process.Parent{}, fmt.Errorf("cannot run %s, which is given as the Python that has Airflow: %w", name, errors.Unwrap(err))
	}
	// The parent reads these files once, so an edit must start another.
	read := contentOf(filepath.Join(r.Dir, "airflow.cfg")) + contentOf(filepath.Join(r.Dir, "config", "airflow_local_settings.py"))
	settings, err := json.Marshal(fields{"project": r.Dir, "home": r.home(), "base_url": r.Settings().BaseURL, "read": digestOf(read)})
	return process.Parent{Args: append(args, "airflow", string(settings)), Input: modules()}, err
}

func (r *Runtime) home() string {
	return filepath.Join(r.Home, "airflow")
}

// call has a warm child run main(request) of program/pintail_<job>.py, and gives
// what that returns as JSON. There may be a reply even with an error, and none without.
func (r *Runtime) call(ctx context.Context, job string, request any, log io.Writer) (reply []byte, err error) {
	s := &session{Runtime: r}
	err = s.runChild(ctx, job, request, log)
	return s.reply, err
}
