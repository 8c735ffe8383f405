package compile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/frontend/dbt/manifest"
	"github.com/pintail-data/pintail/internal/template/jinja"
)

func (x *Context) query(format string, args ...any) (*dag.Rows, error) {
	if x.Volatile = true; x.Query == nil {
		return nil, ErrNoDatabase
	}
	return x.Query(fmt.Sprintf(format, args...))
}

// inCatalog is the condition for a relation's rows in one of DuckDB's lists.
func inCatalog(r Relation, nameColumn string) string {
	condition := "database_name in (current_database(), 'temp')"
	if r.Parts[0] != "" {
		condition = "lower(database_name) = lower(" + sqltext.Quote(r.Parts[0]) + ")"
	}
	for i, column := range []string{"schema_name", nameColumn} {
		if part := r.Parts[i+1]; part != "" {
			condition += fmt.Sprintf(" and lower(%s) = lower(%s)", column, sqltext.Quote(part))
		}
	}
	return condition
}

// Relations lists the tables and views that have the parts which r has.
func (x *Context) Relations(r Relation) (found []Relation, err error) {
	rows, err := x.query(`select database_name, schema_name, table_name, 'table' from duckdb_tables() where %s
		union all select database_name, schema_name, view_name, 'view' from duckdb_views where %s`, inCatalog(r, "table_name"), inCatalog(r, "view_name"))
	if err != nil {
		return nil, err
	}
	for _, row := range rows.Values {
		found = append(found, x.relation(fmt.Sprint(row[0]), fmt.Sprint(row[1]), fmt.Sprint(row[2]), fmt.Sprint(row[3])))
	}
	return found, nil
}

// Columns lists a relation's columns. One that does not exist has none.
func (x *Context) Columns(r Relation) ([]dag.Column, error) {
	if r.text == "" {
		if found, err := x.Relations(r); len(found) == 0 {
			return nil, err
		}
	} else if r.Type == "cte" {
		return nil, nil
	}
	return x.Describe("from " + r.render())
}

// Describe lists a query's columns.
func (x *Context) Describe(query string) (columns []dag.Column, err error) {
	rows, err := x.query("describe (%s\n)", query)
	if err != nil {
		return nil, err
	}
	for _, row := range rows.Values {
		columns = append(columns, dag.Column{Name: fmt.Sprint(row[0]), Type: fmt.Sprint(row[1])})
	}
	return columns, nil
}

func relationArg(c *jinja.Call, i int) Relation {
	r, ok := c.Arg(i).(Relation)
	if !ok {
		jinja.Failf("expected a relation, such as ref gives, not %s", jinja.TypeName(c.Arg(i)))
	}
	return r
}

func (x *Context) adapter() any {
	return &jinja.Module{Name: "adapter", Lookup: func(name string) (any, bool) {
		if method := x.offlineMethod(name); method != nil {
			return method, true
		}
		method, whileParsing := x.onlineMethod(name)
		if method.Run != nil && x.Parsing {
			return jinja.Func{Params: "* **", Run: func(*jinja.Call) any { return whileParsing }}, true
		}
		return method, method.Run != nil
	}}
}

func (x *Context) offlineMethod(name string) any {
	switch name {
	case "dispatch":
		return jinja.Func{Params: "macro_name macro_namespace?", Run: func(c *jinja.Call) any {
			found := x.dispatch(c.Text(0), c.TextOr(1, ""))
			if found == nil {
				jinja.Failf("there is no macro duckdb__%s or default__%[1]s to dispatch to", c.Text(0))
			}
			return found
		}}
	case "type":
		return constant("duckdb")
	case "quote":
		return jinja.Func{Params: "identifier", Run: func(c *jinja.Call) any { return `"` + c.Str(c.Arg(0)) + `"` }}
	case "quote_as_configured":
		return jinja.Func{Params: "identifier quote_key", Run: func(c *jinja.Call) any { return sqltext.QuoteName(c.Text(0)) }}
	case "commit": // A node's write is one transaction, and other statements commit by themselves.
		return constant("")
	case "external_root":
		return constant(x.Manifest.Target.ExternalRoot)
	case "is_motherduck":
		return constant(strings.HasPrefix(x.Manifest.Target.Path, "md:"))
	case "Relation", "Column":
		class, _ := x.api().(*jinja.Module).Attr(name)
		return class
	}
	return nil
}

