package sqlite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mattn/go-sqlite3"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
)

// valuesAtOnce is about how many values one INSERT carries.
const valuesAtOnce = 1024

// A loader inserts many rows with each statement.
type loader struct {
	*link
	// insert is the statement as far as VALUES.
	insert     string
	columns    []loadedColumn
	statements map[int]*sqlite3.SQLiteStmt
	cells      cells
}

type loadedColumn struct {
	name string
	kind kind
	// affinity is that of another program's column, if it is not what kind needs.
	affinity affinity
}

func (c *conn) Load(ctx context.Context, table sqltext.Name, columns []dag.Column, rows database.Batches) (count int64, err error) {
	if err := c.settle(ctx); err != nil {
		return 0, err
	}
	l, err := c.newLoader(ctx, table, columns)
	if err != nil {
		return 0, err
	}
	defer l.close()
	for batch, err := range rows {
		if err = cmp.Or(err, ctx.Err()); err == nil {
			err = l.load(batch)
		}
		if err != nil {
			return 0, err
		}
		count += int64(batch.Len())
	}
	return count, nil
}

func (c *conn) newLoader(ctx context.Context, table sqltext.Name, columns []dag.Column) (*loader, error) {
	stored, err := c.declarations(ctx, table)
	l := &loader{link: c.link, statements: map[int]*sqlite3.SQLiteStmt{}}
	names := make([]string, len(columns))
	for i, column := range columns {
		loaded := loadedColumn{name: column.Name, kind: parseKind(column.Type)}
		at := slices.IndexFunc(stored, func(s database.StoredColumn) bool { return strings.EqualFold(s.Name, column.Name) })
		if at >= 0 && stored[at].Native != loaded.kind.declaration() {
			loaded.affinity = affinityOf(stored[at].Native)
		}
		l.columns, names[i] = append(l.columns, loaded), sqltext.QuoteName(column.Name)
	}
	l.insert = fmt.Sprintf("INSERT INTO %s (%s) VALUES ", table, strings.Join(names, ", "))
	return l, err
}

func (l *loader) load(batch *database.Batch) error {
	width := len(l.columns)
	total := width * batch.Len()
	l.cells.reset(total)
	for i := range l.columns {
		column, vector := &l.columns[i], &batch.Vectors[i]
		for row, isNull := range vector.Nulls {
			if isNull {
				continue
			}
			if err := l.set(row*width+i, column, vector, row); err != nil {
				return fmt.Errorf("column %q: %w", column.name, err)
			}
		}
	}
	for from := 0; from < total; {
		// Taking rows in powers of two keeps the statements few.
		taken := width
		for 2*taken <= min(total-from, valuesAtOnce) {
			taken *= 2
		}
		statement, err := l.statementFor(taken)
		if err == nil {
			err = l.cells.run(statement, from, taken)
		}
		if err != nil {
			return err
		}
		from += taken
	}
	return nil
}

// set fills a cell with one of a vector's values.
func (l *loader) set(at int, column *loadedColumn, vector *database.Vector, row int) error {
	switch {
	case vector.Form == database.AsBool || vector.Form == database.AsInt:
		l.cells.setInteger(at, vector.Ints[row])
	case vector.Form == database.AsFloat:
		number, err := column.kind.storeFloat(vector.Floats[row])
		l.cells.setReal(at, number)
		return err
	case vector.Form == database.AsBlob:
		l.cells.setBlob(at, vector.Bytes(row))
	case column.affinity == noAffinity && column.kind.isStoredAsSpelt():
		l.cells.setText(at, vector.Bytes(row))
	default:
		return l.setSpelt(at, column, string(vector.Bytes(row)))
	}
	return nil
}

func (l *loader) setSpelt(at int, column *loadedColumn, text string) error {
	value, err := column.kind.store(text)
	if column.affinity.alters(value) {
		return errors.New("its declared type makes SQLite turn text into numbers; declare it TEXT")
	}
	switch value := value.(type) {
	case int64:
		l.cells.setInteger(at, value)
	case float64:
		l.cells.setReal(at, value)
	case string:
		l.cells.setText(at, []byte(value))
	}
	return err
}

// statementFor returns the INSERT of a number of values.
func (l *loader) statementFor(values int) (*sqlite3.SQLiteStmt, error) {
	if statement, known := l.statements[values]; known {
		return statement, nil
	}
	row := ",(?" + strings.Repeat(",?", len(l.columns)-1) + ")"
	statement, err := l.prepare(l.insert+strings.Repeat(row, values/len(l.columns))[1:], values)
	if err == nil {
		l.statements[values] = statement
	}
	return statement, err
}

func (l *loader) close() {
	for _, statement := range l.statements {
		_ = statement.Close() // It repeats the last step's error.
	}
}
