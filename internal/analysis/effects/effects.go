// Package effects answers questions about what a task reads, writes and opens,
// from what its operator declares and what its SQL says. It knows no operator by name.
package effects

import (
	"cmp"
	"slices"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/db/sqlparse"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/operator"
)

// Effects are an operator's declaration, with default connections filled in.
type Effects struct{ operator.Effects }

// Of asks an operator for its effects. It has none unless it is a Declarer.
func Of(op operator.Operator, task *operator.Task) Effects {
	declarer, declares := op.(operator.Declarer)
	if !declares {
		return Effects{}
	}
	e := Effects{declarer.Effects(task)}
	if e.Result.Table.Name != "" {
		e.Result.Table.ConnID = connOrDefault(e.Result.Table.ConnID)
	}
	return e
}

// Try is Of outside an attempt, where a panic must not end the process. The
// operator then has no effects, and the panic fails its task when that runs.
func Try(op operator.Operator, task *operator.Task) Effects {
	defer func() { _ = recover() }()
	return Of(op, task)
}

func connOrDefault(connID string) string { return cmp.Or(connID, db.DefaultConnID) }

// SQL lists the task's queries and its script.
func (e Effects) SQL() []database.SQL {
	if e.Script.String() == "" {
		return e.Queries
	}
	return append(slices.Clip(e.Queries), e.Script)
}

// Requests lists the databases that the task opens. Its SQL runs on the first.
func (e Effects) Requests() (requests []db.Request) {
	for _, d := range e.Databases {
		requests = append(requests, db.Request{ConnID: connOrDefault(d.ConnID), HookParams: d.HookParams, Connection: d.Connection})
	}
	if len(requests) > 0 {
		return requests
	}
	for _, write := range e.Writes {
		if write.Table.Name != "" {
			requests = append(requests, db.Request{ConnID: connOrDefault(write.Table.ConnID)})
		}
	}
	if len(requests) == 0 && len(e.SQL()) > 0 {
		return []db.Request{{ConnID: db.DefaultConnID}}
	}
	return requests
}

// RequestFor gives the database that has a table, with the task's hook_params.
func (e Effects) RequestFor(table dag.Table) db.Request {
	connID := connOrDefault(table.ConnID)
	for _, request := range e.Requests() {
		if request.ConnID == connID {
			return request
		}
	}
	return db.Request{ConnID: connID}
}

// OutputTable is the lasting table that the task returns, or else the first that it declares a write to.
func (e Effects) OutputTable() (_ Write, found bool) {
	tables := slices.DeleteFunc(e.DeclaredWrites(), func(w Write) bool { return w.Table.Name == "" })
	if len(tables) == 0 {
		return Write{}, false
	}
	return tables[max(slices.IndexFunc(tables, func(w Write) bool { return w.Resource == e.Result }), 0)], true
}

// A Write is a change to a lasting table or file.
type Write struct {
	operator.Write
	// Target is the same for all spellings of the resource.
	Target Target
	// Statement is the SQL that makes the write. It is empty for a declared one.
	Statement string

	// later has the script's statements from this one on, and ref is what this one writes.
	later sqlparse.Script
	ref   sqlparse.Ref
}

// IsReadBack reports whether a later statement of the script reads what was written.
func (w Write) IsReadBack() bool { return w.later != nil && w.later.ReadsBack(0, w.ref) }

// IsAsset reports whether the write changes an asset. Files that SQL writes are not assets.
func (w Write) IsAsset() bool {
	if w.Mode == operator.Drop || w.Mode == operator.Alter {
		return false
	}
	return w.Statement == "" || w.Table.Name != "" && !db.IsTemporaryName(w.Table.Name)
}

// DeclaredWrites lists the writes that the operator makes itself.
func (e Effects) DeclaredWrites() (writes []Write) {
	for _, write := range e.Writes {
		if write.Table.Name != "" && !write.Table.Temporary {
			write.Table.ConnID = connOrDefault(write.Table.ConnID)
		} else if write.Path.URL == "" {
			continue
		}
		writes = append(writes, Write{Write: write, Target: e.targetOf(write.Resource)})
	}
	return writes
}

var modes = map[sqlparse.Kind]operator.WriteMode{
	sqlparse.Create: operator.Replace, sqlparse.Export: operator.Replace, sqlparse.Append: operator.Append, sqlparse.Update: operator.Update,
	sqlparse.Delete: operator.Delete, sqlparse.Empty: operator.Truncate, sqlparse.Drop: operator.Drop, sqlparse.Alter: operator.Alter,
}

// AllWrites lists the declared writes, and then the script's in order.
func (e Effects) AllWrites() []Write {
	writes, script := e.DeclaredWrites(), sqlparse.Parse(sqltext.DuckDB, e.Script.String())
	for i, statement := range script {
		for _, write := range statement.Writes {
			if resource, known := e.resourceOf(write.Ref); known {
				writes = append(writes, Write{
					Write: operator.Write{Resource: resource, Mode: modes[write.Kind]}, Target: e.targetOf(resource),
					Statement: statement.Text, later: script[i:], ref: write.Ref,
				})
			}
		}
	}
	return writes
}

// AllReads lists the declared reads, and then those of the SQL. It asks DuckDB's
// parser, which is too slow for every attempt.
func (e Effects) AllReads() (reads []operator.Resource) {
	for _, read := range e.Reads {
		if read.Table.Name != "" {
			read.Table.ConnID = connOrDefault(read.Table.ConnID)
		} else if read.Path.URL == "" {
			continue
		}
		reads = append(reads, read)
	}
	for _, sql := range e.SQL() {
		for _, ref := range sqlparse.Parse(sqltext.DuckDB, sql.String()).Reads() {
			if resource, known := e.resourceOf(ref); known {
				reads = append(reads, resource)
			}
		}
	}
	return reads
}

// resourceOf gives what a name in the task's SQL means to other tasks, if that is known.
func (e Effects) resourceOf(ref sqlparse.Ref) (_ operator.Resource, known bool) {
	if ref.IsFile() {
		return operator.File(dag.Path{URL: ref.Name}), ref.IsAsset()
	}
	return operator.Table(e.Requests()[0].ConnID, ref.Name), ref.IsAsset() && !HasPlaceholder(ref.Name)
}

// Assets lists the URIs of what a task has changed, given its result.
func (e Effects) Assets(result any) (uris []string) {
	returned, _ := result.(dag.Table)
	// The paths that a task returns are more exact than the one that it declared.
	returnsFiles := e.Incomplete
	for _, write := range e.AllWrites() {
		switch {
		case !write.IsAsset():
		case write.Table.Name == "" && e.Result.Path.URL != "":
			returnsFiles = true
		case write.Table.Name == "":
			uris = append(uris, model.CanonicalAsset(write.Target.Path))
		case returned.File == "" || returned.Name != write.Table.Name: // A table in memory does not last.
			uris = append(uris, model.TableAsset(write.Table))
		}
	}
	if e.WritesResult {
		for _, table := range model.Leaves[dag.Table](result) {
			if table.File == "" && !table.Temporary {
				uris = append(uris, model.TableAsset(table))
			}
		}
	}
	slices.Sort(uris)
	if returnsFiles {
		for _, path := range model.Leaves[dag.Path](result) {
			uris = append(uris, model.CanonicalAsset(path.URL))
		}
	}
	return slices.Compact(uris)
}
