package workspace

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/lib/secret"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/project/load"
	"github.com/pintail-data/pintail/internal/run/engine"
	"github.com/pintail-data/pintail/internal/store"
)

// ServerLock is held by the home's one server.
func (w *Workspace) ServerLock() *flock.Flock { return flock.New(filepath.Join(w.Home, "serve.lock")) }

// ServerIsUp reports whether some process is serving the home, or the cluster.
func (w *Workspace) ServerIsUp(ctx context.Context) bool {
	if w.IsClustered() {
		members, _ := reading(ctx, w, func(s *store.Store) ([]store.Member, error) {
			_ = s.FailAbandonedRuns(ctx) // The next call reports an outage.
			return s.Members(ctx)
		})
		return slices.ContainsFunc(members, func(m store.Member) bool { return m.Role == store.ServerRole })
	}
	lock := w.ServerLock()
	defer func() { _ = lock.Close() }()
	free, err := lock.TryRLock()
	return !free && err == nil
}

// ParamsOf gives a run's params from texts as typed after --param, and from
// values. As in Airflow's conf, a value needs no declared param.
func ParamsOf(d *model.DAG, texts []string, values *dag.Object) (*dag.Object, error) {
	undeclared, exact := &dag.Object{}, &dag.Object{}
	for name, value := range values.All() {
		text, isText := value.(string)
		if path, isPath := value.(dag.Path); isPath {
			text = path.URL
		} else if !isText {
			text = string(dag.AppendJSON(nil, value))
		}
		at := slices.IndexFunc(d.Params, func(param model.Param) bool { return param.Name == name })
		switch {
		case at < 0:
			undeclared.Set(name, value)
		case !isText && isChoice(d.Params[at], text): // As text, 10 could be taken for the choice "10".
			exact.Set(name, value)
		case d.ParamsAsGiven && !isText:
			exact.Set(name, value)
		default:
			texts = append(texts, name+"="+text)
		}
	}
	params, err := load.ParamsWith(d, texts, exact)
	if err != nil {
		return nil, Invalid(err)
	}
	for name, value := range undeclared.All() {
		params.Set(name, value)
	}
	return secret.Attach(params, secret.Attached(values)).(*dag.Object), nil
}

// isChoice reports whether a param's enum has the value that is given as JSON.
func isChoice(param model.Param, value string) bool {
	enum, _ := param.Schema.Get("enum")
	choices, _ := enum.([]any)
	return slices.ContainsFunc(choices, func(choice any) bool { return string(dag.AppendJSON(nil, choice)) == value })
}

// Protect has the secrets in a DAG and a run's params encrypted when they are stored.
func (w *Workspace) Protect(d *model.DAG, params *dag.Object) {
	w.Masker.Add(load.Secrets(d)...)
	for name, value := range params.All() {
		w.Connections.Mask(name, value)
	}
}

// PrepareAdoption gets one of the server's runs ready to go on from where it
// stands. If current is not nil and is the run's definition, that saves loading it.
func (w *Workspace) PrepareAdoption(ctx context.Context, run *model.Run, current *model.DAG, maxActiveRuns int) (*Prepared, error) {
	d, err := w.DefinitionUnless(ctx, run, current)
	if err != nil {
		return nil, err
	}
	return w.prepare(ctx, engine.Job{DAG: d, Run: run, MaxActiveRuns: maxActiveRuns}, (*engine.Engine).Adopt)
}

// Definition loads the DAG as it is for a run, and fills in the run's params.
func (w *Workspace) Definition(ctx context.Context, run *model.Run) (*model.DAG, error) {
	return w.DefinitionUnless(ctx, run, nil)
}

// DefinitionUnless is Definition, but gives current if that is the same.
func (w *Workspace) DefinitionUnless(ctx context.Context, run *model.Run, current *model.DAG) (*model.DAG, error) {
	s, err := w.Store(ctx)
	if err != nil {
		return nil, err
	}
	source, params, err := s.Inputs(ctx, run.Key)
	if err != nil {
		return nil, err
	}
	if run.Params = params; params == nil {
		run.Params = &dag.Object{}
	}
	if current != nil && maps.Equal(current.Source.Files, source.Files) {
		return current, nil
	}
	w.learnSecretsOf(ctx, run)
	return w.Loader.Source(source)
}

// Unwatched is a watcher that pays no attention.
type Unwatched struct{}

// Changed does nothing.
func (Unwatched) Changed([]model.Instance) {}

// Notice does nothing.
func (Unwatched) Notice(string, string) {}

// taskRuns lets tasks trigger runs.
type taskRuns struct{ *Workspace }

func (w taskRuns) Trigger(ctx context.Context, dagID, runID string, values *dag.Object) error {
	runs, err := w.Runs(ctx, store.RunFilter{DagID: dagID, RunID: runID})
	if err != nil {
		return err
	}
	if len(runs) == 0 {
		run, err := w.queue(ctx, dagID, runID, values, time.Time{})
		if err != nil {
			return err
		}
		runs = append(runs, run)
	}
	w.hostUnlessServed(ctx, runs[0])
	return nil
}

func (w taskRuns) queue(ctx context.Context, dagID, runID string, values *dag.Object, logicalDate time.Time) (*model.Run, error) {
	d, err := w.FindDAG(dagID)
	if err != nil {
		return nil, err
	}
	params, err := ParamsOf(d, nil, values)
	if err != nil {
		return nil, err
	}
	run, err := NewManualRun(d, params, logicalDate)
	if err != nil {
		return nil, err
	}
	w.Protect(d, params)
	run.ID = runID
	return run, w.store.Update(ctx, func(tx *store.Tx) error { return engine.Queue(tx, d, run) })
}

func (w taskRuns) State(ctx context.Context, dagID, runID string) (dag.State, error) {
	runs, err := w.Runs(ctx, store.RunFilter{DagID: dagID, RunID: runID})
	if len(runs) == 0 {
		return dag.None, errors.Join(err, fmt.Errorf("%s has no run %s", dagID, runID))
	}
	return runs[0].State, nil
}
