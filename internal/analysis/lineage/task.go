package lineage

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/template/render"
	"github.com/pintail-data/pintail/storage"
)

var (
	markup = regexp.MustCompile(`(?s)\{\{.*?\}\}|\{%.*?%\}|\{#.*?#\}`)
	// timeNames have the same value in any DAG's run for the same date.
	timeNames = []string{"ds", "ds_nodash", "ts", "ts_nodash", "logical_date", "data_interval_start", "data_interval_end", "macros"}
)

// A name is an asset's URI. If only a run can tell the URI, it starts with unnamed.
type name string

const unnamed = sqltext.Hole

func (n name) isURI() bool { return !strings.HasPrefix(string(n), unnamed) }

// A task reads the keys that the built-in operators share.
type task struct {
	*model.Task
	Use
}

func (t task) arg(key string) any {
	for _, arg := range t.Args {
		if arg.Key == key {
			return arg.Value
		}
	}
	return nil
}

func templates(value any) []model.Template { return model.Leaves[model.Template](value) }

func (t task) text(key string) string {
	written, _ := t.arg(key).(model.Template)
	return strings.TrimSpace(written.Source)
}

// unknown names something that no other task can be known to name as well.
func (t task) unknown() name { return name(unnamed + t.DagID + unnamed + t.ID) }

// table names a table on the task's connection.
func (t task) table(table string) name {
	connID := cmp.Or(t.text("conn_id"), db.DefaultConnID)
	if markup.MatchString(connID + table) {
		return t.unknown()
	}
	return name(model.TableAsset(dag.Table{ConnID: connID, Name: table}))
}

// path names a file, a folder or a glob. Templates that use only the run's date
// give the same name if they are spelt alike.
func (t task) path(text string) name {
	uses, err := render.Inspect(model.Template{Source: text})
	if err != nil || strings.Contains(text, sqltext.Hole) || len(uses.Params)+len(uses.Refs) > 0 ||
		slices.ContainsFunc(uses.Names, func(use render.Use) bool { return !slices.Contains(timeNames, use.Name) }) {
		return t.unknown()
	}
	path, err := storage.Abs(dag.Path{URL: text})
	if err != nil {
		return t.unknown()
	} else if markup.MatchString(text) {
		return name(unnamed + strings.ReplaceAll(model.CanonicalAsset(path.URL), " ", ""))
	}
	return name(model.CanonicalAsset(path.URL))
}

// output names the table or the path that is the task's result, if it has one.
func (t task) output() name {
	if table := t.text("output_table"); table != "" {
		return t.table(table)
	} else if to := t.text("to"); to != "" && slices.Contains([]string{"export", "http", "copy", "move"}, t.Operator) {
		return t.path(to)
	}
	return ""
}

func (t task) outlets() (names []name) {
	for _, uri := range t.Outlets {
		names = append(names, name(model.CanonicalAsset(uri)))
	}
	return names
}

// inputs gives the task's SQL, its paths, and any other templates that bring it data.
func (t task) inputs() (sql, paths, others []model.Template) {
	main := t.arg(t.Operator)
	switch t.Operator {
	case "sql", "transform", "check", "export":
		sql = templates(main)
	case "load", "copy", "move":
		paths = templates(main)
	case "python":
		others = templates(t.arg("args"))
	case "wait":
		if condition, isObject := main.(*dag.Object); isObject {
			query, _ := condition.Get("sql")
			path, _ := condition.Get("path")
			sql, paths = templates(query), templates(path)
		}
	}
	return sql, paths, others
}

// touches lists what the task reads, and what its SQL writes. outputs has those of the DAG's tasks.
func (t task) touches(outputs map[string]name) (read, written []name) {
	sql, paths, others := t.inputs()
	for _, script := range sql {
		found := scanSQL(markup.ReplaceAllString(script.Source, sqltext.Hole))
		for _, table := range found.read {
			read = append(read, t.table(table))
		}
		for _, table := range found.written {
			written = append(written, t.table(table))
		}
		for _, file := range found.files {
			read = append(read, t.path(file))
		}
	}
	for _, path := range paths {
		read = append(read, t.path(strings.TrimSpace(path.Source)))
	}
	exists := func(id string) bool { _, found := outputs[id]; return found }
	for _, template := range slices.Concat(sql, paths, others) {
		uses, _ := render.Inspect(template) // The loader has refused any that do not parse.
		for _, ref := range uses.Refs {
			id, _ := model.ResolveName(t.ID, ref.Name, exists)
			read = append(read, outputs[id])
		}
	}
	isUnknown := func(n name) bool { return n == "" || n == t.unknown() }
	return slices.DeleteFunc(read, isUnknown), slices.DeleteFunc(written, isUnknown)
}
