// Package readgate decides whether a reader may run a query on DuckDB.
//
// A reader may read one database's tables and views, and nothing else. Binding a
// query already opens the files that it names, so the gate works on the syntax
// tree alone, and refuses every kind of node and every function that it does not know.
package readgate

import (
	"context"
	_ "embed" // For the list of functions.
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db/sqlparse"
)

// The kinds of refusal.
var (
	ErrNotAllowed = errors.New("permission denied")
	ErrNotAQuery  = errors.New("a reader's session is read-only, and runs only queries")
	ErrNoTable    = errors.New("does not exist")
)

// functionList has DuckDB's functions that compute from their arguments alone.
// It lacks those that recurse over JSON, as a deep value would crash the process.
//
//go:embed functions.txt
var functionList string

var (
	functions      = setOf(functionList)
	tableFunctions = setOf("range generate_series unnest json_each json_tree")
	expressions    = setOf(`BETWEEN CASE CAST COLLATE COLUMN_REF COMPARISON CONJUNCTION CONSTANT FUNCTION LAMBDA
		OPERATOR PARAMETER POSITIONAL_REFERENCE STAR SUBQUERY WINDOW`)
	nodes = setOf(`SELECT_NODE SET_OPERATION_NODE RECURSIVE_CTE_NODE CTE_NODE
		BASE_TABLE TABLE_FUNCTION SHOW_REF EMPTY EXPRESSION_LIST JOIN PIVOT SUBQUERY
		DISTINCT_MODIFIER LIMIT_MODIFIER LIMIT_PERCENT_MODIFIER ORDER_MODIFIER ORDER_DEFAULT ASCENDING DESCENDING`)
)

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// A Query has passed the checks that need no database.
type Query struct {
	// Tables have still to be found in the database, by Verify.
	Tables []sqltext.Name
	// Provided are the caller's own views and functions that it uses.
	Provided []string
	// Constant says that it reads nothing and names no type, so any database gives the same answer.
	Constant bool
	// Literal says that it also calls nothing and takes nothing, so the answer never changes.
	Literal bool
}

// Check refuses anything but one query of allowed parts. If provides is not nil, it
// tells the names of temporary views and macros that the caller will make, and vouches for.
func Check(text string, provides func(name string, isFunction bool) bool) (*Query, error) {
	var tree struct {
		Error      bool
		Kind       string `json:"error_type"`
		Message    string `json:"error_message"`
		Statements []any
	}
	switch err := json.Unmarshal(sqlparse.SyntaxJSON(text), &tree); {
	case err != nil || strings.Contains(text, sqltext.Hole):
		return nil, fmt.Errorf("%w: the query cannot be checked", ErrNotAllowed)
	case tree.Error && tree.Kind == "parser":
		return nil, fmt.Errorf("%s: %s", "Parser Error", tree.Message)
	case tree.Error && sqltext.Significant(text).Has("PIVOT"):
		return nil, fmt.Errorf("%w; a PIVOT must list its values with IN", ErrNotAQuery)
	case tree.Error || len(tree.Statements) != 1:
		return nil, fmt.Errorf("%w, one at a time", ErrNotAQuery)
	}
	if provides == nil {
		provides = func(string, bool) bool { return false }
	}
	c := &checker{Query: Query{Constant: true, Literal: true}, provides: provides, withNames: map[string]bool{}}
	if err := c.walk(tree.Statements, functions); err != nil {
		return nil, err
	}
	c.Tables = slices.DeleteFunc(c.Tables, c.isWithName)
	c.Literal = c.Literal && c.Constant
	return &c.Query, nil
}

type checker struct {
	Query
	provides  func(string, bool) bool
	withNames map[string]bool
}

