package yamldoc

import (
	"errors"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
)

const (
	maxDepth = 500
	// The library builds a whole tree before it can be asked anything, at some
	// 200 bytes a value. Every value but the first follows one of the separators.
	separators    = ",:-?[{"
	maxSeparators = 2_000_000
	// Aliases may add baseAliasWeight to a file, and more as the file grows.
	// A node weighs 1, and so does each bytesPerWeight of its text.
	baseAliasWeight    = 500_000
	aliasWeightPerByte = 2
	bytesPerWeight     = 64
)

// Parse reads text that holds one document. An empty text gives a Null node.
// The node is nil if the problems are such that the text cannot be read at all.
// Problems have no excerpts yet.
func Parse(file, text string) (*Node, model.Problems) {
	documents, problems := ParseAll(file, text)
	switch {
	case len(documents) == 0 && len(problems) > 0:
		return nil, problems
	case len(documents) == 0:
		return &Node{At: dag.Position{File: file, Line: 1, Column: 1}}, nil
	case len(documents) > 1:
		problems = append(problems, model.Problemf(documents[1].At, "a second YAML document starts here; give it a file of its own"))
	}
	return documents[0], problems
}

// ParseAll reads each document that is not empty. It returns none if the
// problems are such that the text cannot be read at all.
func ParseAll(file, text string) ([]*Node, model.Problems) {
	if len(text) > model.MaxFileBytes {
		return nil, model.Problems{tooLarge(file)}
	}
	if countSeparators(text) > maxSeparators {
		return nil, model.Problems{model.Problemf(dag.Position{File: file},
			"the file has too many values (over 2,000,000 commas, colons, dashes and brackets); keep data in a file of its own, and load that")}
	}
	p := parser{file: file, text: text, maxAliasWeight: baseAliasWeight + aliasWeightPerByte*len(text)}
	decoder := yaml.NewDecoder(strings.NewReader(text))
	var documents []*Node
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return documents, p.problems
		} else if err != nil {
			return nil, append(p.problems, p.explain(err))
		}
		for _, content := range document.Content {
			if root := p.node(content, 0); root.Kind != Null {
				documents = append(documents, root)
			}
		}
		if p.fatal {
			return nil, p.problems
		}
	}
}

func countSeparators(text string) (count int) {
	for _, separator := range separators {
		count += strings.Count(text, string(separator))
	}
	return count
}

// A parser turns the library's nodes into ours.
type parser struct {
	file, text string
	lines      []string
	problems   model.Problems
	fatal      bool

	anchors map[*yaml.Node]anchor
	// weight and deepest measure the tree so far, as if aliases were copies.
	weight, deepest             int
	aliasWeight, maxAliasWeight int
}

// An anchor is a finished node that aliases may share.
type anchor struct {
	node           *Node
	weight, height int
}

func (p *parser) at(source *yaml.Node) dag.Position {
	return dag.Position{File: p.file, Line: source.Line, Column: source.Column}
}

// line returns a line of the text, counting from 1.
func (p *parser) line(number int) string {
	if p.lines == nil {
		p.lines = strings.Split(p.text, "\n")
	}
	if number < 1 || number > len(p.lines) {
		return ""
	}
	return strings.TrimSuffix(p.lines[number-1], "\r")
}

func (p *parser) report(source *yaml.Node, format string, args ...any) {
	p.problems = append(p.problems, model.Problemf(p.at(source), format, args...))
}

// refuse reports a problem after which the tree is of no use.
func (p *parser) refuse(source *yaml.Node, format string, args ...any) *Node {
	p.report(source, format, args...)
	p.fatal = true
	return &Node{}
}

func (p *parser) node(source *yaml.Node, depth int) *Node {
	if source.Kind == yaml.AliasNode {
		return p.alias(source, depth)
	}
	if source.Anchor == "" {
		return p.build(source, depth)
	}
	weight, deepest := p.weight, p.deepest
	p.deepest = depth
	node := p.build(source, depth)
	if p.anchors == nil {
		p.anchors = map[*yaml.Node]anchor{}
	}
	p.anchors[source] = anchor{node: node, weight: p.weight - weight, height: p.deepest - depth}
	p.deepest = max(p.deepest, deepest)
	return node
}

