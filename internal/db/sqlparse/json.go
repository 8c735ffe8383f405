package sqlparse

// SyntaxJSON returns what DuckDB's json_serialize_sql gives for a query, less
// its empty and default fields, or nothing if it gives none. Nothing is bound.
func SyntaxJSON(query string) []byte { return syntaxTree(query) }
