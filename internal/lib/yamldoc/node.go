// Package yamldoc reads YAML into a small tree that knows where each of its
// parts stands in the file.
package yamldoc

import (
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
)

// A Kind is a node's type.
type Kind uint8

// The kinds of node.
const (
	Null Kind = iota
	Bool
	Number
	String
	List
	Map
)

// String names the kind as an error message would.
func (k Kind) String() string {
	return [...]string{"nothing", "true or false", "a number", "text", "a list", "a map"}[k]
}

// A Node is a YAML value, with aliases and merges resolved. Aliases share
// their anchor's node, so a tree must not be changed.
type Node struct {
	Kind Kind
	At   dag.Position
	// Text is a scalar as it was written, without quotes or escapes.
	Text    string
	Items   []*Node
	Entries []Entry

	scalar   any // A Bool's or a Number's value.
	verbatim bool
	// The first character of a String stands after its quote or block header.
	textLine, textColumn int
}

// An Entry is one key of a map.
type Entry struct {
	Key string
	// At is where the key stands.
	At    dag.Position
	Value *Node
}

// A Spelled is a number or boolean that would print otherwise than it was
// written, such as 1.10 or True. A key that takes text wants the spelling.
type Spelled struct {
	Text  string
	Value any
}

// Get returns the value of a map's key, or nil. A nil node has no keys.
func (n *Node) Get(key string) *Node {
	if n == nil {
		return nil
	}
	for _, entry := range n.Entries {
		if entry.Key == key {
			return entry.Value
		}
	}
	return nil
}

// Template returns a scalar's text along with its place in the file.
func (n *Node) Template() model.Template {
	at := dag.Position{File: n.At.File, Line: n.textLine, Column: n.textColumn}
	return model.Template{Source: n.Text, At: at, Verbatim: n.verbatim}
}

// Value returns the node as a value, as package dag lists them.
func (n *Node) Value() any {
	return n.convert(func(leaf *Node) any {
		if leaf.Kind == String {
			return leaf.Text
		}
		return leaf.scalar
	})
}

// Raw is like Value, but each string is a dag.Template, and a scalar whose
// spelling would be lost is a Spelled.
func (n *Node) Raw() any {
	return n.convert(func(leaf *Node) any {
		switch {
		case leaf.Kind == String:
			return leaf.Template()
		case leaf.Kind != Null && string(dag.AppendJSON(nil, leaf.scalar)) != leaf.Text:
			return Spelled{Text: leaf.Text, Value: leaf.scalar}
		}
		return leaf.scalar
	})
}

func (n *Node) convert(leaf func(*Node) any) any {
	switch n.Kind {
	case List:
		list := make([]any, len(n.Items))
		for i, item := range n.Items {
			list[i] = item.convert(leaf)
		}
		return list
	case Map:
		object := &dag.Object{}
		for _, entry := range n.Entries {
			object.Set(entry.Key, entry.Value.convert(leaf))
		}
		return object
	default:
		return leaf(n)
	}
}
