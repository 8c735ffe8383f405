package workspace

import (
	"context"
	"errors"

	"github.com/pintail-data/pintail/dag"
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
}

// Check finds what is wrong with DAG files, and runs no task. It gives a
// verdict for each DAG, so none for a Python file that has no DAG.
func (w *Workspace) Check(ctx context.Context, files []string) (verdicts []Verdict) {
	w.LearnSecrets(ctx)
	definedIn := map[string]string{}
	for i, outcomes := range w.Loader.Every(ctx, files...) {
		for _, outcome := range outcomes {
			verdict := Verdict{File: files[i], DAG: outcome.DAG, Problems: outcome.Problems}
			if verdict.DAG != nil {
				verdict.Problems = w.checkDAG(ctx, verdict.DAG, definedIn)
			}
			verdicts = append(verdicts, verdict)
		}
	}
	return verdicts
}

func (w *Workspace) checkDAG(ctx context.Context, d *model.DAG, definedIn map[string]string) (problems model.Problems) {
	w.Masker.Add(load.Secrets(d)...)
	if d.Foreign == nil {
		problems = w.checkTasks(ctx, d)
	}
	if slots, err := w.poolSlots(ctx); err == nil {
		problems = append(problems, poolProblems(d, slots)...)
	}
	if other, taken := definedIn[d.ID]; taken {
		at := dag.Position{File: d.Source.File, Line: d.At.Line}
		problems = append(problems, model.Problemf(at, "%s also defines the DAG %q; give one another dag_id", other, d.ID))
	}
	definedIn[d.ID] = d.Source.File
	d.Source.Quote(problems...)
	return problems
}

// checkTasks renders each task as a run now would, and has its operator look
// at the outcome.
func (w *Workspace) checkTasks(ctx context.Context, d *model.DAG) model.Problems {
	params, required := &dag.Object{}, false
	for _, param := range d.Params {
		value, hasDefault := param.Schema.Get("default")
		if !hasDefault {
			value, required = render.Unknown{}, true
		}
		params.Set(param.Name, value)
	}
	problems := load.Lint(d)
	linted := map[dag.Position]bool{}
	for _, problem := range problems {
		linted[dag.Position{File: problem.At.File, Line: problem.At.Line}] = true
	}
	run := model.NewRun(d.ID, model.ManualRun, model.Now())
	run.Params = params
	r := w.dryRunOf(ctx, d, run)
	for _, task := range d.Tasks {
		if err := r.check(task, required); err != nil {
			problem := w.executor.Failure(r.attempt(task), err).Error
			if !linted[dag.Position{File: problem.At.File, Line: problem.At.Line}] {
				problems = append(problems, problem)
			}
		}
	}
	return problems
}

// check forgives what may be the fault of a placeholder, or of a connection or
// variable that only the machine that runs the DAG has.
func (r *dryRun) check(task *model.Task, paramsUnknown bool) error {
	r.unknown = nil
	attempts, err := r.attempts(r.attempt(task))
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

func (r *dryRun) checkAttempt(attempt execute.Attempt) (rendered bool, err error) {
	executor := r.workspace.executor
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
