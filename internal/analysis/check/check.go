// Package check finds what is wrong with a DAG, and renders its tasks, without running any.
package check

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/analysis/bind"
	"github.com/pintail-data/pintail/internal/frontend"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/project/load"
	"github.com/pintail-data/pintail/internal/run/execute"
	"github.com/pintail-data/pintail/internal/template/render"
	"github.com/pintail-data/pintail/operator"
)

// A Verdict is what checking one DAG found.
type Verdict struct {
	File string
	// DAG is nil if the file does not load.
	DAG      *model.DAG
	Problems model.Problems
	// Unchecked has the tasks of which something could not be known.
	Unchecked []bind.Unchecked
	// Notes are worth knowing, and do not stop the DAG from running.
	Notes []string
}

// Files checks the DAGs of each file. It gives a verdict for each DAG, so none
// for a Python file that has no DAG. slots is as for DAG.
func Files(ctx context.Context, executor *execute.Executor, loader load.Loader, slots map[string]int, files []string) (verdicts []Verdict) {
	definedIn, loaded := map[string]string{}, loader.Every(ctx, files...)
	binder := NewBinder(ctx, executor, func() []*model.DAG {
		// A file that is not being checked may be broken, and then it makes no tables.
		others, _, _ := Bindable(ctx, loader, files...)
		for _, outcome := range slices.Concat(loaded...) {
			if outcome.DAG != nil {
				others = append(others, outcome.DAG)
			}
		}
		return others
	}, false)
	defer func() { _ = binder.Close() }() // It is in memory.
	for i, outcomes := range loaded {
		for _, outcome := range outcomes {
			d, problems := outcome.DAG, outcome.Problems
			var unchecked []bind.Unchecked
			if d != nil {
				problems, unchecked = DAG(ctx, executor, binder, slots, d)
				if other, taken := definedIn[d.ID]; taken {
					problem := model.Problemf(dag.Position{File: d.Source.File, Line: d.At.Line}, "%s also defines the DAG %q; give one another dag_id", other, d.ID)
					d.Source.Quote(problem)
					problems = append(problems, problem)
				}
				definedIn[d.ID] = d.Source.File
			}
			verdicts = append(verdicts, Verdict{File: files[i], DAG: d, Problems: problems, Unchecked: unchecked, Notes: notesOn(d, slots)})
		}
	}
	return verdicts
}

// DAG checks a DAG that has loaded. slots has the size of each pool, or is nil
// if the pools are not known.
func DAG(ctx context.Context, executor *execute.Executor, binder *bind.Binder, slots map[string]int, d *model.DAG) (problems model.Problems, unchecked []bind.Unchecked) {
	executor.Masker.Add(frontend.Secrets(d)...)
	if !d.ExternalTemplates {
		var checking sync.WaitGroup
		checking.Go(func() { problems = checkTasks(ctx, executor, d) })
		bound := binder.DAG(ctx, d)
		checking.Wait()
		d.Source.Quote(problems...)
		problems, unchecked = append(problems, bound.Problems...), bound.Unchecked
	}
	if slots != nil {
		problems = append(problems, Pools(d, slots)...)
	}
	return problems, unchecked
}

// runWithDefaults gives a run for now, and reports whether any param lacks a default.
func runWithDefaults(d *model.DAG) (run *model.Run, required bool) {
	run = model.NewRunNow(d.ID, model.ManualRun)
	run.Params = &dag.Object{}
	for _, param := range d.Params {
		value, hasDefault := param.Schema.Get("default")
		if !hasDefault {
			value, required = render.Unknown{}, true
		}
		run.Params.Set(param.Name, value)
	}
	return run, required
}

// checkTasks renders each task as a run now would, and has its operator check the outcome.
func checkTasks(ctx context.Context, executor *execute.Executor, d *model.DAG) model.Problems {
	problems := lint(d)
	linted := map[dag.Position]bool{}
	for _, problem := range problems {
		linted[dag.Position{File: problem.At.File, Line: problem.At.Line}] = true
	}
	run, required := runWithDefaults(d)
	r := NewDryRun(ctx, executor, d, run)
	for _, task := range d.Tasks {
		if err := r.check(task, required); err != nil {
			problem := executor.Failure(r.Attempt(task), err).Error
			if !linted[dag.Position{File: problem.At.File, Line: problem.At.Line}] {
				problems = append(problems, problem)
			}
		}
	}
	return problems
}

// check ignores what may be the fault of a placeholder, or of a connection or
// variable that only the machine that runs the DAG has.
func (r *DryRun) check(task *model.Task, paramsUnknown bool) error {
	r.unknown = nil
	attempts, err := r.attempts(r.Attempt(task))
	rendered := false
	if err == nil && len(attempts) > 0 {
		rendered, err = r.checkAttempt(attempts[0])
	}
	if err == nil || isCertain(err) || !paramsUnknown && len(r.unknown) == 0 && (rendered || !render.Mentions(task, "var", "conn")) {
		return err
	}
	if !rendered {
		return nil
	}
	// A fault that changes with the placeholder is the placeholder's.
	attempts[0].AfterRender = render.GuessNumbers
	if _, again := r.checkAttempt(attempts[0]); again == nil || again.Error() != err.Error() {
		return nil
	}
	return err
}

func isCertain(err error) bool {
	problem, isProblem := errors.AsType[*model.Problem](err)
	return isProblem && problem.IsCertain
}

func (r *DryRun) checkAttempt(attempt execute.Attempt) (rendered bool, err error) {
	executor := r.executor
	op, err := executor.Build(r.ctx, attempt)
	if err != nil {
		return false, err
	}
	if checker, canCheck := op.(operator.Checker); canCheck {
		if err := checker.Check(r.ctx, executor.Describe(attempt)); err != nil {
			return true, executor.Place(attempt, op, err)
		}
	}
	return true, nil
}
