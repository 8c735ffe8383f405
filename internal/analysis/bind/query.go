package bind

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
	"github.com/pintail-data/pintail/internal/db/sqlparse"
	"github.com/pintail-data/pintail/internal/template/render"
)

// A query is one that is being bound.
type query struct {
	database *scratch
	text     string
	args     []any
	// isStored says that the text is a view's, and not the task's.
	isStored bool
	// isChange says that it is a statement that changes rows, and gives none.
	isChange bool
	// brought has the tables that ref brings from other databases, by their names here.
	brought map[string]tableKey

	inputs []input
	// routines are the definitions that it needs, in the order to make them.
	routines []*routine
	// result gathers the inputs' doubts.
	result table
	// isBlind says that an input is wholly unknown, so that there is nothing to try.
	isBlind bool
}

// An input is a table that a query reads.
type input struct {
	name sqltext.Name
	*table
}

// compile writes SQL as its database would get it.
func (s *step) compile(ctx context.Context, script sqlbuild.Script) (statements []sqlbuild.Statement, like query, err error) {
	like = query{database: s.dag.binder.database(ctx, s.Requests()[0]), brought: map[string]tableKey{}}
	renderer := sqlbuild.Offline(sqlbuild.DuckDBValues{})
	renderer.Name = func(named dag.Table) (sqltext.Name, error) {
		name, err := sqltext.ParseName(named.Name)
		if err != nil || named.ConnID == "" {
			return name, err
		}
		if key := s.keyOfRef(ctx, named); key.database != like.database {
			name = sqltext.Name{fmt.Sprint("_pintail_from_", key.database.number), key.name}
			like.brought[like.database.nameOf(name.String())] = key
		}
		return name, nil
	}
	statements, err = renderer.Compile(script)
	return statements, like, err
}

// keyOfRef is keyOf for a table in SQL. One that ref gives is where its maker put it, whatever this task's hook_params.
func (s *step) keyOfRef(ctx context.Context, named dag.Table) tableKey {
	if named.ConnID == "" {
		named.ConnID = s.Requests()[0].ConnID
		return s.keyOf(ctx, named)
	}
	return (&step{dag: s.dag}).keyOf(ctx, named)
}

// bindQuery gives the rows of one of the task's queries, and reports what is wrong with it.
func (s *step) bindQuery(ctx context.Context, sql sqlbuild.SQL, parameters any) *table {
	sql, err := sql.Query()
	var statements []sqlbuild.Statement
	var q query
	if err == nil {
		statements, q, err = s.compile(ctx, sqlbuild.Script{SQL: sql, Parameters: parameters})
	}
	if err != nil || len(statements) != 1 {
		return s.notBound(&table{}, fmt.Sprintf("the query of %s cannot be read", s.Task.ID))
	}
	q.text, q.args = statements[0].Text, statements[0].Args
	return s.bindText(ctx, &q)
}

func (s *step) notBound(t *table, reason string) *table {
	t.columns, t.doubt = nil, cmp.Or(t.doubt, reason)
	s.skip(t.doubt)
	return t
}

func (s *step) bindText(ctx context.Context, q *query) *table {
	t, err := s.try(ctx, q)
	if err == nil {
		s.skip(t.doubt)
		return t
	}
	if t.doubt != "" || s.Doubt != "" || s.onlyWatches() || !s.isCertain(ctx, q, err) {
		return s.notBound(t, fmt.Sprintf("DuckDB can tell only in a run whether %s is right: %s", s.Task.ID, firstLine(err)))
	}
	at, found := render.OriginOfError(s.dag.Source, s.Task, err)
	if !found {
		at = s.mainPosition()
	}
	s.fail(at, "%s", withoutScratchNames(err.Error()))
	t.doubt = fmt.Sprintf("the query of %s has a problem", s.Task.ID)
	return t
}

// withoutScratchNames drops a hint that names a table of Pintail's or of DuckDB's own.
func withoutScratchNames(message string) string {
	if first, hint, _ := strings.Cut(message, "\nDid you mean"); strings.Contains(hint, "pg_") || strings.Contains(hint, "_pintail") ||
		strings.Contains(hint, "sqlite_") || strings.Contains(hint, "duckdb_") || strings.Contains(hint, "information_schema") {
		return first
	}
	return message
}

