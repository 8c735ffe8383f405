package parampolicy

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
)

const (
	harmlessRule = "text may have only letters, digits and _.:+-/, " +
		"must start with a letter, a digit or _, and may neither hold any of .. -- // :/ nor name the project's own files"
	rule = "since a Python DAG may paste it into a command or SQL; " + harmlessRule
)

// CheckExtra checks the extra of an asset event that a Python DAG could read.
func (g Guard) CheckExtra(extra *dag.Object) error {
	if !g.mayPaste(nil, extra) {
		return fmt.Errorf("%w the event's extra to that, %s", ErrRefused, rule)
	}
	return nil
}

// checkPasted checks a run of a Python DAG. Airflow pastes values into scripts and
// SQL as they are, and code cannot be followed, so text must be harmless anywhere.
func (g Guard) checkPasted(d *model.DAG, params *dag.Object, runID string) error {
	for name, value := range params.All() {
		schema := schemaOf(d, name)
		if schema == nil && !isHarmless(name) || !isDefault(schema, value) && !g.mayPaste(schema, value) {
			return fmt.Errorf("%w the param %q to that, %s; to allow more, give the param an enum or a pattern", ErrRefused, name, rule)
		}
	}
	if runID != "" && !g.mayPaste(nil, runID) {
		return fmt.Errorf("%w the run id to that, %s", ErrRefused, rule)
	}
	return nil
}

// mayPaste reports whether all text in a value, keys included, is pinned or harmless.
func (g Guard) mayPaste(schema *dag.Object, value any) bool {
	if isPinned(schema, value) {
		return true
	}
	switch value := value.(type) {
	case string:
		return isHarmless(value) && !g.namesProtected(value)
	case dag.Path:
		return g.mayPaste(schema, value.URL)
	case []any:
		each := inner(schema, "items")
		if _, isTuple := schema.Get("prefixItems"); isTuple {
			each = nil
		}
		return !slices.ContainsFunc(value, func(item any) bool { return !g.mayPaste(each, item) })
	case *dag.Object:
		for key, field := range value.All() {
			declared := inner(inner(schema, "properties"), key)
			if declared == nil && !isHarmless(key) || !g.mayPaste(declared, field) {
				return false
			}
		}
		return true
	}
	return isHarmless(strings.Trim(string(dag.AppendJSON(nil, value)), `-"`)) // A number or a time.
}

func inner(schema *dag.Object, keyword string) *dag.Object {
	value, _ := schema.Get(keyword)
	found, _ := value.(*dag.Object)
	return found
}

// isHarmless text is one word to a shell. It is no option, absolute path or URL,
// climbs out of no folder, and starts no string or comment in SQL.
func isHarmless(text string) bool {
	return matches(`^[\pL\pN_][\pL\pM\pN_.:+/-]*$`, text) && !matches(`\.\.|--|//|:/`, text)
}

// namesProtected reports whether text, as a path, is within a protected file or folder, or holds one.
func (g Guard) namesProtected(text string) bool {
	if !filepath.IsAbs(text) {
		text = filepath.Join(g.Dir, text)
	}
	path := strings.ToLower(filepath.Clean(text)) + "/" // A Mac ignores case.
	return slices.ContainsFunc(g.Protected, func(protected string) bool {
		protected = strings.ToLower(protected) + "/"
		return strings.HasPrefix(protected, path) || strings.HasPrefix(path, protected) && !strings.HasPrefix(strings.ToLower(g.Dir)+"/", protected)
	})
}
