package execute

import (
	"bytes"
	"errors"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/template/render"
	"github.com/pintail-data/pintail/operator"
)

// Failure is the outcome of an attempt that err has ended.
func (e *Executor) Failure(a Attempt, err error) Outcome {
	problem := model.Problem{At: a.Task.Args[0].At, Message: err.Error()}
	if placed, ok := errors.AsType[*model.Problem](err); ok {
		problem = *placed
	}
	masker := e.MaskerOf(a)
	var checked interface{ FailedChecks() []any }
	if errors.As(err, &checked) {
		problem.Checks = string(dag.AppendJSON(nil, masker.Cell(checked.FailedChecks())))
	}
	a.DAG.Source.Quote(&problem)
	problem.Message, problem.Excerpt = masker.Mask(problem.Message), masker.Mask(problem.Excerpt)
	return Outcome{State: dag.Failed, Error: &problem, Final: errors.As(err, new(operator.FinalError))}
}

// stackOfPanic gives the frames between a panic and this package, which are the task's.
func stackOfPanic() []byte {
	stack := debug.Stack()
	if _, below, found := bytes.Cut(stack, []byte("\npanic(")); found {
		stack = bytes.SplitN(below, []byte("\n"), 3)[2]
	}
	for _, ours := range []string{"github.com/pintail-data/pintail/internal/frontend/godag.", "github.com/pintail-data/pintail/internal/run/execute."} {
		stack, _, _ = bytes.Cut(stack, []byte(ours))
	}
	return stack
}

// Place points err at the user's file, if err names a word of the task's SQL
// or a line of the operator's main argument.
func (e *Executor) Place(a Attempt, op operator.Operator, err error) error {
	if at, found := render.OriginOfError(a.DAG.Source, a.Task, err); found {
		return model.Problemf(at, "%v", err)
	}
	var onLine interface{ Line() int }
	template, isTemplate := a.Task.Args[0].Value.(model.Template)
	if !isTemplate || !errors.As(err, &onLine) {
		return err
	}
	rendered := e.Catalog.Kind(a.Task.Operator).Main(op)
	return model.Problemf(template.PositionOf(sourceLine(template.Source, rendered, onLine.Line()), 1), "%v", err)
}

// sourceLine finds the line of a template that gave a line of its output.
// Loops and conditions move lines, so it falls back on the first.
func sourceLine(source, rendered string, line int) int {
	split := func(text string) []string { return strings.Split(strings.TrimRight(text, "\n"), "\n") }
	sourceLines, renderedLines := split(source), split(rendered)
	if line < 1 || line > len(renderedLines) {
		return 1
	}
	if len(sourceLines) == len(renderedLines) {
		return line
	}
	return max(slices.Index(sourceLines, renderedLines[line-1]), 0) + 1
}
