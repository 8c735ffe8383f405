package sqlbuild

import (
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database/sqltext"
)

// noRows is an empty list. It is right after IN, NOT IN and FROM alike.
const noRows = "(SELECT NULL WHERE false)"

// isRelation reports whether a value can be written as a table.
func isRelation(value any) bool {
	switch value := value.(type) {
	case dag.Table, *dag.Rows:
		return true
	case []any:
		present := withoutNils(value)
		return all[*dag.Object](present) || slices.ContainsFunc(present, isRelation) &&
			!slices.ContainsFunc(present, func(item any) bool { return !isRelation(item) && !isEmptyList(item) })
	}
	return false
}

func isEmptyList(value any) bool {
	list, isList := value.([]any)
	return isList && len(list) == 0
}

func withoutNils(list []any) []any {
	return slices.DeleteFunc(slices.Clone(list), func(item any) bool { return item == nil })
}

// all reports whether a list has items, and each is a T.
func all[T any](list []any) bool {
	for _, item := range list {
		if _, is := item.(T); !is {
			return false
		}
	}
	return len(list) > 0
}

// writeRelation writes a value for which isRelation holds.
func (r Renderer) writeRelation(value any) (string, error) {
	switch value := value.(type) {
	case dag.Table:
		found, err := r.Name(value)
		return found.String(), err
	case *dag.Rows:
		return r.writeRows(value)
	}
	list := slices.DeleteFunc(withoutNils(value.([]any)), isEmptyList)
	if all[*dag.Object](list) {
		return r.writeObjects(list)
	}
	relations, err := writeAll(list, r.writeRelation)
	if err != nil {
		return "", err
	}
	if r.Syntax() == sqltext.DuckDB {
		return writeUnion(relations, " UNION ALL BY NAME "), nil
	}
	if r.Describe != nil && len(relations) > 1 {
		err = r.align(relations)
	}
	return writeUnion(relations, " UNION ALL "), err
}

// writeUnion halves the list, since databases limit how deep a query nests.
func writeUnion(relations []string, union string) string {
	if len(relations) == 1 {
		return "(SELECT * FROM " + relations[0] + " AS part)"
	}
	half := len(relations) / 2
	return "(SELECT * FROM " + writeUnion(relations[:half], union) + " AS part" + union +
		"SELECT * FROM " + writeUnion(relations[half:], union) + " AS part)"
}

// align gives relations the same columns in the same order, matched by name.
// A column that is text in any of them is text in all.
func (r Renderer) align(relations []string) error {
	var united []dag.Column
	described := make([][]dag.Column, len(relations))
	for i, relation := range relations {
		var err error
		if described[i], err = r.Describe("SELECT * FROM " + relation + " AS part"); err != nil {
			return err
		}
		for _, column := range described[i] {
			if at := FindColumn(united, column.Name); at < 0 {
				united = append(united, column)
			} else if column.Type == "VARCHAR" {
				united[at].Type = column.Type
			}
		}
	}
	for i, own := range described {
		selected := make([]string, len(united))
		for j, column := range united {
			value := r.Cast("NULL", column.Type)
			if at := FindColumn(own, column.Name); at >= 0 {
				if value = sqltext.QuoteName(own[at].Name); column.Type == "VARCHAR" {
					value = Cast(value, "TEXT")
				}
			}
			selected[j] = value + " AS " + sqltext.QuoteName(column.Name)
		}
		relations[i] = "(SELECT " + strings.Join(selected, ", ") + " FROM " + relations[i] + " AS part)"
	}
	return nil
}

// valuesColumn returns the name that VALUES gives a column, counted from 0.
func (r Renderer) valuesColumn(index int) string {
	if r.Syntax() == sqltext.DuckDB {
		return fmt.Sprint("col", index)
	}
	return fmt.Sprint("column", index+1)
}

// writeRows writes every value as text, and casts it to its column's type.
func (r Renderer) writeRows(rows *dag.Rows) (string, error) {
	if err := CheckIsTable(rows); err != nil {
		return "", err
	}
	if len(rows.Columns) == 0 {
		return noRows, nil
	}
	isDuckDB := r.Syntax() == sqltext.DuckDB
	types := make([]sqltext.Type, len(rows.Columns))
	selected := make([]string, len(rows.Columns))
	for i, column := range rows.Columns {
		types[i], selected[i] = sqltext.ParseType(column.Type), r.valuesColumn(i)
		if isDuckDB {
			selected[i] = Cast(selected[i], column.Type)
		}
		selected[i] += " AS " + sqltext.QuoteName(column.Name)
	}
	values, limit := rows.Values, ""
	if len(values) == 0 {
		values, limit = [][]any{make([]any, len(types))}, " LIMIT 0"
	}
	text, err := writeValues(values, func(column int, value any) (string, error) {
		if isDuckDB {
			return r.writeTyped(value, types[column])
		}
		return r.writeAsText(value, rows.Columns[column].Type)
	})
	return "(SELECT " + strings.Join(selected, ", ") + " FROM " + text + limit + ")", err
}

