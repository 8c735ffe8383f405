package cqsync

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/connectors/cloudquery"
)

// A Tally counts rows and errors.
type Tally struct{ Rows, Errors int64 }

// An Outcome is what a sync did. Its own tally includes what is not known to
// belong to any table.
type Outcome struct {
	Tally
	Engine string
	Tables map[string]Tally
}

func (o *Outcome) add(table string, rows, errors int64) {
	o.Tally = Tally{o.Rows + rows, o.Errors + errors}
	if o.Tables == nil {
		o.Tables = map[string]Tally{}
	}
	if before := o.Tables[table]; table != "" {
		o.Tables[table] = Tally{before.Rows + rows, before.Errors + errors}
	}
}

// Value is the outcome as a task's result.
func (o Outcome) Value() *dag.Object {
	tables := &dag.Object{}
	for _, name := range slices.Sorted(maps.Keys(o.Tables)) {
		tables.Set(name, new(dag.Object).Set("rows", o.Tables[name].Rows).Set("errors", o.Tables[name].Errors))
	}
	return new(dag.Object).Set("tables", tables).Set("rows", o.Rows).Set("errors", o.Errors).Set("engine", o.Engine)
}

// LogProgress writes a line when a table is done, and every few seconds for
// each table that has grown.
func LogProgress(log io.Writer) func([]cloudquery.TableReport) {
	const interval = 5 * time.Second
	type table struct{ source, name string }
	type state struct {
		rows int64
		done bool
	}
	logged, last := map[table]state{}, time.Now()
	return func(reports []cloudquery.TableReport) {
		due := time.Since(last) >= interval
		if due {
			last = time.Now()
		}
		for _, report := range reports {
			key, now := table{report.Source, report.Table}, state{report.Rows, report.Done}
			if report.Table == "" || logged[key] == now || !due && !report.Done {
				continue
			}
			logged[key] = now
			stage := "syncing"
			if report.Errors > 0 {
				stage = "failed"
			} else if report.Done {
				stage = "done"
			}
			_, _ = fmt.Fprintf(log, "%s from %s: %s, rows %d, errors %d\n", report.Table, report.Source, stage, report.Rows, report.Errors)
		}
	}
}
