package filedest

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/google/uuid"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/internal/connectors/cloudquery/sqldest"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
	"github.com/pintail-data/pintail/internal/db/tablewrite"
)

// defaultRowGroup is DuckDB's own number of rows in a row group.
const defaultRowGroup = 122_880

// A scratchDB is an in-memory DuckDB, and a folder for the files that it reads and makes.
type scratchDB struct {
	*db.Session
	folder string
}

func openScratchDB(ctx context.Context, host Host) (*scratchDB, error) {
	folder := filepath.Join(host.Scratch, "parquet-"+uuid.NewString())
	session, err := host.Databases.Open(ctx, db.Request{
		ConnID: "for Parquet", Connection: &connection.Connection{Type: "duckdb"},
		HookParams: new(dag.Object).Set("database", database.InMemory), Scratch: host.Scratch,
	})
	if err != nil {
		return nil, err
	}
	return &scratchDB{session, folder}, os.MkdirAll(folder, 0o700)
}

func (w *scratchDB) close() error { return errors.Join(w.Close(), os.RemoveAll(w.folder)) }

// A parquet gathers a file's rows in a table of the scratchDB.
type parquet struct {
	duck     *scratchDB
	out      io.Writer
	rowGroup int64
	table    string
	columns  []dag.Column
	batch    *database.Batch
	// old is a copy of the file that is continued, if there is one.
	old string
}

func (w *writeCall) newParquet(ctx context.Context, schema *arrow.Schema, out io.Writer) (_ encoder, err error) {
	if w.duck == nil {
		if w.duck, err = openScratchDB(ctx, w.host); err != nil {
			return nil, err
		}
	}
	columns := sqldest.Columns(schema)
	return &parquet{
		duck: w.duck, out: out, rowGroup: cmp.Or(w.spec.FormatSpec.MaxRowGroupLength, defaultRowGroup),
		table: "rows_" + strings.ReplaceAll(uuid.NewString(), "-", ""), columns: columns, batch: database.NewBatch(columns),
	}, nil
}

func (p *parquet) resume(_ context.Context, old io.Reader) error {
	copied, err := os.CreateTemp(p.duck.folder, "old")
	if err != nil {
		return err
	}
	p.old = copied.Name()
	_, err = io.Copy(copied, old)
	return errors.Join(err, copied.Close())
}

func (p *parquet) add(ctx context.Context, record arrow.RecordBatch) error {
	for next := 0; next < int(record.NumRows()); {
		if p.batch.IsFull() {
			if err := p.flush(ctx); err != nil {
				return err
			}
		}
		next = sqldest.Append(p.batch, record, next)
	}
	return nil
}

func (p *parquet) flush(ctx context.Context) error {
	batch := p.batch
	p.batch = database.NewBatch(p.columns)
	_, err := tablewrite.RunRows(ctx, p.duck.Session, tablewrite.Write{Table: p.table, IfExists: database.Append}, p.columns,
		func(yield func(*database.Batch, error) bool) { yield(batch, nil) })
	return err
}

func (p *parquet) end(ctx context.Context) error {
	if err := p.flush(ctx); err != nil {
		return err
	}
	draft := filepath.Join(p.duck.folder, "new")
	script := sqlbuild.Format("COPY ({}) TO {} (FORMAT parquet, ROW_GROUP_SIZE {}); DROP TABLE {}", p.query(), draft, p.rowGroup, sqlbuild.Column(p.table))
	if _, err := p.duck.Query(ctx, script); err != nil {
		return err
	}
	made, err := os.Open(draft)
	if err != nil {
		return err
	}
	_, err = io.Copy(p.out, made)
	return errors.Join(err, made.Close())
}

// query gives the file's rows. As in CloudQuery's files, UUIDs and JSON are plain text.
func (p *parquet) query() sqlbuild.SQL {
	plain := strings.NewReplacer("UUID", "VARCHAR", "JSON", "VARCHAR")
	var values []sqlbuild.SQL
	for _, column := range p.columns {
		name := sqlbuild.Column(column.Name)
		values = append(values, sqlbuild.Format("CAST({} AS {}) AS {}", name, sqlbuild.Text(plain.Replace(column.Type)), name))
	}
	query := sqlbuild.Format("SELECT {} FROM {}", sqlbuild.Join(", ", values...), sqlbuild.Column(p.table))
	if p.old == "" {
		return query
	}
	return sqlbuild.Format("FROM read_parquet({}, hive_partitioning = false) UNION ALL BY NAME {}", p.old, query)
}
