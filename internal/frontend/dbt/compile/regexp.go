package compile

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/dlclark/regexp2"

	"github.com/pintail-data/pintail/internal/frontend/dbt/manifest"
	"github.com/pintail-data/pintail/internal/template/jinja"
)

// regexpFlags are Python's, by their names.
var regexpFlags = []struct {
	short, long string
	value       int
	option      regexp2.RegexOptions
}{{"I", "IGNORECASE", 2, regexp2.IgnoreCase}, {"M", "MULTILINE", 8, regexp2.Multiline}, {"S", "DOTALL", 16, regexp2.Singleline}, {"X", "VERBOSE", 64, regexp2.IgnorePatternWhitespace}}

// reference matches a group's name or number in a replacement.
var reference = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\\(?:g<(\w+)>|(\d+))`) })

// pattern compiles the first argument, in place of the _ in form. Packages use lookbehind, which Go's regexp lacks.
func pattern(c *jinja.Call, flagsArg int, form string) *regexp2.Regexp {
	var options regexp2.RegexOptions
	for _, flag := range regexpFlags {
		if c.IntOr(flagsArg, 0)&flag.value != 0 {
			options |= flag.option
		}
	}
	text := strings.NewReplacer(`\\`, `\\`, `(?P<`, `(?<`, `\Z`, `\z`, `\_`, `_`).Replace(c.Text(0))
	compiled := jinja.Must(regexp2.Compile(strings.Replace(form, "_", text, 1), options))
	compiled.MatchTimeout = 30 * time.Second // It backtracks.
	return compiled
}

func regexpModule() *jinja.Module {
	finder := func(form string) jinja.Func {
		return jinja.Func{Params: "pattern string flags?", Run: func(c *jinja.Call) any {
			return matchObject(jinja.Must(pattern(c, 2, form).FindStringMatch(c.Text(1))))
		}}
	}
	members := map[string]any{
		"search": finder("_"), "match": finder(`\A(?:_)`), "fullmatch": finder(`\A(?:_)\z`),
		"findall": jinja.Func{Params: "pattern string flags?", Run: findAll},
		"split":   jinja.Func{Params: "pattern string maxsplit? flags?", Run: split},
		"sub":     jinja.Func{Params: "pattern repl string count? flags?", Run: substitute},
		"escape":  jinja.Func{Params: "pattern", Run: func(c *jinja.Call) any { return regexp2.Escape(c.Text(0)) }},
	}
	members["compile"] = jinja.Func{Params: "pattern flags?", Run: func(c *jinja.Call) any {
		text, flags := c.Text(0), manifest.NewDict("flags", c.Arg(1))
		return &jinja.Module{Name: "pattern", Lookup: func(name string) (any, bool) {
			return jinja.Func{Params: "* **", Run: func(c *jinja.Call) any {
				return c.Invoke(members[name], append([]any{text}, c.Rest...), manifest.Joined(flags, &c.Keywords))
			}}, members[name] != nil
		}}
	}}
	for _, flag := range regexpFlags {
		members[flag.short], members[flag.long] = int64(flag.value), int64(flag.value)
	}
	return &jinja.Module{Name: "re", Members: members}
}

func matches(re *regexp2.Regexp, text string) (all []*regexp2.Match) {
	for m := jinja.Must(re.FindStringMatch(text)); m != nil; m = jinja.Must(re.FindNextMatch(m)) {
		all = append(all, m)
	}
	return all
}

func textOf(group *regexp2.Group) any {
	if len(group.Captures) == 0 {
		return nil
	}
	return group.String()
}

func groupsOf(m *regexp2.Match) (groups jinja.Tuple) {
	for _, group := range m.Groups()[1:] {
		groups = append(groups, textOf(&group))
	}
	return groups
}

func matchObject(m *regexp2.Match) any {
	if m == nil {
		return nil
	}
	group := jinja.Func{Params: "group?", Run: func(c *jinja.Call) any {
		name := c.Str(c.Or(0, "0"))
		found := m.GroupByName(name)
		if number, err := strconv.Atoi(name); err == nil {
			found = m.GroupByNumber(number)
		}
		if found == nil {
			jinja.Failf("the pattern has no group %s", name)
		}
		return textOf(found)
	}}
	return &jinja.Module{Name: "match", Members: map[string]any{"group": group, "groups": constant(groupsOf(m))}}
}

func findAll(c *jinja.Call) any {
	all := &jinja.List{}
	for _, m := range matches(pattern(c, 2, "_"), c.Text(1)) {
		groups := manifest.List(manifest.Texts(groupsOf(m))).Items
		switch len(groups) {
		case 0:
			all.Items = append(all.Items, m.String())
		case 1:
			all.Items = append(all.Items, groups[0])
		default:
			all.Items = append(all.Items, jinja.Tuple(groups))
		}
	}
	return all
}

func split(c *jinja.Call) any {
	parts, text, from := &jinja.List{}, []rune(c.Text(1)), 0
	for i, m := range matches(pattern(c, 3, "_"), c.Text(1)) {
		if i > 0 && i == c.IntOr(2, 0) {
			break
		}
		parts.Items, from = append(append(parts.Items, string(text[from:m.Index])), groupsOf(m)...), m.Index+m.Length
	}
	parts.Items = append(parts.Items, string(text[from:]))
	return parts
}

func substitute(c *jinja.Call) any {
	template := reference().ReplaceAllString(strings.ReplaceAll(c.Text(1), "$", "$$"), "$${$1$2}")
	count := c.IntOr(3, 0)
	if count == 0 {
		count = -1
	}
	return jinja.Must(pattern(c, 4, "_").Replace(c.Text(2), strings.NewReplacer(`\\`, `\`, `\n`, "\n", `\t`, "\t").Replace(template), -1, count))
}
