package edition

import (
	"bytes"
	"encoding/json"
	"math"
)

// Normalize rewrites the JSON of a syntax tree or bound plan so that the parts which
// Pintail reads are as DuckDB 1.5 writes them. It drops no expression or table,
// as the read gate must meet every one.
func Normalize(text []byte) []byte {
	if !Is2 {
		return text
	}
	var tree any
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if decoder.Decode(&tree) != nil {
		return text // Its reader will fail in the same way.
	}
	normalize(tree)
	text, _ = json.Marshal(tree) // What was decoded can be encoded.
	return text
}

func normalize(tree any) {
	switch tree := tree.(type) {
	case []any:
		for _, item := range tree {
			normalize(item)
		}
	case map[string]any:
		for _, child := range tree {
			normalize(child)
		}
		normalizeNode(tree)
	}
}

func normalizeNode(node map[string]any) {
	if name := lastName(node["qname"]); name != "" {
		node["name"] = name
	}
	switch {
	case node["class"] == "FUNCTION":
		arguments, _ := node["arguments"].([]any)
		children, _ := node["children"].([]any)
		for _, argument := range arguments {
			if named, _ := argument.(map[string]any); named["expression"] != nil {
				argument = named["expression"]
			}
			children = append(children, argument)
		}
		node["children"] = children
		delete(node, "arguments")
	case node["class"] == "CONSTANT":
		if literal, _ := node["literal"].(map[string]any); literal["kind"] == "STRING" {
			node["value"] = map[string]any{"value": literal["text"]}
		}
	case node["class"] == "TYPE":
		parts := append([]any{"", "", ""}, path(node["qualified_name"])...)
		parts = parts[len(parts)-3:]
		node["type"], node["catalog"], node["schema"], node["name"] = "UNBOUND_TYPE_INFO", parts[0], parts[1], parts[2]
		delete(node, "class")
	case node["type"] == "SHOW_REF" && node["table_name"] == nil:
		node["table_name"] = lastName(node["qualified_name"])
	case node["type"] == "BASE_TABLE" && len(path(node["qualified_name"])) > 3:
		// Three fields cannot hold its name, so it must not pass for another table.
		node["type"] = "NESTED_SCHEMA"
	case node["type"] == "BASE_TABLE" && node["query_location"] == nil:
		node["query_location"] = math.MaxInt32 // As in TABLE t. Zero would put it first.
	}
}

func path(name any) []any {
	fields, _ := name.(map[string]any)
	parts, _ := fields["path"].([]any)
	return parts
}

func lastName(name any) (last string) {
	if parts := path(name); len(parts) > 0 {
		last, _ = parts[len(parts)-1].(string)
	}
	return last
}