// isCertain reports whether a run would meet an error too.
func (s *step) isCertain(ctx context.Context, q *query, err error) bool {
	message := firstLine(err)
	isOfCatalog := strings.HasPrefix(message, "Catalog Error")
	switch {
	case !isOfCatalog && !strings.HasPrefix(message, "Binder Error"), strings.Contains(err.Error(), " extension"):
		return false
	case strings.Contains(message, "Referenced column") || strings.Contains(message, "does not have a column named"):
		return true
	case q.database.isCustom, strings.HasPrefix(message, "Binder Error: Catalog"):
		return false
	case strings.Contains(message, "Table with name"):
		// One that a macro or query_table names was never looked for.
		return slices.ContainsFunc(q.inputs, func(read input) bool {
			return read.isMissing() && strings.Contains(strings.ToLower(message), strings.ToLower(read.name.Last()))
		})
	case isOfCatalog:
		return len(s.unseen) == 0 && q.database.stored(ctx).unreadable == "" && len(q.routines) == 0
	}
	return !q.result.isLoose
}

// try binds a query. With an error, or if it cannot be tried, the table has no columns.
func (s *step) try(ctx context.Context, q *query) (*table, error) {
	t, err := s.tryOnce(ctx, q)
	if err != nil && q.database.learnRoutines(ctx, s.dag) {
		return s.tryOnce(ctx, q)
	}
	return t, err
}

func (s *step) tryOnce(ctx context.Context, q *query) (*table, error) {
	q.inputs, q.routines, q.result = nil, nil, table{doubt: q.database.unusable}
	q.isBlind = q.database.unusable != ""
	s.gather(ctx, q, q.text)
	t := new(q.result)
	for _, read := range q.inputs {
		t.rows = append(t.rows, read.source()...)
	}
	if q.isBlind {
		return t, nil
	}
	if err := q.database.provide(ctx, q.inputs, q.routines); err != nil {
		t.doubt = cmp.Or(t.doubt, fmt.Sprintf("the inputs of %s cannot be imitated: %s", s.Task.ID, firstLine(err)))
		return t, nil
	}
	if q.isChange {
		return t, q.database.conn.Run(ctx, "EXPLAIN "+q.text, q.args, nil)
	}
	if q.pivotsOnData(ctx) {
		t.doubt = cmp.Or(t.doubt, fmt.Sprintf("the columns of the PIVOT in %s depend on the data; an IN list would fix them", s.Task.ID))
		return t, nil
	}
	columns, err := q.database.describe(ctx, q.text, q.args)
	if err != nil {
		return t, err
	}
	t.columns = columns
	if s.dag.binder.Trace {
		q.trace(ctx, t)
	}
	return t, nil
}

// gather finds what some SQL of a query reads, and the definitions that it needs.
func (s *step) gather(ctx context.Context, q *query, text string) {
	script := sqlparse.Parse(sqltext.DuckDB, text)
	reads := script.Reads()
	for _, statement := range script {
		for _, write := range statement.Writes {
			reads = append(reads, write.Ref)
		}
		for _, needed := range q.database.routinesIn(statement.Tokens) {
			if !needed.isGathering {
				needed.isGathering = true
				s.gather(ctx, q, needed.sql)
				needed.isGathering, q.routines, q.result.isLoose = false, append(q.routines, needed), true
			}
		}
		if len(statement.Opens) > 0 {
			q.isBlind, q.result.doubt = true, cmp.Or(q.result.doubt, s.Task.ID+" opens another database")
		}
	}
	for _, read := range reads {
		if read.IsFile() {
			doubt, canOpen := s.doubtAbout(dag.Path{URL: read.Name})
			q.isBlind, q.result.doubt = q.isBlind || !canOpen, cmp.Or(q.result.doubt, doubt)
			continue
		}
		name := q.database.nameOf(read.Table.String())
		key, isBrought := q.brought[name]
		if !isBrought {
			key = tableKey{q.database, name}
		}
		if !q.isStored && text == q.text {
			s.checkHasDependency(key, text, read.Table)
		}
		t := s.resolve(ctx, key)
		q.inputs = append(q.inputs, input{q.database.localName(read.Table), t})
		q.isBlind = q.isBlind || t.columns == nil && t.doubt != ""
		q.result.doubt, q.result.isLoose = cmp.Or(q.result.doubt, t.doubt), q.result.isLoose || t.isLoose
	}
}

// pivotsOnData tells a PIVOT with no IN list, which DuckDB takes for several statements.
func (q *query) pivotsOnData(ctx context.Context) bool {
	if !strings.Contains(strings.ToUpper(q.text), "PIVOT") || !sqltext.Significant(q.text).Has("PIVOT", "PIVOT_WIDER") {
		return false
	}
	failed, err := q.database.value(ctx, "SELECT json_serialize_sql("+sqltext.Quote(q.text)+") ->> 'error'")
	return err != nil || failed != "false"
}
