package effects

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/project/registry"
	"github.com/pintail-data/pintail/operator"
	"github.com/pintail-data/pintail/storage"
)

// A Target identifies a table or a file, and can be compared.
type Target struct {
	// Database is set if hook_params override the connection's. Table is in lower case.
	ConnID, Database, Table string
	// Path is absolute.
	Path string
}

// String describes the target for a message.
func (t Target) String() string {
	switch {
	case t.Table == "":
		return "file " + t.Path
	case t.Database == "":
		return fmt.Sprintf("table %s on %s", t.Table, t.ConnID)
	}
	return fmt.Sprintf("table %s on %s in %s", t.Table, t.ConnID, t.Database)
}

func (e Effects) targetOf(resource operator.Resource) Target {
	table := resource.Table.Name
	if table == "" {
		if path, err := storage.Abs(resource.Path); err == nil {
			return Target{Path: path.URL}
		}
		return Target{Path: resource.Path.URL}
	}
	if name, err := sqltext.ParseName(table); err == nil {
		table = strings.Join(name, ".")
	}
	request := e.RequestFor(resource.Table)
	override, _ := request.HookParams.Get("database")
	location, _ := override.(string)
	location, _, _ = strings.Cut(location, "?") // What follows may hold a token.
	return Target{ConnID: request.ConnID, Database: location, Table: strings.TrimPrefix(strings.ToLower(table), "main.")}
}

// Clashes reports whether a task, in one run, would replace or remove data that
// another run may be about to read. other gives its effects in that other run.
func (e Effects) Clashes(other func() Effects, hasDownstream bool) bool {
	mine := slices.DeleteFunc(e.AllWrites(), func(w Write) bool {
		switch w.Mode {
		case operator.Replace:
			return !hasDownstream && !w.IsReadBack()
		case operator.Delete, operator.Truncate, operator.Drop:
			return w.Table.Name == ""
		default:
			return true
		}
	})
	return len(mine) > 0 && slices.ContainsFunc(other().AllWrites(), func(theirs Write) bool {
		if theirs.Statement == "" && HasPlaceholder(theirs.Target.String()) {
			return false
		}
		return slices.ContainsFunc(mine, func(w Write) bool {
			// A condition that differs between runs leaves each its own rows.
			return w.Mode == theirs.Mode && w.Target == theirs.Target && (w.Mode != operator.Delete || w.Statement == theirs.Statement)
		})
	})
}

// Appends maps the ids of tasks to the tables that they add rows to. It leaves
// out tables from which any of the tasks also removes rows, to make room for them.
func Appends(operators *registry.Registry, tasks []*model.Task) map[string][]string {
	writes, renewed := make([][]Write, len(tasks)), map[Target]bool{}
	for i, task := range tasks {
		writes[i] = AsWritten(operators, task).AllWrites()
		for _, w := range writes[i] {
			if w.Mode != operator.Append && w.Mode != operator.Update && w.Mode != operator.Alter {
				renewed[w.Target] = true
			}
		}
	}
	appends := map[string][]string{}
	for i, task := range tasks {
		for _, w := range writes[i] {
			name := Source(w.Table.Name)
			if w.Mode == operator.Append && name != "" && !renewed[w.Target] && !slices.Contains(appends[task.ID], name) {
				appends[task.ID] = append(appends[task.ID], name)
			}
		}
	}
	return appends
}
