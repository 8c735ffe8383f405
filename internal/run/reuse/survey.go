package reuse

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/db/boundplan"
	"github.com/pintail-data/pintail/internal/db/duckdb/edition"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
	"github.com/pintail-data/pintail/storage"
)

// A survey hashes all that a task's result depends on in its database.
type survey struct {
	*Candidate
	conn *db.Conn
	// stamp is the database's, or empty if it may be changing.
	stamp string
	// files are those that have been hashed.
	files map[string]fileVersion

	contents map[string]string
	// doubt says why the result may differ though contents do not.
	doubt error
}

// take fails only if the database does.
func (s *survey) take(ctx context.Context) error {
	s.contents = map[string]string{}
	own := sqlbuild.Text(s.table.String())
	var plans []string
	var inputs []boundplan.Table
	for _, query := range s.declared.Queries {
		plan, text, err := s.plan(ctx, query, s.declared.Parameters)
		if plan == nil {
			return err
		}
		plans, inputs = append(plans, text), append(inputs, plan.Tables...)
	}
	// The table may be a view, and its checks may read others.
	others := []database.SQL{own}
	for _, condition := range s.declared.Shape.Conditions {
		others = append(others, sqlbuild.Format("SELECT ({}\n) FROM {}", condition, own))
	}
	for _, read := range s.declared.Reads {
		if read.Table.Name != "" {
			others = append(others, sqlbuild.Value(read.Table))
		}
	}
	tables := slices.Clone(inputs)
	for i, query := range others {
		plan, text, err := s.plan(ctx, query, nil)
		if plan == nil {
			return err
		}
		if i == 0 && slices.ContainsFunc(inputs, s.isNamedAsOutput(plan.Tables)) {
			s.doubt = errors.New("it reads its own table")
			return nil
		}
		plans, tables = append(plans, text), append(tables, plan.Tables...)
	}
	s.contents["what its SQL means, by a view or macro,"] = hash(plans)
	for _, table := range tables {
		if err := s.addTable(ctx, table); err != nil {
			return err
		}
	}
	return nil
}

// isNamedAsOutput tells the task's own table, given what a query of that scans.
// A table of the main environment counts, as the task's own will hide it.
func (s *survey) isNamedAsOutput(scanned []boundplan.Table) func(boundplan.Table) bool {
	return func(input boundplan.Table) bool {
		schema := "main"
		if len(s.table) > 1 {
			schema = s.table[len(s.table)-2]
		}
		return strings.EqualFold(input.Name, s.table.Last()) && (strings.EqualFold(input.Schema, schema) || slices.Contains(scanned, input))
	}
}

// plan binds a query. It gives no plan if there is an error or a doubt.
func (s *survey) plan(ctx context.Context, query database.SQL, parameters any) (_ *boundplan.Plan, text string, _ error) {
	statement, err := s.conn.CompileHere(ctx, query, parameters)
	if err != nil {
		s.doubt = err
		return nil, "", ctx.Err()
	}
	bare, err := s.withoutTextScans(ctx, statement.Text)
	if err != nil {
		return nil, "", err
	}
	rows, err := s.conn.Fetch(ctx, boundplan.Statement(bare))
	if err != nil {
		return nil, "", err
	}
	text, _ = rows[0][0].(string)
	plan, err := boundplan.Parse(text)
	switch {
	case err != nil:
		s.doubt = fmt.Errorf("DuckDB cannot tell what it reads (%w)", err)
	case len(plan.Volatile) > 0:
		s.doubt = fmt.Errorf("it uses %s, which may give another value each time", plan.Volatile[0])
	case len(plan.Opaque) > 0:
		s.doubt = fmt.Errorf("there is no telling what %s reads", plan.Opaque[0])
	default:
		for _, file := range plan.Files {
			if path, _ := storage.Abs(dag.Path{URL: file}); s.files[path.URL].Content == "" {
				s.doubt = fmt.Errorf("it reads %s, which its own SQL does not name", storage.Redact(path).URL)
			}
		}
	}
	if s.doubt != nil {
		return nil, "", nil
	}
	return plan, text, nil
}

// withoutTextScans puts a row of the same columns in place of each scan of a CSV
// or JSON file that has been hashed, since DuckDB can write no plan of those.
func (s *survey) withoutTextScans(ctx context.Context, query string) (string, error) {
	if len(s.files) == 0 {
		return query, nil
	}
	tokens := sqltext.Significant(query)
	for i := len(tokens) - 1; i > 0; i-- {
		last, path := i, tokens[i]
		if tokens[i].Is(edition.UnplannedScans()...) && tokens.At(i+1).Is("(") && tokens.At(i+3).Is(",", ")") {
			last, path = endOfConstants(tokens, i+1), tokens[i+2]
		} else if !tokens[i-1].Is("FROM", "JOIN") || tokens.At(i-2).Is("DISTINCT") {
			continue
		}
		isHashed := func(pattern dag.Path) bool { return pattern.URL == path.Unquoted() }
		if last < 0 || !path.IsString() || !slices.ContainsFunc(s.last.Patterns, isHashed) && !slices.ContainsFunc(s.next.Patterns, isHashed) {
			continue
		}
		start, end := tokens[i].Offset, tokens[last].Offset+len(tokens[last].Text)
		columns, err := s.conn.Describe(ctx, "FROM "+query[start:end], nil)
		if err != nil {
			return "", err
		}
		selected := make([]string, len(columns))
		for at, column := range columns {
			selected[at] = "NULL::" + column.Type + " AS " + sqltext.QuoteName(column.Name)
		}
		query = query[:start] + "(SELECT " + strings.Join(selected, ", ") + ")" + query[end:]
	}
	return query, nil
}

// endOfConstants finds the end of the arguments that open at a token. It gives -1 if they may call a function.
func endOfConstants(tokens sqltext.Tokens, opening int) int {
	for i := opening + 1; i < len(tokens); i++ {
		switch token := tokens[i]; {
		case token.Is(")"):
			return i
		case token.Is("("), strings.HasPrefix(strings.ToLower(token.Text), "current_"):
			return -1
		}
	}
	return -1
}

func (s *survey) addTable(ctx context.Context, table boundplan.Table) (err error) {
	name := sqltext.Name{table.Catalog, table.Schema, table.Name}
	label := "table " + strings.TrimPrefix(table.Schema+"."+table.Name, "main.") + " of " + table.Catalog
	if s.contents[label] != "" {
		return nil
	}
	found := s.cache.lookUp(s.stamp, label)
	if found == "" {
		if found, err = s.conn.Fingerprint(ctx, name); err != nil {
			return err
		}
		if s.stamp != "" && s.stamp == databaseStamp(s.session.DatabaseFiles()) {
			s.cache.add(s.stamp, label, found)
		}
	}
	s.contents[label] = found
	return nil
}

func (c *Cache) lookUp(stamp, table string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	if stamp != c.stamp {
		return ""
	}
	return c.hashes[table]
}

func (c *Cache) add(stamp, table, hash string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if stamp != c.stamp {
		c.stamp, c.hashes = stamp, map[string]string{}
	}
	c.hashes[table] = hash
}
