package duckdb

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
)

// catalogHints spares a write the catalog functions, such as duckdb_tables(),
// which list every table however they are filtered.
//
// It knows the tables that may have something to look up. It reads them once,
// and then adds the names in each statement that could give a table something.
// A name is never removed, so the hints hold in any transaction, committed or
// not. They serve a file's instance alone, since nothing else can change that.
type catalogHints struct {
	mu sync.Mutex
	// off says that a statement has run whose changes its text does not show.
	off bool
	// provisional has the tables that may have database.ProvisionalNote, and
	// attached those that may have any attachment.
	provisional, attached nameSet
}

// A nameSet has tables' names in lower case, without their schemas.
type nameSet struct {
	loaded bool
	names  map[string]bool
}

func (s *nameSet) add(name string) {
	if s.names == nil {
		s.names = map[string]bool{}
	}
	s.names[strings.ToLower(name)] = true
}

// observe takes note of statements that are about to run.
func (h *catalogHints) observe(tokens sqltext.Tokens, text string) {
	switch first := tokens.At(0); {
	case slices.ContainsFunc(tokens, func(token sqltext.Token) bool { return token.Is(";") }):
		for _, part := range sqltext.DuckDB.Split(text) {
			if part.Text == text { // It has a body, and so is not DuckDB's SQL.
				return
			}
			h.observe(sqltext.Significant(part.Text), part.Text)
		}
	case first.Is("ALTER", "COMMENT"):
		h.addNames(tokens, &h.provisional, &h.attached)
	case first.Is("CREATE") && tokens[:min(len(tokens), 5)].Has("INDEX"), first.Is("CREATE") && declaresClauses(tokens, text):
		h.addNames(tokens, &h.attached)
	case first.Is("COPY") && tokens.At(1).Is("FROM"), first.Is("ATTACH", "IMPORT", "CALL", "PRAGMA", "EXPLAIN", "PREPARE"):
		h.mu.Lock()
		defer h.mu.Unlock()
		h.off = true
	}
}

func (h *catalogHints) addNames(tokens sqltext.Tokens, sets ...*nameSet) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, token := range tokens {
		for _, set := range sets {
			if token.IsName() || token.IsString() { // DuckDB takes a string as a table's name.
				set.add(token.Unquoted())
			}
		}
	}
}

// declaresClauses reports whether a CREATE statement has a list of columns with any constraint or default.
func declaresClauses(tokens sqltext.Tokens, text string) bool {
	opening := slices.IndexFunc(tokens, func(token sqltext.Token) bool { return token.Is("(", "AS") })
	return tokens.At(opening).Is("(") && hasClauses(sqltext.DuckDB.Definitions(text))
}

func hasClauses(definitions []sqltext.Definition) bool {
	return slices.ContainsFunc(definitions, func(d sqltext.Definition) bool { return len(d.Clauses) > 0 })
}

// usesHints reports whether the connection's tables are all in its own file, and its hints are whole.
func (c *conn) usesHints() bool {
	h := &c.lease.instance.hints
	h.mu.Lock()
	defer h.mu.Unlock()
	return c.source.config.isFile && !h.off
}

// mayBeProvisional is false only for a table that is sure not to have database.ProvisionalNote.
func (c *conn) mayBeProvisional(ctx context.Context, table sqltext.Name) bool {
	return c.mayBeIn(ctx, &c.lease.instance.hints.provisional, table,
		"SELECT table_name, '' FROM duckdb_tables() WHERE comment = "+sqltext.Quote(database.ProvisionalNote))
}

// mayHaveAttachments is false only for a table that is sure to have none.
func (c *conn) mayHaveAttachments(ctx context.Context, table sqltext.Name) bool {
	return c.mayBeIn(ctx, &c.lease.instance.hints.attached, table,
		`SELECT table_name, CASE WHEN comment IS NULL AND index_count = 0 THEN sql END FROM duckdb_tables()
		UNION ALL SELECT table_name, NULL FROM duckdb_columns() WHERE comment IS NOT NULL`)
}

// mayBeIn looks in a set, which it first loads with a query. Each row has a
// table's name, and its CREATE TABLE if it belongs only for the clauses in that.
func (c *conn) mayBeIn(ctx context.Context, set *nameSet, table sqltext.Name, query string) bool {
	if !c.usesHints() {
		return true
	}
	c.lease.instance.hints.mu.Lock()
	defer c.lease.instance.hints.mu.Unlock()
	if !set.loaded {
		// This connection's transaction may have dropped a table, and may yet roll back.
		fresh, err := newLink(c.lease.instance.db)
		if err != nil {
			return true
		}
		defer fresh.close()
		var found texts
		if fresh.run(ctx, query, nil, &found) != nil {
			return true // The look-up that follows reports the error.
		}
		for _, row := range found.rows {
			if row[1] == "" || hasClauses(sqltext.DuckDB.Definitions(row[1])) {
				set.add(row[0])
			}
		}
		set.loaded = true
	}
	return set.names[strings.ToLower(table.Last())]
}
