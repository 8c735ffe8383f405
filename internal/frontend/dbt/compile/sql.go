package compile

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/frontend/dbt/manifest"
	"github.com/pintail-data/pintail/internal/template/jinja"
)

// SQL is a node's query.
type SQL struct {
	Text string
	// output is Text without the added bytes that start at addedAt.
	output         *jinja.Output
	addedAt, added int
	at             dag.Position
}

// Position gives the place in the user's file that wrote an offset of Text.
func (s SQL) Position(offset int) dag.Position {
	switch {
	case s.output == nil || offset < 0 || offset >= s.addedAt && offset < s.addedAt+s.added:
		return s.at
	case offset >= s.addedAt:
		offset -= s.added
	}
	return s.output.Position(offset)
}

// With gives the query with common table expressions before its own. It is called at most once.
func (s SQL) With(ctes []string) SQL {
	if len(ctes) == 0 {
		return s
	}
	added := "with " + strings.Join(ctes, ", ") + "\n"
	if tokens := sqltext.Significant(s.Text); tokens.At(0).Is("WITH") {
		last := tokens.At(0)
		if tokens.At(1).Is("RECURSIVE") {
			last = tokens.At(1)
		}
		s.addedAt, added = last.Offset+len(last.Text), " "+strings.Join(ctes, ", ")+","
	}
	s.Text, s.added = s.Text[:s.addedAt]+added+s.Text[s.addedAt:], len(added)
	return s
}

// Compile renders the node, with the ephemeral models that it reads.
func (x *Context) Compile() (SQL, error) {
	sql, err := x.renderNode()
	if err != nil || x.Parsing {
		return sql, err
	}
	var ctes []string
	err = x.addEphemerals(x.ephemerals, map[*manifest.Node]bool{}, &ctes)
	return sql.With(ctes), err
}

func (x *Context) addEphemerals(nodes []*manifest.Node, added map[*manifest.Node]bool, ctes *[]string) error {
	for _, n := range nodes {
		if added[n] {
			continue
		}
		added[n] = true
		inner := &Context{Invocation: x.Invocation, Manifest: x.Manifest, Node: n, Query: x.Query, Log: x.Log, Unqualified: x.Unqualified}
		sql, err := inner.renderNode()
		if err == nil {
			err = x.addEphemerals(inner.ephemerals, added, ctes)
		}
		if err != nil {
			return err
		}
		x.Volatile = x.Volatile || inner.Volatile
		*ctes = append(*ctes, ctePrefix+n.Alias+" as (\n"+sql.Text+"\n)")
	}
	return nil
}

func (x *Context) renderNode() (sql SQL, err error) {
	sql.at = x.Node.At
	err = x.Do(func(c *jinja.Call) {
		if x.Node.Generic != nil {
			sql.Text = x.callTest(c, x.Node.Generic)
		} else if x.Node.Template != nil {
			sql.output = new(c.Render(x.Node.Template))
			sql.Text = sql.output.Text
		}
	})
	return sql, err
}

// bareCall matches an argument of a test that is a call without its braces.
var bareCall = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\s*(env_var|ref|var|source|doc)\s*\(.+\)\s*$`) })

func (x *Context) callTest(c *jinja.Call, test *manifest.Generic) string {
	name := strings.TrimPrefix(test.Namespace+".test_"+test.Name, ".")
	macro := x.Macro(name)
	if macro == nil && !x.Parsing {
		jinja.Failf("there is no generic test %s", strings.Replace(name, "test_", "", 1))
	}
	args := manifest.Dict(Evaluate(c, manifest.Map(test.Args, func(leaf any) any {
		if text, isText := leaf.(string); isText && strings.Contains(text, "(") && text != test.Column && bareCall().MatchString(text) {
			return "{{ " + text + " }}"
		}
		return leaf
	})))
	if macro == nil || x.Parsing && test.Namespace == "" && x.IsBuiltin(name) {
		return "" // It has no ref or config of its own, or fails when it runs.
	}
	return c.Str(c.Invoke(macro, nil, args))
}

// A Hook is SQL that runs before or after a node.
type Hook struct {
	SQL           string
	InTransaction bool
}

// Hooks lists a node's pre-hook or post-hook, unrendered.
func Hooks(n *manifest.Node, key string) (hooks []Hook) {
	for _, item := range manifest.Items(n.Config[key]) {
		if text, isText := item.(string); isText && strings.HasPrefix(strings.TrimSpace(text), `{"`) {
			if value, err := dag.ParseJSON([]byte(text)); err == nil {
				item = manifest.FromDAG(value)
			}
		}
		if _, isMap := item.(*jinja.Dict); isMap {
			hooks = append(hooks, Hook{manifest.Text(manifest.Get(item, "sql")), manifest.Get(item, "transaction") != false})
		} else {
			hooks = append(hooks, Hook{manifest.Text(item), true})
		}
	}
	return hooks
}

// AllHooks lists both kinds of hook.
func AllHooks(n *manifest.Node) []Hook {
	return slices.Concat(Hooks(n, "pre-hook"), Hooks(n, "post-hook"))
}