// walk checks a part of the tree. If that part is a call, it must be of a function in callable.
func (c *checker) walk(part any, callable map[string]bool) error {
	switch part := part.(type) {
	case []any:
		for _, item := range part {
			if err := c.walk(item, functions); err != nil {
				return err
			}
		}
	case map[string]any:
		if err := c.check(part, callable); err != nil {
			return err
		}
		for key, child := range part {
			allowed := functions
			if key == "function" && part["type"] == "TABLE_FUNCTION" {
				allowed = tableFunctions
			}
			if err := c.walk(child, allowed); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *checker) check(node map[string]any, callable map[string]bool) error {
	text := func(key string) string { value, _ := node[key].(string); return value }
	if with, ok := node["cte_map"].(map[string]any); ok {
		c.noteWithNames(with)
	}
	if class := text("class"); class != "" && class != "CONSTANT" && class != "STAR" || node["sample"] != nil {
		c.Literal = false
	}
	switch class, kind := text("class"), text("type"); {
	case text("id") == "VARIANT", kind == "UNBOUND_TYPE_INFO" && fold(text("name")) == "variant":
		return fmt.Errorf("%w: a reader cannot cast to VARIANT", ErrNotAllowed)
	case kind == "UNBOUND_TYPE_INFO" && !slices.Contains([]string{"", "main"}, fold(text("schema"))),
		kind == "UNBOUND_TYPE_INFO" && text("catalog") != "":
		// It may be another database's ENUM, whose values a cast would tell.
		return fmt.Errorf("%w: a reader can name only the types on the search path, and with no schema", ErrNotAllowed)
	case class == "FUNCTION" || class == "WINDOW":
		return c.checkCall(strings.ToLower(text("function_name")), text("catalog")+text("schema"), callable)
	case class != "" && !expressions[class], class == "" && kind != "" && !nodes[kind] && !strings.HasSuffix(kind, "_TYPE_INFO"):
		return fmt.Errorf("%w: a reader cannot use %s", ErrNotAllowed, kind)
	case kind == "SHOW_REF" && (node["query"] == nil || text("table_name") != ""):
		return fmt.Errorf("%w: a reader cannot use this form of SHOW or DESCRIBE", ErrNotAllowed)
	case kind == "BASE_TABLE":
		c.noteTable(text("catalog_name"), text("schema_name"), text("table_name"))
	case class == "CAST" || class == "COLUMN_REF" || kind == "TABLE_FUNCTION" || kind == "PIVOT":
		c.Constant = false
	}
	return nil
}

func (c *checker) checkCall(name, qualifier string, callable map[string]bool) error {
	switch {
	case qualifier == "" && c.provides(name, true):
		c.Provided, c.Constant = append(c.Provided, name), false
	case !callable[name]:
		return fmt.Errorf("%w: %s is not among the functions that a reader may call", ErrNotAllowed, name)
	}
	return nil
}

func (c *checker) noteTable(catalog, schema, table string) {
	c.Constant = false
	switch {
	case catalog != "":
		c.Tables = append(c.Tables, sqltext.Name{catalog, schema, table})
	case schema != "":
		c.Tables = append(c.Tables, sqltext.Name{schema, table})
	case c.provides(fold(table), false):
		c.Provided = append(c.Provided, fold(table))
	default:
		c.Tables = append(c.Tables, sqltext.Name{table})
	}
}

func (c *checker) noteWithNames(with map[string]any) {
	entries, _ := with["map"].([]any)
	for _, entry := range entries {
		fields, _ := entry.(map[string]any)
		name, _ := fields["key"].(string)
		c.withNames[fold(name)] = true
	}
}

// isWithName tells a name that WITH defines. Scopes are not followed, so it must be
// harmless outside its own: it can be neither a file nor one of the system's tables.
func (c *checker) isWithName(table sqltext.Name) bool {
	name := fold(table[0])
	isReserved := func(prefix string) bool { return strings.HasPrefix(name, prefix) }
	return len(table) == 1 && c.withNames[name] && !strings.ContainsAny(name, `./\:`) &&
		!slices.ContainsFunc([]string{"duckdb_", "pg_", "pragma_", "sqlite_", "_pintail"}, isReserved)
}

// fold lowers only ASCII, as DuckDB does. A name that it would not find is taken for a file.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, name)
}

// A Runner runs statements on a connection to DuckDB.
type Runner interface {
	Run(ctx context.Context, statement string, args []any, sink database.RowSink) error
}

// Readable is a condition on the rows of duckdb_tables() and its like, given the
// column with their names. It holds for what a reader may see.
func Readable(column string) string {
	return "database_name = system.main.current_database() AND NOT starts_with(lower(schema_name), '_pintail') " +
		"AND NOT starts_with(lower(" + column + "), '_pintail')"
}

var readableTables = `SELECT database_name, schema_name, name, in_search_path(database_name, schema_name) FROM (
	SELECT database_name, schema_name, table_name AS name FROM duckdb_tables()
	UNION ALL SELECT database_name, schema_name, view_name FROM duckdb_views() WHERE NOT internal) WHERE ` + Readable("name")

// A Catalog is the names by which a reader may call tables. It holds for one transaction.
type Catalog struct{ names map[string]bool }

// Verify fails unless each of a query's tables is one of the database's own, as DuckDB
// takes any other name for a file. The query must then run in the same transaction.
func (c *Catalog) Verify(ctx context.Context, conn Runner, query *Query) error {
	if len(query.Tables) > 0 && c.names == nil {
		found := nameSet{}
		if err := conn.Run(ctx, readableTables, nil, found); err != nil {
			return err
		}
		c.names = found
	}
	for _, table := range query.Tables {
		if !c.names[fold(table.String())] {
			return fmt.Errorf("table %q %w among those that a reader may read", strings.Join(table, "."), ErrNoTable)
		}
	}
	return nil
}

type nameSet map[string]bool

func (nameSet) Columns([]dag.Column) error { return nil }

func (s nameSet) Row(values []any) error {
	catalog, schema, table := fmt.Sprint(values[0]), fmt.Sprint(values[1]), fmt.Sprint(values[2])
	names := []sqltext.Name{{catalog, schema, table}, {schema, table}}
	if values[3] == true {
		names = append(names, sqltext.Name{table}, sqltext.Name{catalog, table})
	}
	for _, name := range names {
		s[fold(name.String())] = true
	}
	return nil
}
