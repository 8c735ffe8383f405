package parse

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pintail-data/pintail/internal/frontend/dbt/compile"
	"github.com/pintail-data/pintail/internal/frontend/dbt/manifest"
	"github.com/pintail-data/pintail/internal/lib/yamldoc"
	"github.com/pintail-data/pintail/internal/template/jinja"
)

// testConfigKeys may stand among a test's arguments.
const testConfigKeys = " severity tags enabled where limit warn_if error_if fail_calc store_failures store_failures_as meta database schema alias "

func (p *parser) declareTests(subject *manifest.Node, e *properties) {
	for i, column := range e.columns {
		for _, node := range itemsOf(column, "tests", "data_tests") {
			p.declareTest(subject, e, node, &subject.Columns[i])
		}
	}
	for _, node := range e.tests {
		p.declareTest(subject, e, node, nil)
	}
}

// A declaration is a generic test as YAML gives it.
type declaration struct {
	macro, name, description string
	args, config             *jinja.Dict
}

func readDeclaration(node *yamldoc.Node) (d declaration, ok bool) {
	d = declaration{macro: node.Text, args: &jinja.Dict{}, config: &jinja.Dict{}}
	if named := node.Get("test_name"); named != nil {
		d.macro = named.Text
	} else if len(node.Entries) == 1 {
		d.macro, node = node.Entries[0].Key, node.Entries[0].Value
	}
	for _, entry := range node.Entries {
		switch value := manifest.YAMLValue(entry.Value); {
		case entry.Key == "test_name":
		case entry.Key == "name":
			d.name = manifest.Text(value)
		case entry.Key == "description":
			d.description = manifest.Text(value)
		case entry.Key == "arguments":
			d.args = manifest.Joined(d.args, manifest.Dict(value))
		case entry.Key == "config":
			d.config = manifest.Joined(d.config, manifest.Dict(value))
		case strings.Contains(testConfigKeys, " "+entry.Key+" "):
			d.config.Set(entry.Key, value)
		default:
			d.args.Set(entry.Key, value)
		}
	}
	return d, d.macro != ""
}

func (p *parser) declareTest(subject *manifest.Node, e *properties, node *yamldoc.Node, column *manifest.Column) {
	d, ok := readDeclaration(node)
	if !ok {
		p.report(node.At, "a test is a name, or a map from one name to its arguments")
		return
	}
	test, inherited := &manifest.Generic{Name: d.macro, Args: d.args}, manifest.Config{}
	if namespace, name, qualified := strings.Cut(d.macro, "."); qualified {
		test.Namespace, test.Name = namespace, name
	}
	if column != nil {
		if test.Column = column.Name; manifest.Flag(cmp.Or(manifest.Get(column.Properties, "quote"), manifest.Get(subject.Config["quoting"], "column"))) {
			test.Column = `"` + column.Name + `"`
		}
		test.Args.Set("column_name", test.Column)
		inherited.Set("tags", manifest.Get(column.Properties, "tags"))
		inherited.Set("tags", manifest.Get(column.Properties, "config", "tags"))
	}
	name, alias := testNames(subject, test)
	if d.name != "" {
		name, alias = d.name, d.name
	}
	if alias != name {
		inherited.Set("alias", alias)
	}
	test.Args.Set("model", "{{ get_where_subquery("+callOf(subject)+") }}")

	n := p.newNode(e.file, manifest.Test, name)
	n.ID, n.At, n.Generic, n.Subject, n.Description = n.ID+"."+testHash(name, test), node.At, test, subject, d.description
	x := p.context(n)
	if p.note(x.Do(func(c *jinja.Call) { d.config = manifest.Dict(compile.Evaluate(c, d.config)) })) {
		return
	}
	_, err := x.Compile()
	if p.configure(n, append(x.Configs, inherited.Dict(), d.config)...); n.Config.Flag("enabled", true) && !p.note(err) {
		n.Refs = x.Refs
		p.add(n)
	}
}

func callOf(n *manifest.Node) string {
	switch {
	case n.Kind == manifest.Source:
		return fmt.Sprintf("source('%s', '%s')", n.SourceName, n.Name)
	case n.Version != "":
		return fmt.Sprintf("ref('%s', version='%s')", n.Name, n.Version)
	}
	return fmt.Sprintf("ref('%s')", n.Name)
}

