package python

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/connectors/taskenv"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
	"github.com/pintail-data/pintail/internal/db/tablewrite"
	"github.com/pintail-data/pintail/operator"
	"github.com/pintail-data/pintail/operators/tables"
)

// inputs are the tables and query results that a function is given, by
// dag.Table or *dag.Rows.
type inputs map[any]*input

// An input is a table as a Parquet file.
type input struct {
	file string
	// durations are the columns that hold an interval, as microseconds.
	durations []string
	// failure says why a query's result cannot be a frame.
	failure string
}

// relationsIn returns the tables and query results in a value.
func relationsIn(value any) (found []any) {
	switch value := value.(type) {
	case dag.Table, *dag.Rows:
		return []any{value}
	case []any:
		for _, item := range value {
			found = append(found, relationsIn(item)...)
		}
	case *dag.Object:
		for _, item := range value.All() {
			found = append(found, relationsIn(item)...)
		}
	}
	return found
}

func fetchInputs(ctx context.Context, task *operator.Task, wanted []any, folder string) (inputs, error) {
	fetched := inputs{}
	for i, relation := range wanted {
		if fetched[relation] != nil {
			continue
		}
		in := &input{file: filepath.Join(folder, fmt.Sprintf("%d.parquet", i))}
		fetched[relation] = in
		table, isTable := relation.(dag.Table)
		request := db.Request{ConnID: table.ConnID, Scratch: task.Scratch, Notify: task.Notify}
		if !isTable {
			request.Connection = &connection.Connection{Type: "duckdb", Host: database.InMemory}
		}
		session, err := taskenv.Of(task).Databases.Open(ctx, taskenv.Of(task).Databases.Nearby(ctx, request))
		if err == nil {
			err = errors.Join(in.fetch(ctx, session, relation), session.Close())
		}
		if err != nil && isTable {
			return nil, fmt.Errorf("reading table %s: %w", table.Name, err)
		} else if err != nil {
			in.failure = err.Error() // The function may want only a list.
		}
	}
	return fetched, nil
}

func (in *input) describe() *dag.Object {
	return new(dag.Object).Set("file", in.file).Set("durations", listOf(in.durations)).Set("failure", in.failure)
}

func (in *input) fetch(ctx context.Context, session *db.Session, relation any) error {
	duck, err := session.DuckDBSession(ctx)
	if err != nil {
		return err
	}
	rows, err := duck.Bring(ctx, session, sqlbuild.Format("SELECT * FROM {}", relation))
	if err != nil {
		return err
	}
	described, err := duck.Query(ctx, sqlbuild.Format("SELECT * FROM ({}) LIMIT 0", rows))
	if err != nil {
		return err
	}
	columns := make([]database.SQL, len(described.Columns))
	for i, column := range described.Columns {
		value, err := in.portable(ctx, duck, rows, column)
		if err != nil {
			return err
		}
		columns[i] = sqlbuild.Format("{} AS {}", value, sqlbuild.Column(column.Name))
	}
	_, err = duck.Query(ctx, sqlbuild.Format("COPY (SELECT {} FROM ({})) TO {} (FORMAT parquet, COMPRESSION uncompressed)",
		sqlbuild.Join(", ", columns...), rows, in.file))
	return err
}

// portable returns a column in a type that comes through Parquet whole, and
// that every frame library knows.
func (in *input) portable(ctx context.Context, duck *db.Session, rows database.SQL, column dag.Column) (database.SQL, error) {
	name := sqlbuild.Column(column.Name)
	switch column.Type {
	case "INTERVAL":
		in.durations = append(in.durations, column.Name)
		return sqlbuild.Format("epoch_us({})", name), nil
	case "HUGEINT", "UHUGEINT": // Such as any sum of integers.
		narrowest, err := duck.Query(ctx, sqlbuild.Format(`SELECT CASE count(n)
			WHEN count(TRY_CAST(n AS BIGINT)) THEN 'BIGINT' WHEN count(TRY_CAST(n AS DECIMAL(38, 0))) THEN 'DECIMAL(38, 0)'
			ELSE 'VARCHAR' END FROM (SELECT {} AS n FROM ({}))`, name, rows))
		if err != nil {
			return name, err
		}
		return sqlbuild.Format("CAST({} AS {})", name, sqlbuild.Text(fmt.Sprint(narrowest.Values[0][0]))), nil
	}
	kind := sqltext.ParseType(column.Type).WithText(func(name string) bool {
		return slices.Contains([]string{"UUID", "JSON", "BIT", "BIGNUM", "HUGEINT", "UHUGEINT", "INTERVAL", "TIME WITH TIME ZONE"}, name)
	})
	if kind.String() == sqltext.ParseType(column.Type).String() {
		return name, nil
	}
	return sqlbuild.Format("CAST({} AS {})", name, sqlbuild.Text(kind.String())), nil
}

// storeFrame makes a table of the file that a returned frame was written to.
func storeFrame(ctx context.Context, task *operator.Task, file string, durations []string, output tables.Output) (any, error) {
	load := &tables.Load{
		Paths: []dag.Path{{URL: file}}, Output: output, Columns: new(dag.Object),
		Options: new(dag.Object).Set("hive_partitioning", false),
	}
	for _, name := range durations {
		load.Columns.Set(name, "INTERVAL")
	}
	return load.Run(ctx, task)
}

// storeRecords makes a table of a result that is not a frame.
func storeRecords(ctx context.Context, task *operator.Task, value any, output tables.Output) (any, error) {
	records, isList := value.([]any)
	if isList && len(records) == 0 {
		return output.AddNothing(ctx, task, errors.New("the function returned an empty list, which has no columns to make a table of"))
	}
	if !isList || slices.ContainsFunc(records, func(record any) bool { _, ok := record.(*dag.Object); return !ok }) {
		return nil, errors.New("output_table and checks need a table, so the function must return a data frame, or a list of one or more dicts")
	}
	if database.Mode(output.IfExists) == database.Merge {
		records = tablewrite.MarkOmitted(records)
	}
	return (&tables.Transform{Query: sqlbuild.Format("SELECT * FROM {}", records), Output: output}).Run(ctx, task)
}
