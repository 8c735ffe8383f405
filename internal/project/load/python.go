package load

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/lib/suggest"
	"github.com/pintail-data/pintail/internal/lib/yamldoc"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/timetable"
)

// Python reads Airflow's DAG files. Names are relative to the project.
type Python interface {
	// Available reports whether the project names an interpreter.
	Available() bool
	// Parse imports a file. With keep, Kept gives the outcome until Forget.
	Parse(ctx context.Context, name, text string, keep bool) *Parsed
	Kept(name string) *Parsed
	Forget(name string)
	// Rebuild makes a DAG from one of Parsed.Sources, with no Python.
	Rebuild(model.Source) (*model.DAG, model.Problems)
}

// Parsed is what came of importing a file.
type Parsed struct {
	Text string
	// Sources has one for each DAG, unless the import ended in Failure.
	Sources []model.Source
	Failure *model.Problem
	// Paths are the other files that it read.
	Paths []string
	// Current reports whether all else that it read is still the same.
	Current func(context.Context) bool
}

// Holds reports whether importing text now would come to the same.
func (p *Parsed) Holds(ctx context.Context, text string) bool {
	return p != nil && p.Text == text && p.Current(ctx)
}

// An Outcome is one DAG of a file, or why it or the whole file does not load.
type Outcome struct {
	// ID is empty if it is not known.
	ID       string
	DAG      *model.DAG
	Problems model.Problems
}

func (o Outcome) result() (*model.DAG, error) {
	if o.Problems != nil {
		return nil, o.Problems
	}
	return o.DAG, nil
}

// IsPython reports whether a file's name is that of a Python file.
func IsPython(path string) bool { return filepath.Ext(path) == ".py" }

// MayDefineDAGs applies Airflow's safe-mode rule to a Python file. One that
// only mentions Airflow must also not be a YAML task's script, and have an interpreter.
func (l Loader) MayDefineDAGs(path, text string) bool {
	lower := strings.ToLower(text)
	if l.Python == nil || !strings.Contains(lower, "airflow") || !strings.Contains(lower, "dag") && !strings.Contains(lower, "asset") {
		return false
	}
	if regexp.MustCompile(`(?m)^\s*(from|import)\s+airflow\b`).MatchString(text) {
		return true
	}
	if !l.Python.Available() {
		return false
	}
	task := regexp.MustCompile(`python["']?:\s*["']?(\S*/)?` + regexp.QuoteMeta(filepath.Base(path)))
	return !slices.ContainsFunc(List(l.Folder()).Files, func(other string) bool {
		yaml, _ := os.ReadFile(other)
		return !IsPython(other) && task.Match(yaml)
	})
}

// Outcomes checks each DAG of a file that was parsed.
func (l Loader) Outcomes(parsed *Parsed) []Outcome {
	if parsed.Failure != nil {
		problem := new(*parsed.Failure)
		model.Source{Files: map[string]string{problem.At.File: parsed.Text}}.Quote(problem)
		return []Outcome{{Problems: model.Problems{problem}}}
	}
	outcomes := make([]Outcome, len(parsed.Sources))
	for i, source := range parsed.Sources {
		outcomes[i] = l.rebuild(source)
	}
	return outcomes
}

// rebuild holds a Python DAG to the rules that every DAG keeps.
func (l Loader) rebuild(source model.Source) Outcome {
	d, problems := l.Python.Rebuild(source)
	r := reporter{problems: problems}
	if fault := idFault(d.ID); fault != "" {
		r.report(d.At, "DAG %s: an id %s", d.ID, fault)
	}
	if _, err := timetable.New(d.Schedule); err != nil {
		r.report(d.At, "DAG %s: schedule: %v", d.ID, err)
	}
	if len(d.Tasks) > model.MaxTasks {
		r.report(d.At, "DAG %s has over %d tasks", d.ID, model.MaxTasks)
	}
	for _, param := range d.Params {
		if _, err := validator(param.Schema); err != nil {
			r.report(param.At, "DAG %s: param %q is not a valid JSON Schema: %v", d.ID, param.Name, err)
		}
	}
	for _, task := range d.Tasks {
		if fault := idFault(task.ID); fault != "" {
			r.report(task.At, "task %s: an id %s", task.ID, fault)
		}
		if !slices.Contains(dag.TriggerRules(), task.TriggerRule) {
			r.report(task.At, "task %s: Pintail does not support the trigger rule %s", task.ID, task.TriggerRule)
		}
		if task.PoolSlots < 1 {
			r.report(task.At, "task %s: pool_slots: expected 1 or more, not %d", task.ID, task.PoolSlots)
		}
	}
	if len(r.problems) > 0 {
		return Outcome{ID: d.ID, Problems: masked(r.finish(source), Secrets(d))}
	}
	return Outcome{ID: d.ID, DAG: d}
}

