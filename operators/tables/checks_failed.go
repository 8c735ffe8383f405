package tables

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/connectors/taskenv"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
)

const (
	rowsInText, rowsKept = 3, 10
	// A cell may have shortCell characters in text, and up to longCell in a table.
	shortCell, longCell = 80, 10_000
	// keptBytes bounds the rows that one error carries into the store.
	keptBytes = 64 << 10
)

// A failure is what a failed test found, with a few of the rows at fault.
type failure struct {
	name, message string
	offenders     dag.Rows
	// masked lists, for each row, the columns in which a secret is hidden.
	masked [][]int
}

func (t test) explain(ctx context.Context, table db.Inspector, found finding) failure {
	f := failure{name: t.name, message: t.says(string(dag.AppendJSON(nil, found.value)), found.rows)}
	if t.offends == nil {
		return f
	}
	offenders, err := table.Query(ctx, sqlbuild.Format("SELECT * FROM {} WHERE "+offendsColumn+" = 1 LIMIT {}", t.rows(table, true), rowsKept))
	if err != nil {
		return f // The counts say enough.
	}
	f.offenders.Columns = offenders.Columns[:len(offenders.Columns)-1]
	for _, row := range offenders.Values {
		row, masked := row[:len(row)-1], []int(nil)
		// Masking comes before any cut, since part of a secret would not be recognised.
		if task := taskenv.TaskOf(ctx); task != nil {
			row, masked = task.Connections.MaskRow(row)
		}
		f.offenders.Values, f.masked = append(f.offenders.Values, row), append(f.masked, masked)
	}
	return f
}

// shortened gives a row in which each cell that is longer than limit has lost
// its middle. Both ends stay, since a fault such as a space is often at one.
func shortened(row []any, limit int) []any {
	row = slices.Clone(row)
	for i, cell := range row {
		text, isText := cell.(string)
		if !isText {
			text = string(dag.AppendJSON(nil, cell))
		}
		if all := []rune(text); len(all) > limit {
			row[i] = fmt.Sprintf("%s…(%d more characters)…%s", string(all[:limit/2]), len(all)-limit/2*2, string(all[len(all)-limit/2:]))
		}
	}
	return row
}

// shortenedToFit keeps as much of a row's long cells as there are bytes for.
func shortenedToFit(row []any, bytes int) []any {
	for limit := longCell; ; limit = max(limit/2, shortCell) {
		if short := shortened(row, limit); limit == shortCell || len(dag.AppendJSON(nil, short)) <= bytes {
			return short
		}
	}
}

// A checksError has each check that failed.
type checksError struct {
	failures []failure
	total    int
}

func (e *checksError) Error() string {
	text := fmt.Appendf(nil, "%d of %d checks failed", len(e.failures), e.total)
	for _, f := range e.failures {
		text = f.appendTo(append(text, '\n'))
	}
	return string(text)
}

// line says what failed, with no secret, since it is kept in the task's result.
func (f failure) line(ctx context.Context) string {
	const longest = 300
	row := []any{f.name + ": " + f.message}
	if task := taskenv.TaskOf(ctx); task != nil {
		row, _ = task.Connections.MaskRow(row)
	}
	return strings.Join(strings.Fields(fmt.Sprint(shortened(row, longest)[0])), " ")
}

// appendTo adds what failed, and under it the first rows at fault.
func (f failure) appendTo(text []byte) []byte {
	text = fmt.Appendf(text, "%s: %s", f.name, f.message)
	shown := dag.Rows{Columns: f.offenders.Columns}
	for _, row := range f.offenders.Values[:min(len(f.offenders.Values), rowsInText)] {
		shown.Values = append(shown.Values, shortened(row, shortCell))
	}
	for _, row := range shown.Objects() {
		text = dag.AppendJSON(append(text, "\n  "...), row)
	}
	return text
}

// FailedChecks gives the failures as values, to be shown as tables.
func (e *checksError) FailedChecks() []any {
	checks, room := make([]any, len(e.failures)), keptBytes
	for i, f := range e.failures {
		columns, rows, masked := []any{}, []any{}, []any{}
		for at, row := range f.offenders.Values {
			row = shortenedToFit(row, keptBytes/len(e.failures)/(len(f.offenders.Values)+1))
			if room -= len(dag.AppendJSON(nil, row)); room < 0 {
				break
			}
			rows = append(rows, row)
			for _, column := range f.masked[at] {
				masked = append(masked, []any{int64(at), int64(column)})
			}
		}
		if len(rows) > 0 {
			for _, column := range f.offenders.Columns {
				columns = append(columns, new(dag.Object).Set("name", column.Name).Set("type", column.Type))
			}
			room -= len(dag.AppendJSON(nil, columns))
		}
		checks[i] = new(dag.Object).Set("check", f.name).Set("message", f.message).Set("columns", columns).Set("rows", rows).Set("masked", masked)
	}
	return checks
}
