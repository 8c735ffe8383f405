package sqlparse

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/database/sqltext"
)

// holeMark stands for a hole in what DuckDB parses. It is a character for
// private use, which DuckDB takes as a letter.
const holeMark = "\uf8fe"

// readsFromTree asks DuckDB's parser what the statement reads. It returns false
// if the statement has no query that DuckDB can give a syntax tree for.
func (s Statement) readsFromTree() ([]Ref, bool) {
	if s.syntax != sqltext.DuckDB {
		return nil, false
	}
	text := joinTokens(s.Query())
	if text == "" {
		return nil, false
	}
	var tree struct {
		Error      bool
		Statements []any
	}
	if json.Unmarshal(syntaxTree(text), &tree) != nil || tree.Error {
		return nil, false
	}
	w := walker{text: text, before: s.before}
	w.walk(tree.Statements, nil)
	slices.SortFunc(w.found, func(a, b locatedRef) int { return cmp.Compare(a.offset, b.offset) })
	reads := make([]Ref, len(w.found))
	for i, found := range w.found {
		reads[i] = found.Ref
	}
	return reads, true
}

// Query returns the tokens of the query that is all the statement reads, if there is one.
func (s Statement) Query() sqltext.Tokens {
	tokens := withoutExplain(s.Tokens)
	switch first := tokens.At(0); {
	case s.IsQuery():
		return tokens
	case first.Is("CREATE") && len(s.Writes) == 1:
		if as := findOutside(tokens, "AS"); as >= 0 {
			return tokens[as+1:]
		}
	case first.Is("INSERT"):
		if start := findOutside(tokens, "WITH", "SELECT", "FROM"); start >= 0 && findOutside(tokens[:start], "UNION", "EXCEPT", "INTERSECT", "VALUES") < 0 {
			return tokens[start:]
		}
	case first.Is("COPY") && tokens.At(1).Is("("):
		return tokens[1 : 2+findOutside(tokens[1:], ")")]
	}
	return nil
}

// joinTokens writes tokens as text, with a space wherever they had a gap.
func joinTokens(tokens sqltext.Tokens) string {
	var text strings.Builder
	for i, token := range tokens {
		if i > 0 && tokens[i-1].Offset+len(tokens[i-1].Text) < token.Offset {
			text.WriteByte(' ')
		}
		text.WriteString(strings.ReplaceAll(token.Text, sqltext.Hole, holeMark))
	}
	return text.String()
}

// A node is an object in the syntax tree.
type node map[string]any

func asNode(value any) node {
	object, _ := value.(map[string]any)
	return object
}

func (n node) child(key string) node { return asNode(n[key]) }

func (n node) list(key string) []any {
	list, _ := n[key].([]any)
	return list
}

func (n node) text(key string) string {
	text, _ := n[key].(string)
	return strings.ReplaceAll(text, holeMark, sqltext.Hole)
}

func (n node) offset() int {
	offset, _ := n["query_location"].(float64)
	return int(offset)
}

type locatedRef struct {
	Ref
	offset int
}

// A walker collects the tables and files of a syntax tree.
type walker struct {
	text   string
	before scriptState
	found  []locatedRef
}

// walk visits all that is in a value. The locals are the WITH names in scope.
func (w *walker) walk(value any, locals []string) {
	if list, isList := value.([]any); isList {
		for _, item := range list {
			w.walk(item, locals)
		}
		return
	}
	n := asNode(value)
	for _, entry := range n.child("cte_map").list("map") {
		w.walk(asNode(entry)["value"], locals)
		locals = append(slices.Clip(locals), strings.ToLower(asNode(entry).text("key")))
	}
	switch n.text("type") {
	case "RECURSIVE_CTE_NODE":
		locals = append(slices.Clip(locals), strings.ToLower(n.text("cte_name")))
	case "BASE_TABLE":
		w.table(n, locals)
	case "TABLE_FUNCTION":
		if call := n.child("function"); readsFiles(call.text("function_name")) && len(call.list("children")) > 0 {
			w.files(asNode(call.list("children")[0]))
		}
	}
	for key, child := range n {
		if key != "cte_map" {
			w.walk(child, locals)
		}
	}
}

func (w *walker) table(n node, locals []string) {
	name := slices.DeleteFunc(sqltext.Name{n.text("catalog_name"), n.text("schema_name"), n.text("table_name")}, func(part string) bool { return part == "" })
	if len(name) == 0 {
		return
	}
	// The tree does not tell 'a.csv' from "a.csv", so the text has to.
	if at := n.offset(); 0 <= at && at < len(w.text) && w.text[at] == '\'' {
		w.found = append(w.found, locatedRef{file(name.Last()), at})
	} else if ref := w.before.table(name); !slices.Contains(locals, ref.Name) {
		w.found = append(w.found, locatedRef{ref, at})
	}
}

// files takes the paths from an argument that is a string, or a list of them.
func (w *walker) files(argument node) {
	if argument.text("function_name") == "list_value" {
		for _, item := range argument.list("children") {
			w.files(asNode(item))
		}
	} else if path := argument.child("value").text("value"); path != "" {
		w.found = append(w.found, locatedRef{file(path), argument.offset()})
	}
}