func sortedKeys(dict *jinja.Dict) (keys []string) {
	for key := range dict.All() {
		keys = append(keys, manifest.Text(key))
	}
	slices.Sort(keys)
	return keys
}

var notWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\W+`) })

// testNames gives the name that dbt gives a test, and the shorter one of its table.
func testNames(subject *manifest.Node, test *manifest.Generic) (name, alias string) {
	var words []string
	for _, key := range sortedKeys(test.Args) {
		value := manifest.Get(test.Args, key)
		parts := []any{value}
		switch value := value.(type) {
		case *jinja.List:
			parts = value.Items
		case *jinja.Dict:
			parts = nil
			for _, item := range value.All() {
				parts = append(parts, item)
			}
		}
		for _, part := range parts {
			words = append(words, notWord().ReplaceAllString(jinja.Str(part), "_"))
		}
	}
	start := test.Name + "_" + subject.Name
	if subject.Kind == manifest.Source {
		start = "source_" + test.Name + "_" + subject.SourceName + "_" + subject.Name
	} else if subject.Version != "" {
		start += "_v" + subject.Version
	}
	if test.Namespace != "" {
		start = test.Namespace + "_" + start
	}
	const longestAlias, keptStart = 63, 30
	if name = start + "_" + strings.Join(words, "__"); len(name) <= longestAlias {
		return name, name
	}
	return name, start[:min(len(start), keptStart)] + "_" + compile.MD5(name)
}

// testHash gives the end of a test's id, which tools that read run_results.json know it by.
func testHash(name string, test *manifest.Generic) string {
	var canonical func(value any) any
	canonical = func(value any) any {
		switch value := value.(type) {
		case *jinja.Dict:
			sorted := &jinja.Dict{}
			for _, key := range sortedKeys(value) {
				sorted.Set(key, canonical(manifest.Get(value, key)))
			}
			return sorted
		case *jinja.List:
			list := &jinja.List{}
			for _, item := range value.Items {
				list.Items = append(list.Items, canonical(item))
			}
			return list
		}
		return jinja.Str(value)
	}
	digest := compile.MD5(name + jinja.Str(canonical(manifest.NewDict("namespace", manifest.OrNone(test.Namespace), "name", test.Name, "kwargs", test.Args))))
	return digest[len(digest)-10:]
}

// declareUnitTest adds a unit test, for each version of its model that it covers.
func (p *parser) declareUnitTest(test *manifest.Node, e *properties) {
	name := e.text("model")
	test.ID, test.FQN = "unit_test."+e.pkg.Name+"."+name+"."+test.Name, e.fqn(name, test.Name)
	test.Properties, test.Description = e.value, e.text("description")
	if p.configure(test, e.config()); !test.Config.Flag("enabled", true) {
		return
	}
	for _, rows := range append(slices.Clone(manifest.Items(manifest.Get(e.value, "given"))), manifest.Get(e.value, "expect")) {
		p.readFixture(test, manifest.Dict(rows))
	}
	include, exclude := manifest.Texts(manifest.Get(e.value, "versions", "include")), manifest.Texts(manifest.Get(e.value, "versions", "exclude"))
	if p.manifest.Resolve(manifest.Ref{Name: name}, e.pkg) == nil {
		p.warn(test.At, "the unit test is left out, as %s", p.manifest.Missing(manifest.Ref{Name: name}))
	}
	for _, subject := range p.manifest.Nodes {
		if subject.Kind != manifest.Model || subject.Name != name || slices.Contains(exclude, subject.Version) || include != nil && !slices.Contains(include, subject.Version) {
			continue
		}
		n := *test
		if n.Subject, n.Refs = subject, []manifest.Ref{{Package: subject.Package.Name, Name: name, Version: subject.Version}}; subject.Version != "" {
			n.ID += "_v" + subject.Version
		}
		p.add(&n)
	}
}

// readFixture puts the text of a fixture's file in place of its name.
func (p *parser) readFixture(test *manifest.Node, rows *jinja.Dict) {
	name := manifest.Text(manifest.Get(rows, "fixture"))
	if name == "" {
		return
	}
	name += "." + manifest.Text(manifest.Get(rows, "format"))
	f, found := p.fixtures[[2]string{test.Package.Name, name}]
	if !found {
		p.report(test.At, "there is no file %s among the tests' fixtures", name)
		return
	}
	text, _, err := p.files.text(f.name())
	p.note(err)
	rows.Set("rows", text)
}
