package mysql

import (
	"bytes"
	"context"
	"database/sql/driver"
	"fmt"
	"strconv"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
)

const zoned = "TIMESTAMP WITH TIME ZONE"

// A Column has the DuckDB type that holds its values, and the SQL that gives them exactly.
type Column struct {
	dag.Column
	Expression string
}

// Columns returns the columns of a table, whose name has its database.
func (c *Conn) Columns(ctx context.Context, table sqltext.Name) ([]Column, error) {
	rows, err := c.Texts(ctx, `SELECT column_name, lower(data_type), lower(column_type), numeric_precision, numeric_scale, character_set_name
		FROM information_schema.columns WHERE `+Naming(table)+` ORDER BY ordinal_position`)
	columns := make([]Column, len(rows))
	for i, row := range rows {
		precision, _ := strconv.Atoi(row[3]) // Only numbers have one.
		kind, suffix := typeOf(row[1], strings.Contains(row[2], "unsigned"), precision, row[4], row[5] != "")
		columns[i] = Column{dag.Column{Name: row[0], Type: kind}, sqltext.QuoteName(row[0]) + suffix}
	}
	return columns, err
}

// Naming gives the condition for a table's rows in information_schema, which may ignore case where the server does not.
func Naming(table sqltext.Name) string {
	return fmt.Sprintf("table_schema = %s AND table_name = %s AND CAST(table_name AS BINARY) = %[2]s", sqltext.Quote(table[0]), sqltext.Quote(table[1]))
}

// typeOf returns a DuckDB type, and what must follow the column's name in a query.
func typeOf(native string, isUnsigned bool, precision int, scale string, isText bool) (kind, suffix string) {
	integers := map[string]string{"tinyint": "TINYINT", "smallint": "SMALLINT", "mediumint": "INTEGER", "int": "INTEGER", "bigint": "BIGINT"}
	// A TIME may be negative, or longer than a day.
	others := map[string]string{"date": "DATE", "datetime": "TIMESTAMP", "timestamp": zoned, "time": "INTERVAL", "year": "SMALLINT",
		"json": "JSON", "uuid": "UUID", "inet4": "VARCHAR", "inet6": "VARCHAR"}
	switch {
	case integers[native] != "" && isUnsigned:
		return "U" + integers[native], " + 0" // Without the zeros of ZEROFILL.
	case integers[native] != "":
		return integers[native], ""
	case others[native] != "":
		return others[native], ""
	case native == "decimal" && precision <= sqlbuild.MaxDecimalDigits:
		return fmt.Sprintf("DECIMAL(%d,%s)", precision, scale), " + 0"
	case native == "decimal":
		return "VARCHAR", " + 0"
	case native == "float" || native == "double":
		return strings.ToUpper(native), " * 1e0" // The server would print a FLOAT with six digits.
	case native == "bit" && precision == 1:
		return "BOOLEAN", " + 0"
	case native == "bit":
		return "UBIGINT", " + 0"
	case isText:
		return "VARCHAR", ""
	}
	return "BLOB", ""
}

// Unload runs a query for some Columns, and sends its rows in batches.
func (c *Conn) Unload(ctx context.Context, query string, columns []dag.Column, send func(*database.Batch) error) error {
	out, moments := db.NewSender(columns, send), make([]bool, len(columns))
	for i, column := range columns {
		moments[i] = column.Type == "DATE" || column.Type == "TIMESTAMP" || column.Type == zoned
	}
	err := c.each(ctx, query, func(row []driver.Value) error {
		for i, value := range row {
			to := &out.Batch.Vectors[i]
			if text, isText := value.([]byte); isText && moments[i] {
				if err := c.addMoment(to, text, columns[i]); err != nil {
					return err
				}
			} else if !add(to, value) {
				return fmt.Errorf("column %q is %s, but the server sent a %T", columns[i].Name, columns[i].Type, value)
			}
		}
		return out.EndRow()
	})
	if err != nil {
		return err
	}
	return out.Finish()
}

// add adds a value, and reports whether it suits the vector.
func add(to *database.Vector, value driver.Value) bool {
	hasBytes := to.Form == database.AsText || to.Form == database.AsBlob
	switch value := value.(type) {
	case nil:
		to.AddNull()
		return true
	case []byte:
		to.AddBytes(value)
		return hasBytes
	case float64:
		to.AddFloat(value)
		return to.Form == database.AsFloat
	case int64:
		if hasBytes {
			to.AddBytes(strconv.AppendInt(make([]byte, 0, 20), value, 10))
		} else {
			to.AddInt(value)
		}
		return to.Form != database.AsFloat
	}
	return false
}

func (c *Conn) addMoment(to *database.Vector, text []byte, column dag.Column) error {
	if len(text) < len("0000-00-00") || string(text[:4]) == "0000" || string(text[5:7]) == "00" || string(text[8:10]) == "00" {
		if !c.NullZeroDates {
			return fmt.Errorf("column %q has the value %s, which is no date; set null_zero_dates: true to read such values as NULL, or name the column in exclude_columns", column.Name, text)
		}
		to.AddNull()
		return nil
	}
	if len(text) > len("0000-00-00 00:00:00") {
		text = bytes.TrimSuffix(bytes.TrimRight(text, "0"), []byte("."))
	}
	if to.AddBytes(text); column.Type == zoned {
		to.Data = append(to.Data, "+00"...)
		to.Ends[len(to.Ends)-1] = len(to.Data)
	}
	return nil
}
