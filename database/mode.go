package database

// A Mode says what a write does to a table that exists.
type Mode string

// The modes. Each makes a table that is missing.
const (
	Replace      Mode = "replace"
	Append       Mode = "append"
	Merge        Mode = "merge"         // Update or insert, by key.
	Ignore       Mode = "ignore"        // Insert the rows whose key is new.
	ReplaceWhere Mode = "replace_where" // Replace the rows that meet a condition.
	History      Mode = "history"       // Keep each version of each key, with the time for which it held.
	Fail         Mode = "fail"
)

// A SchemaPolicy says what a write does when the new rows' columns are not the table's.
type SchemaPolicy string

// The policies.
const (
	Evolve       SchemaPolicy = "evolve" // Add and widen columns.
	FailOnChange SchemaPolicy = "fail"   // Refuse any difference.
)