func (p *parser) alias(source *yaml.Node, depth int) *Node {
	target, finished := p.anchors[source.Alias]
	switch {
	case p.fatal && !finished, p.aliasWeight > p.maxAliasWeight:
		return &Node{} // The cause has been reported.
	case !finished:
		return p.refuse(source, "the alias *%s stands inside its own anchor", source.Value)
	case depth+target.height > maxDepth:
		return p.tooDeep(source)
	}
	p.weight += target.weight
	p.deepest = max(p.deepest, depth+target.height)
	if p.aliasWeight += target.weight; p.aliasWeight > p.maxAliasWeight {
		return p.refuse(source, "aliases expand this file past the limit; repeat less through *%s", source.Value)
	}
	return target.node
}

func (p *parser) tooDeep(source *yaml.Node) *Node {
	if p.fatal {
		return &Node{}
	}
	return p.refuse(source, nestedTooDeep)
}

func (p *parser) build(source *yaml.Node, depth int) *Node {
	if depth > maxDepth {
		return p.tooDeep(source)
	}
	p.weight += 1 + len(source.Value)/bytesPerWeight
	p.deepest = max(p.deepest, depth)
	if source.Style&yaml.TaggedStyle != 0 && !knownTag(source.Tag) {
		p.report(source, "the YAML tag %s is not supported; if the value is text, put it in quotes", source.Tag)
	}
	switch source.Kind {
	case yaml.SequenceNode:
		list := &Node{Kind: List, At: p.at(source), Items: make([]*Node, len(source.Content))}
		for i, item := range source.Content {
			list.Items[i] = p.node(item, depth+1)
		}
		return list
	case yaml.MappingNode:
		return p.mapping(source, depth)
	default:
		return p.scalar(source)
	}
}

func knownTag(tag string) bool {
	return slices.Contains([]string{"!!str", "!!int", "!!float", "!!bool", "!!null", "!!seq", "!!map", "!!timestamp", "!!merge"}, tag)
}

func (p *parser) mapping(source *yaml.Node, depth int) *Node {
	size := len(source.Content) / 2
	node := &Node{Kind: Map, At: p.at(source), Entries: make([]Entry, 0, size)}
	lineOf := make(map[string]int, size)
	var merges []Entry
	mergeAt := 0
	for pair := range slices.Chunk(source.Content, 2) {
		if pair[0].Kind == yaml.MappingNode && source.Style&yaml.FlowStyle != 0 {
			return p.refuse(source, unquotedTemplate)
		}
		key, value := p.node(pair[0], depth+1), p.node(pair[1], depth+1)
		switch line, repeated := lineOf[key.Text]; {
		case key.Kind == List || key.Kind == Map:
			p.report(pair[0], "a key must be text, not %s; put it in quotes", key.Kind)
		case pair[0].Tag == "!!merge":
			merges, mergeAt = append(merges, p.merged(pair[1], value)...), len(node.Entries)
		case repeated:
			p.report(pair[0], "duplicate key %q; it is first given on line %d", key.Text, line)
		default:
			lineOf[key.Text] = pair[0].Line
			node.Entries = append(node.Entries, Entry{Key: key.Text, At: p.at(pair[0]), Value: value})
		}
	}
	// A map's own keys win over merged ones, and an earlier merge over a later.
	kept := merges[:0]
	for _, entry := range merges {
		if _, given := lineOf[entry.Key]; !given {
			lineOf[entry.Key] = entry.At.Line
			kept = append(kept, entry)
		}
	}
	node.Entries = slices.Insert(node.Entries, mergeAt, kept...)
	return node
}

// merged returns the entries that the value of a << key brings.
func (p *parser) merged(source *yaml.Node, value *Node) []Entry {
	maps := value.Items
	if value.Kind != List {
		maps = []*Node{value}
	}
	var entries []Entry
	for _, item := range maps {
		if item.Kind != Map && !p.fatal {
			p.report(source, "<< takes a map or a list of maps, not %s", item.Kind)
		}
		entries = append(entries, item.Entries...)
	}
	return entries
}