// onlineMethod gives a method that uses the database, and its result while the project is read.
func (x *Context) onlineMethod(name string) (method jinja.Func, whileParsing any) {
	switch name {
	case "get_relation":
		return jinja.Func{Params: "database schema identifier", Run: x.getRelation}, nil
	case "list_relations", "list_relations_without_caching":
		return jinja.Func{Params: "database schema?", Run: func(c *jinja.Call) any {
			within, isRelation := c.Arg(0).(Relation)
			if !isRelation {
				within.Parts = [3]string{manifest.Text(c.Arg(0)), manifest.Text(c.Arg(1))}
			}
			return manifest.List(jinja.Must(x.Relations(within.with(manifest.NewDict("identifier", nil), ""))))
		}}, &jinja.List{}
	case "get_columns_in_relation":
		return jinja.Func{Params: "relation", Run: func(c *jinja.Call) any { return columnList(jinja.Must(x.Columns(relationArg(c, 0)))) }}, &jinja.List{}
	case "get_column_schema_from_query":
		return jinja.Func{Params: "sql", Run: func(c *jinja.Call) any { return columnList(jinja.Must(x.Describe(c.Text(0)))) }}, &jinja.List{}
	case "get_missing_columns":
		return jinja.Func{Params: "from_relation to_relation", Run: func(c *jinja.Call) any {
			return columnList(Lacking(jinja.Must(x.Columns(relationArg(c, 0))), jinja.Must(x.Columns(relationArg(c, 1)))))
		}}, &jinja.List{}
	case "list_schemas":
		return jinja.Func{Params: "database", Run: func(c *jinja.Call) any { return manifest.List(x.schemas(c)) }}, &jinja.List{}
	case "check_schema_exists":
		return jinja.Func{Params: "database schema", Run: func(c *jinja.Call) any { return slices.Contains(x.schemas(c), c.Text(1)) }}, false
	case "execute", "add_query":
		return jinja.Func{Params: "sql * **", Run: func(c *jinja.Call) any {
			return jinja.Tuple{response(), newTable(x, jinja.Must(x.query("%s", c.Text(0))))}
		}}, jinja.Tuple{nil, nil}
	case "create_schema", "drop_schema", "drop_relation", "truncate_relation", "rename_relation":
		return jinja.Func{Params: "relation? to_relation? from_relation?", Run: func(c *jinja.Call) any {
			jinja.Must(x.query("%s", x.change(name, c)))
			return ""
		}}, ""
	}
	return method, nil
}

// change gives the statement for one of the adapter's changes to the catalog.
func (x *Context) change(name string, c *jinja.Call) string {
	subject := 0
	if c.Has(2) {
		subject = 2
	}
	r := relationArg(c, subject)
	schema, kind := r.with(manifest.NewDict("identifier", nil), ""), cmp.Or(r.Type, "table")
	switch name {
	case "create_schema":
		return "create schema if not exists " + schema.render()
	case "drop_schema":
		return "drop schema if exists " + schema.render() + " cascade"
	case "truncate_relation":
		return "delete from " + r.render()
	case "rename_relation":
		return fmt.Sprintf("alter %s %s rename to %s", kind, r.render(), sqltext.QuoteName(relationArg(c, 1).Parts[2]))
	}
	return fmt.Sprintf("drop %s if exists %s cascade", kind, r.render())
}

func (x *Context) getRelation(c *jinja.Call) any {
	wanted := Relation{Parts: [3]string{manifest.Text(c.Arg(0)), manifest.Text(c.Arg(1)), manifest.Text(c.Arg(2))}}
	if found := jinja.Must(x.Relations(wanted)); len(found) > 0 && wanted.Parts[2] != "" {
		return found[0]
	}
	return nil
}

func (x *Context) schemas(c *jinja.Call) (names []string) {
	within := Relation{Parts: [3]string{strings.Trim(manifest.Text(c.Arg(0)), `"`)}}
	for _, row := range jinja.Must(x.query("select schema_name from duckdb_schemas() where %s", inCatalog(within, ""))).Values {
		names = append(names, fmt.Sprint(row[0]))
	}
	return names
}

// Lacking lists the columns that others has no namesake of.
func Lacking(columns, others []dag.Column) []dag.Column {
	return slices.DeleteFunc(slices.Clone(columns), func(column dag.Column) bool {
		return slices.ContainsFunc(others, func(other dag.Column) bool { return strings.EqualFold(other.Name, column.Name) })
	})
}

func response() any { return manifest.NewDict("_message", "OK", "code", nil, "rows_affected", nil) }

func (x *Context) runQuery(c *jinja.Call) any {
	if x.Parsing {
		return nil
	}
	return newTable(x, jinja.Must(x.query("%s", c.Str(c.Arg(0)))))
}

func (x *Context) statement(c *jinja.Call) any {
	if x.Parsing {
		return ""
	}
	result := newTable(x, jinja.Must(x.query("%s", c.Str(c.Invoke(c.Arg(4), nil, nil)))))
	data := &jinja.List{}
	for _, row := range result.rows.items {
		data.Items = append(data.Items, jinja.Tuple(row.(*series).items))
	}
	if x.results == nil {
		x.results = map[string]any{}
	}
	x.results[c.TextOr(0, "")] = manifest.NewDict("response", response(), "data", data, "table", result)
	return ""
}
