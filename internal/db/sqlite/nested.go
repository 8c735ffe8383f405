package sqlite

import (
	"encoding/json"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database/sqltext"
)

// conform gives the objects in some JSON just the fields of a type, with null
// for those that they lack, since DuckDB reads nothing else as that type. It
// reports false if the JSON has another shape, or other fields.
func conform(value json.RawMessage, to sqltext.Type) (string, bool) {
	switch {
	case value == nil || string(value) == "null":
		return "null", true
	case to.Name == sqltext.Struct:
		return conformObject(value, to)
	// What was stored before its type widened is spelt as later values are.
	case to.Name == "DOUBLE" && strings.Trim(string(value), "-0123456789") == "":
		return string(value) + ".0", true
	case to.Name == "TIMESTAMP" && value[0] == '"' && len(value) == len(`"2006-01-02"`):
		return string(value[:len(value)-1]) + ` 00:00:00"`, true
	case to.Name != sqltext.List:
		return string(value), true
	}
	var items []json.RawMessage
	ok := json.Unmarshal(value, &items) == nil
	texts := make([]string, len(items))
	for i := 0; ok && i < len(items); i++ {
		texts[i], ok = conform(items[i], to.Members[0].Type)
	}
	return "[" + strings.Join(texts, ",") + "]", ok
}

func conformObject(value json.RawMessage, to sqltext.Type) (string, bool) {
	var written map[string]json.RawMessage
	ok := json.Unmarshal(value, &written) == nil
	fields := make(map[string]json.RawMessage, len(written))
	for name, field := range written {
		fields[strings.ToLower(name)] = field
	}
	texts := make([]string, len(to.Members))
	for i := 0; ok && i < len(texts); i++ {
		name := to.Members[i].Name
		texts[i], ok = conform(fields[strings.ToLower(name)], to.Members[i].Type)
		texts[i] = string(dag.AppendJSON(nil, name)) + ":" + texts[i]
		delete(fields, strings.ToLower(name))
	}
	return "{" + strings.Join(texts, ",") + "}", ok && len(fields) == 0
}
