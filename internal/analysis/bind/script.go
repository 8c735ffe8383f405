package bind

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
	"github.com/pintail-data/pintail/internal/db/sqlparse"
	"github.com/pintail-data/pintail/operator"
)

// bindScript follows a script, until a statement changes what names mean.
func (s *step) bindScript(ctx context.Context) {
	if hasText, _ := sqlbuild.HasText(s.Script); !hasText {
		return
	}
	statements, like, err := s.compile(ctx, sqlbuild.Script{SQL: s.Script, Parameters: s.Parameters})
	s.local = map[tableKey]*table{}
	for _, statement := range statements {
		if parsed := statement.Parsed; parsed.IsSetup() && !parsed.BeginsTransaction() || slices.Contains([]string{"CALL", "EXECUTE", "IMPORT", "PRAGMA"}, parsed.Verb) {
			err = fmt.Errorf("it has %s", parsed.Verb)
			break
		}
		q := like
		q.text, q.args = statement.Text, statement.Args
		s.bindStatement(ctx, &q)
	}
	if err == nil {
		return
	}
	reason := fmt.Sprintf("the script of %s cannot be followed, as %s", s.Task.ID, firstLine(err))
	s.skip(reason)
	for _, write := range s.writes {
		if write.Table.Name != "" && write.Statement != "" {
			s.define(ctx, write.Table, &table{doubt: reason}, operator.Replace).replaces = false
		}
	}
}

// hidesWrites tells a script that may write tables under other names than it shows.
func (s *step) hidesWrites() bool {
	return slices.ContainsFunc(sqlparse.Parse(sqltext.DuckDB, s.Script.String()), func(statement sqlparse.Statement) bool {
		return slices.Contains([]string{"ATTACH", "CALL", "EXECUTE", "IMPORT", "USE"}, statement.Verb) ||
			statement.Verb == "COPY" && statement.Tokens.Has("DATABASE") ||
			statement.Verb == "SET" && statement.Tokens.Has("search_path", "schema")
	})
}

func (s *step) bindStatement(ctx context.Context, q *query) {
	statement := sqlparse.ParseTokens(sqltext.DuckDB, sqltext.Significant(q.text))
	whole, inner := q.text, statement.Query()
	if statement.Verb == "INSERT" {
		if inner = outside(inner, "RETURNING"); inner.Has("CONFLICT") {
			inner = outside(inner, "CONFLICT")
			inner = inner[:max(len(inner)-1, 0)] // The ON before it.
		}
	}
	var rows *table
	if len(inner) > 0 {
		q.text = whole[inner[0].Offset:endOf(inner[len(inner)-1])]
		rows = s.bindText(ctx, q)
	} else if statement.Verb == "UPDATE" || statement.Verb == "DELETE" {
		q.isChange = true
		rows = s.bindText(ctx, q)
	}
	for _, write := range statement.Writes {
		if write.IsFile() {
			continue
		}
		named := dag.Table{ConnID: s.Requests()[0].ConnID, Name: write.Table.String()}
		key := s.keyOf(ctx, named)
		switch {
		case write.Kind == sqlparse.Drop && s.local[key] != nil:
			delete(s.local, key)
		case statement.Verb == "COMMENT":
		case statement.Verb == "CREATE":
			s.create(ctx, named, write, s.created(ctx, q.database, whole, statement, rows))
		case write.Kind == sqlparse.Drop:
			s.dag.versions[key] = append(s.dag.versions[key], &table{by: s, doubt: dropped})
		case statement.Verb == "ALTER":
			s.create(ctx, named, sqlparse.Write{Ref: sqlparse.Ref{Temporary: s.local[key] != nil}, Kind: sqlparse.Create}, s.unknown(named))
		case rows != nil:
			s.insert(ctx, key, statement, rows)
		}
	}
}

// dropped is the doubt about a table that a script has dropped.
const dropped = "a script drops a table that is read later"

// created gives the table that a CREATE statement makes. rows are those of its query, if it has one.
func (s *step) created(ctx context.Context, database *scratch, text string, statement sqlparse.Statement, rows *table) *table {
	tokens, name := statement.Tokens, statement.Writes[0].Table
	opening := slices.IndexFunc(tokens, func(t sqltext.Token) bool { return t.Is("(", "AS") })
	if opening >= 0 && tokens[opening].Is("AS") && rows != nil {
		return rows
	}
	if opening >= 0 && rows == nil && database.unusable == "" {
		if columns, err := database.columnsOf(ctx, text[tokens[opening].Offset:]); err == nil {
			return &table{columns: columns}
		}
	}
	return s.unknown(dag.Table{Name: name.Last()})
}

func (s *step) create(ctx context.Context, named dag.Table, write sqlparse.Write, rows *table) {
	key := s.keyOf(ctx, named)
	if write.Temporary {
		s.local[key] = rows
		return
	}
	if write.Kind == sqlparse.Create {
		s.define(ctx, named, rows, operator.Replace)
		return
	}
	// IF NOT EXISTS leaves a table that exists as it is.
	old := s.before(ctx, key)
	t := s.define(ctx, named, rows, operator.Replace)
	t.replaces = false
	if !old.isMissing() && old.doubt != dropped {
		t.columns, t.isLoose, t.doubt = old.columns, old.isLoose, cmp.Or(old.doubt, s.Doubt)
	}
}

// insert adds the lineage of a statement that changes a table's rows.
func (s *step) insert(ctx context.Context, key tableKey, statement sqlparse.Statement, rows *table) {
	if !s.dag.binder.Trace {
		return
	}
	target := s.resolve(ctx, key)
	mapped := &table{columns: rows.columns, values: rows.values, rows: rows.rows}
	if head := headOf(statement); !head.Has("BY") || !head.Has("NAME") {
		mapped.columns = target.columns
		if opening := slices.IndexFunc(head, func(t sqltext.Token) bool { return t.Is("(") }); opening >= 0 {
			mapped.columns = nil
			for _, token := range head[opening:] {
				if token.IsName() {
					mapped.columns = append(mapped.columns, dag.Column{Name: token.Unquoted()})
				}
			}
		}
	}
	if local := s.local[key]; local != nil {
		local.merge(mapped)
		return
	}
	to := Table{key.database.connID, key.name}
	mapped.rows = slices.DeleteFunc(slices.Clone(mapped.rows), func(c Column) bool { return c == Column{Table: to} })
	s.dag.Edges = append(s.dag.Edges, s.edges(mapped, to)...)
}

// headOf gives the tokens of an INSERT that come before its query.
func headOf(statement sqlparse.Statement) sqltext.Tokens {
	return statement.Tokens[:len(statement.Tokens)-len(statement.Query())]
}
