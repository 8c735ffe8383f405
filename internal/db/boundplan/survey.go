package boundplan

import "slices"

// volatileFunctions are those that DuckDB does not call consistent, but for
// error, which gives no value. The last few read settings or the clock all the same.
var volatileFunctions = []string{
	"current_connection_id", "current_database", "current_date", "current_query", "current_query_id", "current_schema",
	"current_schemas", "current_transaction_id", "currval", "gen_random_uuid", "get_current_time", "get_current_timestamp",
	"in_search_path", "nextval", "now", "random", "setseed", "setval", "sleep_ms", "stats", "today", "transaction_timestamp", "txid_current",
	"uuid", "uuidv4", "uuidv7", "vector_type", "write_log",
	"current_localtime", "current_localtimestamp", "current_setting", "getenv", "getvariable", "reservoir_quantile", "version",
}

// generators are the table functions whose rows follow from their arguments.
var generators = []string{"generate_series", "json_each", "json_tree", "range", "repeat", "repeat_row", "unnest"}

// survey notes the scans and functions anywhere in a value, lambdas included.
func (p *Plan) survey(value any) {
	for _, item := range asList(value) {
		p.survey(item)
	}
	n := asNode(value)
	switch name := n.text("name"); {
	case n.text("type") == "LOGICAL_GET":
		p.noteScan(n)
	case n.text("type") == "LOGICAL_SAMPLE":
		p.Volatile = append(p.Volatile, "sample")
	case n.text("expression_class") == "":
	case slices.Contains(volatileFunctions, name), name == "age" && len(n.list("children")) == 1:
		p.Volatile = append(p.Volatile, name)
	}
	for _, child := range n {
		p.survey(child)
	}
}

func (p *Plan) noteScan(n node) {
	name := n.text("name")
	switch table, isTable := n.table(); {
	case isTable:
		p.Tables = append(p.Tables, table)
	case name == "parquet_scan" || name == "read_parquet":
		for _, file := range asNode(n["function_data"]).list("files") {
			if path, isText := file.(string); isText {
				p.Files = append(p.Files, path)
			} else {
				p.Opaque = append(p.Opaque, name)
			}
		}
	case !slices.Contains(generators, name):
		p.Opaque = append(p.Opaque, name)
	}
}