// Every loads all that each of the files defines. Python files are imported afresh, and together.
func (l Loader) Every(ctx context.Context, paths ...string) [][]Outcome {
	return l.every(ctx, paths, false)
}

func (l Loader) every(ctx context.Context, paths []string, useKept bool) [][]Outcome {
	all := make([][]Outcome, len(paths))
	var parses sync.WaitGroup
	for i, path := range paths {
		if !l.isPythonFile(path) {
			d, problems := l.yamlFile(path)
			if all[i] = []Outcome{{DAG: d, Problems: problems}}; d != nil {
				all[i][0].ID = d.ID
			}
			continue
		}
		parses.Go(func() {
			name := l.nameOf(path)
			text, err := yamldoc.ReadFile(path, name)
			if err != nil {
				all[i] = []Outcome{{Problems: model.Problems{yamldoc.AsProblem(name, err)}}}
				return
			}
			var parsed *Parsed
			if useKept {
				parsed = l.Python.Kept(name)
			}
			if !parsed.Holds(ctx, text) || parsed.Failure != nil {
				parsed = l.Python.Parse(ctx, name, text, useKept)
			}
			all[i] = l.Outcomes(parsed)
		})
	}
	parses.Wait()
	return all
}

// Known gives those of a file's DAGs that can be had at once, which for a
// Python file are the ones that it had when it was last parsed.
func (l Loader) Known(path string) (dags []*model.DAG) {
	var outcomes []Outcome
	if !l.isPythonFile(path) {
		d, _ := l.File(path)
		outcomes = []Outcome{{DAG: d}}
	} else if kept := l.Python.Kept(l.nameOf(path)); kept != nil {
		outcomes = l.Outcomes(kept)
	}
	for _, o := range outcomes {
		if o.DAG != nil {
			dags = append(dags, o.DAG)
		}
	}
	return dags
}

func (l Loader) isPythonFile(path string) bool {
	_, isBuilt := l.Built[path]
	return !isBuilt && l.Python != nil && IsPython(path)
}

// Pick loads one DAG of a file. The id may be empty if there is only one, and
// counts only in a Python file.
func (l Loader) Pick(ctx context.Context, path, dagID string) (*model.DAG, error) {
	outcomes, name := l.Every(ctx, path)[0], l.nameOf(path)
	var ids []string
	for _, o := range outcomes {
		if o.ID == dagID || o.ID == "" || !l.isPythonFile(path) || dagID == "" && len(outcomes) == 1 {
			return o.result()
		}
		ids = append(ids, o.ID)
	}
	switch {
	case len(ids) == 0:
		return nil, fmt.Errorf("%w: %s defines none", ErrNotFound, name)
	case dagID != "":
		return nil, fmt.Errorf("%w: %q is not in %s%s", ErrNotFound, dagID, name, suggest.Hint(dagID, ids))
	}
	return nil, fmt.Errorf("%s defines %d DAGs: %s; choose one, as in %s:%s", name, len(ids), strings.Join(ids, ", "), name, ids[0])
}

// findInPython looks first in the files that spell the id, which spares importing the rest.
func (l Loader) findInPython(ctx context.Context, dagID string, texts map[string]string, ids []string) (*model.DAG, error) {
	var likely, others []string
	for path, text := range texts {
		if strings.Contains(text, dagID) {
			likely = append(likely, path)
		} else {
			others = append(others, path)
		}
	}
	var broken string
	for _, paths := range [][]string{likely, others} {
		slices.Sort(paths)
		var found []Outcome
		var places []string
		for i, outcomes := range l.every(ctx, paths, true) {
			for _, o := range outcomes {
				switch o.ID {
				case dagID:
					found, places = append(found, o), append(places, paths[i])
				case "":
					broken = cmp.Or(broken, ", and this file does not load:\n"+o.Problems.Error())
				default:
					ids = append(ids, o.ID)
				}
			}
		}
		if places = slices.Compact(places); len(places) > 1 {
			return nil, l.sharedID(dagID, places)
		} else if len(found) > 0 {
			return found[0].result()
		}
	}
	return nil, fmt.Errorf("%w: %q is not in %s%s%s", ErrNotFound, dagID, l.Folder(), suggest.Hint(dagID, ids), broken)
}

// PythonDAGs gives those of the project that load. It imports only files that have changed.
func (l Loader) PythonDAGs(ctx context.Context) (dags []*model.DAG, err error) {
	paths, err := l.All()
	paths = slices.DeleteFunc(paths, func(path string) bool { return !l.isPythonFile(path) })
	for _, outcome := range slices.Concat(l.every(ctx, paths, true)...) {
		if outcome.DAG != nil && len(outcome.Problems) == 0 {
			dags = append(dags, outcome.DAG)
		}
	}
	return dags, err
}
