package spec

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/pintail-data/pintail/internal/lib/yamldoc"
)

// Variables are put in after the YAML is parsed, so that no value can change
// a document's shape. Until then, each ASCII character of a ${…} is moved up
// into a private range, where it is no syntax and keeps its column.
const privateRange = 0xF0000

var (
	reference = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\{[^}\n]+\}`) })
	disguised = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\x{F0024}\x{F007B}[^\x{F007D}]+\x{F007D}`)
	})
)

func hideVariables(text string) string {
	return reference().ReplaceAllStringFunc(text, func(match string) string { return shiftASCII(match, 0, privateRange) })
}

func restoreVariables(text string) string { return shiftASCII(text, privateRange, 0) }

func shiftASCII(text string, from, to rune) string {
	return strings.Map(func(r rune) rune {
		if from <= r && r < from+0x80 {
			return r - from + to
		}
		return r
	}, text)
}

// An expander copies a file's trees, with variables put in.
type expander struct {
	*loader
	lines []string
	// done keeps aliases from being expanded again.
	done map[*yamldoc.Node]*yamldoc.Node
}

func (e *expander) node(source *yamldoc.Node) *yamldoc.Node {
	if node := e.done[source]; node != nil {
		return node
	}
	node := new(*source)
	node.Items, node.Entries = nil, nil
	for _, item := range source.Items {
		node.Items = append(node.Items, e.node(item))
	}
	for _, entry := range source.Entries {
		key := &yamldoc.Node{At: entry.At, Text: entry.Key}
		e.substitute(key)
		node.Entries = append(node.Entries, yamldoc.Entry{Key: key.Text, At: entry.At, Value: e.node(entry.Value)})
	}
	if node.Kind == yamldoc.String {
		if e.substitute(node); !e.unknown[node] && e.isBare(node) {
			node = e.retype(node)
		}
	}
	e.done[source] = node
	return node
}

// isBare reports whether a scalar has no quotes, block header or tag.
func (e *expander) isBare(node *yamldoc.Node) bool {
	start := node.Template().At
	if start.Line != node.At.Line || start.Column-node.At.Column <= 1 || start.Line > len(e.lines) {
		return start == node.At
	}
	line := []rune(e.lines[start.Line-1])
	anchor := line[min(node.At.Column-1, len(line)):min(start.Column-1, len(line))]
	return !strings.ContainsAny(string(anchor), `"'!`)
}

// retype gives bare text the type that CloudQuery would, if all of it is
// one number, boolean, null, […] or {…}.
func (e *expander) retype(node *yamldoc.Node) *yamldoc.Node {
	text := node.Text
	switch text {
	case "yes", "Yes", "YES", "on", "On", "ON": // CloudQuery reads YAML 1.1.
		return e.reparse(node, "true")
	case "no", "No", "NO", "off", "Off", "OFF":
		return e.reparse(node, "false")
	}
	if e.written[node] == "" || strings.ContainsAny(text, "\r\n") {
		return node
	}
	parsed := e.parse(node)
	switch {
	case parsed == nil:
	case parsed.Kind == yamldoc.List && text[0] == '[' && strings.HasSuffix(text, "]"),
		parsed.Kind == yamldoc.Map && text[0] == '{' && strings.HasSuffix(text, "}") && (text == "{}" || strings.Contains(text, ":")),
		(parsed.Kind == yamldoc.Number || parsed.Kind == yamldoc.Bool) && parsed.Text == text,
		text == "", text == "null", text == "~":
		return parsed
	}
	return node
}

// reparse gives a node the value of other text, and leaves it its own.
func (e *expander) reparse(node *yamldoc.Node, value string) *yamldoc.Node {
	parsed, _ := yamldoc.Parse("", value)
	parsed.At, parsed.Text = node.At, node.Text
	e.written[parsed] = e.written[node]
	return parsed
}

// parse reads a node's text as YAML, all of which stands where the node does.
// It gives nil if the text is not YAML.
func (l *loader) parse(node *yamldoc.Node) *yamldoc.Node {
	parsed, problems := yamldoc.Parse("", node.Text)
	if len(problems) > 0 {
		return nil
	}
	var place func(*yamldoc.Node)
	place = func(part *yamldoc.Node) {
		part.At, l.written[part] = node.At, l.written[node]
		for _, item := range part.Items {
			place(item)
		}
		for i, entry := range part.Entries {
			part.Entries[i].At = node.At
			place(entry.Value)
		}
	}
	place(parsed)
	return parsed
}

func (e *expander) substitute(node *yamldoc.Node) {
	if !disguised().MatchString(node.Text) {
		return
	}
	e.written[node] = restoreVariables(node.Text)
	node.Text = disguised().ReplaceAllStringFunc(node.Text, func(match string) string {
		match = restoreVariables(match)
		if path, isFile := strings.CutPrefix(match, "${file:"); isFile {
			return e.file(node, strings.TrimSuffix(path, "}"))
		}
		return e.variable(node, match)
	})
}

// variable gives the value of a ${NAME} or a ${time:…}.
func (e *expander) variable(node *yamldoc.Node, match string) string {
	name := match[len("${") : len(match)-len("}")]
	if moment, isTime := strings.CutPrefix(name, "time:"); isTime {
		text, err := formatTime(moment, e.now)
		if err != nil {
			e.unknown[node] = true
			e.report(node.At, "%v", err)
		}
		return text
	}
	value, set := os.LookupEnv(name)
	if name, _, hasDefault := strings.Cut(name, ":"); !set && hasDefault {
		e.unknown[node] = true
		e.report(node.At, "${%s:…} is not a variable; a spec takes ${NAME}, ${file:PATH} and ${time:WHEN}, with no default", name)
	} else if !set {
		e.missing(node, "the environment variable %s is not set; set it, or add it to .env", name)
	}
	e.mask(name, value)
	return value
}

// file gives a file's text. JSON and PEM stay exactly as they are. Other text
// loses its last line end, and may hold variables of its own.
func (e *expander) file(node *yamldoc.Node, path string) string {
	text, err := yamldoc.ReadFile(path, path)
	if err != nil {
		e.missing(node, "%s", yamldoc.AsProblem(path, err).Summary())
		return ""
	}
	isJSON := json.Valid([]byte(text)) && strings.ContainsAny(text, "{[")
	if !isJSON && !strings.Contains(text, "-----BEGIN ") {
		text = reference().ReplaceAllStringFunc(strings.TrimRight(text, "\n"), func(match string) string { return e.variable(node, match) })
	}
	name := filepath.Base(path)
	if !isJSON && strings.Contains(text, "PRIVATE KEY-----") {
		name = "private_key"
	}
	e.mask(name, text)
	return text
}

func (e *expander) missing(node *yamldoc.Node, format string, args ...any) {
	e.unknown[node] = true
	if !e.forgiving {
		e.report(node.At, format, args...)
	}
}
