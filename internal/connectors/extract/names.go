package extract

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/lib/suggest"
)

// IsGlob reports whether a table's name may stand for several.
func IsGlob(name string) bool {
	return strings.ContainsAny(name, "*?[") && !strings.HasSuffix(name, `"`)
}

// Label returns a table's name without its schema.
func Label(name string) string {
	if parsed, err := sqltext.ParseName(name); err == nil {
		return parsed.Last()
	}
	return name
}

// CopyName returns the name of a table's copy in a schema, as a user would write it.
func CopyName(schema, label string) string {
	if strings.ContainsAny(label, `."`) {
		label = sqltext.QuoteName(label)
	}
	if schema == "" {
		return label
	}
	return schema + "." + label
}

// A listed is a table of the source.
type listed struct {
	name sqltext.Name
	// isDefault says that the name needs no schema, and isView that a glob passes it over.
	isDefault, isView bool
}

func (l listed) String() string {
	if l.isDefault {
		return l.name.Last()
	}
	return strings.Join(l.name, ".")
}

// matches reports whether each part of a pattern is like that of the table's name.
func (l listed) matches(pattern sqltext.Name, like func(pattern, name string) bool) bool {
	if len(pattern) == 1 {
		return l.isDefault && like(pattern[0], l.name[1])
	}
	return len(pattern) == 2 && like(pattern[0], l.name[0]) && like(pattern[1], l.name[1])
}

func (l listed) isPintails() bool {
	return strings.HasPrefix(l.name[0], "_pintail") || strings.HasPrefix(l.name[1], "_pintail") || db.IsTemporaryName(l.name[1])
}

func list(ctx context.Context, from source) ([]listed, error) {
	rows, err := from.texts(ctx, from.catalog())
	tables := make([]listed, len(rows))
	for i, row := range rows {
		tables[i] = listed{sqltext.Name{row[0], row[1]}, row[2] == "1", row[3] == "1"}
	}
	return tables, err
}

// find returns the tables that a name or a glob means. Case matters only between tables that differ in nothing else.
func find(all []listed, text string) (found []listed, err error) {
	pattern, err := sqltext.ParseName(text)
	if err != nil {
		return nil, err
	}
	if IsGlob(text) {
		found = slices.DeleteFunc(slices.Clone(all), func(table listed) bool {
			return table.isView || table.isPintails() || !table.matches(pattern, func(pattern, name string) bool {
				matched, _ := path.Match(strings.ToLower(pattern), strings.ToLower(name)) // A bad pattern matches nothing.
				return matched
			})
		})
		if len(found) == 0 {
			return nil, fmt.Errorf("no table matches %q", text)
		}
		return found, nil
	}
	for _, like := range []func(a, b string) bool{func(a, b string) bool { return a == b }, strings.EqualFold} {
		if at := slices.IndexFunc(all, func(table listed) bool { return table.matches(pattern, like) }); at >= 0 {
			return all[at : at+1], nil
		}
	}
	names := make([]string, len(all))
	for i, table := range all {
		names[i] = table.String()
	}
	return nil, fmt.Errorf("there is no table %q%s", text, suggest.Hint(text, names))
}

// spell returns some columns' names as a table spells them.
func spell(key string, wanted, among []string) ([]string, error) {
	var spelt []string
	for _, name := range wanted {
		at := slices.Index(among, name)
		if at < 0 {
			at = indexFold(among, name)
		}
		if at < 0 {
			return nil, fmt.Errorf("%s names %q, which is not among its columns%s", key, name, suggest.Hint(name, among))
		}
		if !slices.Contains(spelt, among[at]) {
			spelt = append(spelt, among[at])
		}
	}
	return spelt, nil
}

func indexFold(names []string, name string) int {
	return slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(name, other) })
}
