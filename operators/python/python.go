// Package python has the python operator.
//
// A function runs in a child of a warm interpreter, which runs the modules in
// package interpreter. Values reach it as JSON, and tables as Parquet files.
package python

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/connectors/interpreter"
	"github.com/pintail-data/pintail/internal/connectors/taskenv"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/lib/process"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/operator"
	"github.com/pintail-data/pintail/operators/shell"
	"github.com/pintail-data/pintail/operators/tables"
)

// skipStatus is the exit status that marks a task skipped.
const skipStatus = 99

// Python calls a function. Its result is what that returns, and a data frame
// becomes a table.
type Python struct {
	Function    string      `key:"python" doc:"The function, as file.py:function."`
	Args        *dag.Object `key:"args" doc:"Keyword arguments. A table arrives as a data frame."`
	Interpreter string      `key:"interpreter" doc:"The Python to run, or its environment's folder. By default the project's .venv, or else python3."`
	tables.Output
}

// Validate checks how the function is named, and the table keys.
func (p *Python) Validate() error {
	_, _, err := splitFunction(p.Function)
	return errors.Join(err, p.Output.Validate())
}

// Check looks for the function's file.
func (p *Python) Check(context.Context, *operator.Task) error {
	_, _, err := locate(p.Function)
	return err
}

// Effects gives the tables and paths among the arguments, and what the table keys describe.
func (p *Python) Effects(task *operator.Task) (effects operator.Effects) {
	if p.needsTable() {
		effects = p.Output.Effects(task)
	} else if p.namesDatabase() {
		effects = p.Reading()
	}
	for _, table := range model.Leaves[dag.Table](p.Args) {
		effects.Reads = append(effects.Reads, operator.Resource{Table: table})
	}
	for _, path := range model.Leaves[dag.Path](p.Args) {
		effects.Reads = append(effects.Reads, operator.File(path))
	}
	effects.Incomplete = true
	return effects
}

// namesDatabase is false if the task can run anywhere, as any database will do for a frame.
func (p *Python) namesDatabase() bool {
	return p.ConnID != "" || p.HookParams.Len() > 0 || p.needsTable()
}

func (p *Python) needsTable() bool { return p.OutputTable != "" || p.Checks != nil }

// A reply is how a call went.
type reply struct {
	Value json.RawMessage
	// Frame says that the output file has the result. Its Durations are columns of text.
	Frame     bool
	Durations []string

	Error       string
	Skip, Final bool
}

// Run calls the function.
func (p *Python) Run(ctx context.Context, task *operator.Task) (any, error) {
	if err := os.MkdirAll(task.Scratch, 0o700); err != nil {
		return nil, err
	}
	folder, err := os.MkdirTemp(task.Scratch, "python-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(folder) }() // What is left goes with the scratch folder.
	output := filepath.Join(folder, "result.parquet")
	answer, err := p.call(ctx, task, folder, output)
	switch {
	case err != nil:
		return nil, err
	case answer.Skip:
		return nil, operator.ErrSkip
	case answer.Final:
		return nil, operator.NoRetry(errors.New(answer.Error))
	case answer.Error != "":
		return nil, errors.New(answer.Error)
	case answer.Frame:
		keys := p.Output
		if !p.namesDatabase() {
			keys.HookParams = taskenv.Of(task).Databases.Nearby(ctx, db.Request{}).HookParams
		}
		return storeFrame(ctx, task, output, answer.Durations, keys)
	}
	value, err := decode(answer.Value)
	if err != nil || !p.needsTable() {
		return value, err
	}
	return storeRecords(ctx, task, value, p.Output)
}

// call fetches the input tables before any hand-over, which would keep them out of reach.
func (p *Python) call(ctx context.Context, task *operator.Task, folder, output string) (answer reply, err error) {
	file, function, err := locate(p.Function)
	if err != nil {
		return answer, err
	}
	parent, err := parentFor(p.Interpreter, file, len(model.Leaves[dag.Table](p.Args)) > 0)
	if err != nil {
		return answer, err
	}
	task.Connections.Mask("args", p.Args)
	inputs, err := fetchInputs(ctx, task, relationsIn([]any{p.Args, task.Params, task.Item}), folder)
	if err != nil {
		return answer, err
	}
	turns, err := interpreter.ServeTurns(ctx, task)
	if err != nil {
		return answer, err
	}
	defer turns.Close()
	request := new(dag.Object).Set("file", file).Set("function", function).Set("output", output).Set("turns", turns.Folder).
		Set("args", inputs.encodeFields(p.Args)).Set("context", inputs.context(task))
	var text []byte
	err = shell.Launch(ctx, task, db.Request{ConnID: p.ConnID, HookParams: p.HookParams}, func(env []string) (err error) {
		text, err = taskenv.Of(task).Processes.Fork(ctx, parent, dag.AppendJSON(nil, request.Set("env", listOf(env))), task.Log)
		return err
	})
	if exit, ok := errors.AsType[*process.ExitError](err); ok && exit.Code == skipStatus {
		return answer, fmt.Errorf("%w: %w", operator.ErrSkip, exit)
	}
	if err != nil || len(text) == 0 { // After sys.exit(0) there is no reply.
		return answer, err
	}
	return answer, json.Unmarshal(text, &answer)
}