// writeAsText writes a value from a result as Dialect.Cast takes it.
func (r Renderer) writeAsText(value any, kind string) (string, error) {
	text := PlainText(value)
	switch {
	case value == nil:
		return r.Cast("NULL", kind), nil
	case kind == "JSON":
		text = string(dag.AppendJSON(nil, value))
	case kind == "BLOB":
		bytes, err := strconv.Unquote(`"` + text + `"`)
		if err != nil {
			return "", errors.New(`a blob for SQL is not text with \xNN escapes`)
		}
		text = hex.EncodeToString([]byte(bytes))
	case strings.HasPrefix(kind, "TIMESTAMP"):
		if moment, err := time.Parse(time.RFC3339Nano, text); err == nil {
			text = FormatTime(moment, kind)
		}
	}
	quoted, err := r.writeString(text)
	return r.Cast(quoted, kind), err
}

// writeObjects writes a table whose columns are the keys of all the objects.
// A column that mixes text with other values is text.
func (r Renderer) writeObjects(objects []any) (string, error) {
	var hasText dag.Object
	for _, object := range objects {
		for key, value := range object.(*dag.Object).All() {
			_, isText := value.(string)
			known, _ := hasText.Get(key)
			hasText.Set(key, isText || known == true)
		}
	}
	keys := hasText.Keys()
	if len(keys) == 0 || slices.ContainsFunc(keys, func(key string) bool { return key == "" || strings.Contains(key, sqltext.Hole) }) {
		return "", errors.New("a list of objects is a table only if it has keys, and each can name a column")
	}
	selected := make([]string, len(keys))
	for i, key := range keys {
		selected[i] = r.valuesColumn(i) + " AS " + sqltext.QuoteName(key)
	}
	rows := make([][]any, len(objects))
	for i, object := range objects {
		for _, key := range keys {
			value, _ := object.(*dag.Object).Get(key)
			if isText, _ := hasText.Get(key); isText == true && value != nil {
				value = PlainText(value)
			}
			rows[i] = append(rows[i], value)
		}
	}
	text, err := writeValues(rows, func(_ int, value any) (string, error) { return r.writeNested(value, r.writeCell) })
	return "(SELECT " + strings.Join(selected, ", ") + " FROM " + text + ")", err
}

// writeCell gives a column of floats one type, whatever digits they have.
func (r Renderer) writeCell(value any) (string, error) {
	if number, ok := value.(float64); ok {
		return r.writeDouble(number), nil
	}
	return r.writeLiteral(value)
}

func writeValues(rows [][]any, write func(column int, value any) (string, error)) (string, error) {
	text, err := writeEach(rows, func(row []any) (string, error) {
		column := -1
		cells, err := writeEach(row, func(value any) (string, error) {
			column++
			return write(column, value)
		})
		return "(" + cells + ")", err
	})
	return "(VALUES " + text + ") AS listed", err
}

// writeTyped writes a value from a result so that a cast in DuckDB restores it.
func (r Renderer) writeTyped(value any, kind sqltext.Type) (string, error) {
	list, isList := value.([]any)
	object, isObject := value.(*dag.Object)
	switch {
	case value == nil:
		return "NULL", nil
	case kind.Name == "JSON":
		return r.writeString(string(dag.AppendJSON(nil, value)))
	case kind.Name == sqltext.List && isList:
		items, err := writeEach(list, func(item any) (string, error) { return r.writeTyped(item, kind.Members[0].Type) })
		return "[" + items + "]", err
	case kind.Name == sqltext.Map && isObject:
		return r.writeMap(object, kind.Members[0].Type, kind.Members[1].Type)
	case kind.Name == sqltext.Struct && isObject:
		return r.writeFields("struct_pack", object, kind)
	case kind.Name == sqltext.Union && isObject:
		text, err := r.writeFields("union_value", object, kind)
		return Cast(text, kind.String()), err
	}
	return r.writeString(PlainText(value))
}

func (r Renderer) writeFields(function string, object *dag.Object, kind sqltext.Type) (string, error) {
	present := slices.DeleteFunc(slices.Clone(kind.Members), func(member sqltext.Member) bool {
		_, found := object.Get(member.Name)
		return !found
	})
	fields, err := writeEach(present, func(member sqltext.Member) (string, error) {
		value, _ := object.Get(member.Name)
		text, err := r.writeTyped(value, member.Type)
		return sqltext.QuoteName(member.Name) + " := " + text, err
	})
	return function + "(" + fields + ")", err
}

func (r Renderer) writeMap(object *dag.Object, keyType, valueType sqltext.Type) (string, error) {
	entries, err := writeEach(object.Keys(), func(text string) (string, error) {
		var key any = text
		if len(keyType.Members) > 0 || keyType.Name == "JSON" {
			var err error
			if key, err = dag.ParseJSON([]byte(text)); err != nil {
				return "", err
			}
		}
		value, _ := object.Get(text)
		keyText, keyErr := r.writeTyped(key, keyType)
		valueText, err := r.writeTyped(value, valueType)
		return keyText + ": " + valueText, errors.Join(keyErr, err)
	})
	return "MAP {" + entries + "}", err
}
