package sqlparse

import (
	api "github.com/duckdb/duckdb-go-bindings"

	"github.com/pintail-data/pintail/database/sqltext"
)

// ForSession returns a SET or RESET of DuckDB's that names no scope as one for
// its session alone, if the setting can have a value there. Any other statement
// is returned as it is.
func ForSession(statement string) string {
	tokens := sqltext.Significant(statement)
	verb, name := tokens.At(0), tokens.At(1)
	isSet := verb.Is("SET") && tokens.At(2).Is("=", "TO") || verb.Is("RESET") && len(tokens) == 2
	if !isSet || name.Kind != sqltext.Word || !hasSessionScope(name.Text) {
		return statement
	}
	return statement[:name.Offset] + "SESSION " + statement[name.Offset:]
}

// hasSessionScope tries it, as duckdb_settings() gives only the scope that a setting has by default.
func hasSessionScope(name string) bool {
	p := sharedParser()
	if p == nil {
		return false
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	var result api.Result
	defer api.DestroyResult(&result)
	return api.Query(p.conn, "RESET SESSION "+sqltext.QuoteName(name), &result) != api.StateError
}
