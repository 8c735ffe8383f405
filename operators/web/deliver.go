package web

import (
	"bytes"
	"context"
	"errors"
	"os"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/internal/connectors/tabular"
	"github.com/pintail-data/pintail/operators/tables"
	"github.com/pintail-data/pintail/storage"
)

// save streams a body to the task's path, and compresses it if the name asks
// for that and the server has not.
func (c *call) save(ctx context.Context, body content) (dag.Path, error) {
	file, err := c.task.Files.Create(ctx, *c.To)
	if err != nil {
		return dag.Path{}, err
	}
	defer file.Abort()
	_, compression := tabular.FormatOf(c.To.URL)
	if err := body.copyTo(file, compression); err != nil {
		return dag.Path{}, err
	}
	if err := file.Commit(); err != nil {
		return dag.Path{}, err
	}
	return storage.Abs(*c.To)
}

// deliver makes the task's result, once every page has arrived.
func (c *call) deliver(ctx context.Context) (any, error) {
	if c.spool == nil {
		return c.result, nil
	}
	if err := c.projection.checkSeen(); err != nil {
		return nil, err
	}
	if c.To == nil && !c.makesTable() {
		return c.readRecords()
	}
	result, err := c.store(ctx)
	if err != nil {
		return nil, errors.New(strings.ReplaceAll(err.Error(), c.spool.Name(), "the response"))
	}
	return result, nil
}

func (c *call) readRecords() (any, error) {
	lines, err := os.ReadFile(c.spool.Name())
	if err != nil {
		return nil, err
	}
	items := bytes.ReplaceAll(bytes.TrimSpace(lines), []byte("\n"), []byte(","))
	return dag.ParseJSON([]byte("[" + string(items) + "]"))
}

// store types the spool's rows, and writes them to the task's file or table.
func (c *call) store(ctx context.Context) (any, error) {
	load := &tables.Load{
		Paths: []dag.Path{{URL: c.spool.Name()}}, Format: c.spoolFormat, Columns: c.Columns,
		Options: new(dag.Object).Set("hive_partitioning", false),
	}
	if c.separator() != "" && c.Columns.Len() == 0 { // Columns pick their own fields.
		load.Options.Set("flatten", c.separator())
	}
	load.HookParams = new(dag.Object).Set("database", database.InMemory) // Away from the user's databases.
	switch {
	case c.To != nil:
		load.HookParams.Set("threads", int64(1)) // More would hold rows back to keep them in order.
		return load.Convert(ctx, c.task, *c.To)
	case c.Columns.Len() == 0 || c.spoolFormat == "ndjson": // Records have had their columns picked.
		load.Output = c.Output
		return load.Run(ctx, c.task)
	}
	load.OutputTable = "response"
	staged, err := load.Run(ctx, c.task)
	if err != nil {
		return nil, err
	}
	return (&tables.Transform{Query: load.Declared(staged), Output: c.Output}).Run(ctx, c.task)
}
