package sqlparse

import (
	"sync"

	api "github.com/duckdb/duckdb-go-bindings"

	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db/duckdb/edition"
)

// A parser is a DuckDB in memory that can reach no file. It holds no data, so
// one serves the whole process.
type parser struct {
	mu   sync.Mutex
	conn api.Connection
}

// sharedParser returns nil if DuckDB cannot start.
var sharedParser = sync.OnceValue(func() *parser {
	var config api.Config
	defer api.DestroyConfig(&config)
	var db api.Database
	var message string
	p := &parser{}
	if api.CreateConfig(&config) == api.StateError ||
		api.SetConfig(config, "enable_external_access", "false") == api.StateError ||
		api.SetConfig(config, "threads", "1") == api.StateError ||
		api.OpenExt(":memory:", &db, config, &message) == api.StateError ||
		api.Connect(db, &p.conn) == api.StateError {
		return nil
	}
	// Its queries are lone calls, which take less time to run than to optimize.
	var result api.Result
	defer api.DestroyResult(&result)
	api.Query(p.conn, "PRAGMA disable_optimizer", &result)
	return p
})

// SyntaxError returns the message with which DuckDB refuses to parse a
// statement, or "" if it parses. Nothing is run.
func SyntaxError(statement string) string {
	if sqltext.Significant(statement).At(0).Is("PRAGMA", "IMPORT") {
		return "" // DuckDB starts to run these while it parses them.
	}
	p := sharedParser()
	if p == nil {
		return ""
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	var parsed api.ExtractedStatements
	defer api.DestroyExtracted(&parsed)
	if api.ExtractStatements(p.conn, statement, &parsed) > 0 {
		return ""
	}
	return api.ExtractStatementsError(parsed)
}

// syntaxTree returns DuckDB's JSON for a query, or nothing if it gives none.
func syntaxTree(query string) []byte {
	p := sharedParser()
	if p == nil {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	var result api.Result
	defer api.DestroyResult(&result)
	call := "SELECT json_serialize_sql(" + sqltext.Quote(query) + ", skip_null := true, skip_empty := true, skip_default := true)"
	if api.Query(p.conn, call, &result) == api.StateError {
		return nil
	}
	chunk := api.FetchChunk(result)
	if chunk.Ptr == nil {
		return nil
	}
	defer api.DestroyDataChunk(&chunk)
	return edition.Normalize([]byte(api.StringTData((*api.StringT)(api.VectorGetData(api.DataChunkGetVector(chunk, 0))))))
}
