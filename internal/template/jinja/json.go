package jinja

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"
)

// A JSONValue is an Object that JSON can hold.
type JSONValue interface {
	// JSON returns the value to write in its place.
	JSON() any
}

// A jsonWriter writes as Python's json.dumps does.
type jsonWriter struct {
	*state
	out                   strings.Builder
	indent                *string
	comma, colon          string
	sortKeys, keepUnicode bool
	escapeHTML            bool
}

// JSONDumps returns Python's json.dumps.
func JSONDumps() Func {
	return Func{Params: "obj indent? sort_keys? ensure_ascii? separators?", Run: func(c *Call) any {
		w := newJSONWriter(c, 1)
		w.sortKeys, w.keepUnicode = c.Bool(2), !truth(c.Or(3, true))
		if c.Arg(4) != nil {
			separators := c.unpack(c.Arg(4), 2)
			w.comma, w.colon = c.str(separators[0]), c.str(separators[1])
		}
		w.write(c.Arg(0), 0)
		return w.out.String()
	}}
}

func toJSON(c *Call) any {
	w := newJSONWriter(c, 0)
	w.sortKeys, w.escapeHTML = true, true
	w.write(c.Self, 0)
	return w.out.String()
}

func newJSONWriter(c *Call, indentArg int) *jsonWriter {
	w := &jsonWriter{state: c.state, comma: ", ", colon: ": "}
	if c.Arg(indentArg) != nil {
		indent, isText := plain(c.Arg(indentArg)).(string)
		if !isText {
			indent = c.repeat(" ", c.Int(indentArg))
		}
		w.indent, w.comma = &indent, ","
	}
	return w
}

func (w *jsonWriter) write(value any, depth int) {
	checkNesting(depth)
	checkTextSize(w.out.Len())
	w.spend(1)
	switch value := plain(value).(type) {
	case string:
		w.writeString(value)
	case *List, Tuple, Sequence:
		items, _ := sequence(value)
		w.writeEach("[", "]", items, depth, func(item any) { w.write(item, depth+1) })
	case *Dict:
		keys := slices.Clone(value.keys)
		if w.sortKeys {
			slices.SortFunc(keys, w.compare)
		}
		w.writeEach("{", "}", keys, depth, func(key any) {
			item, _ := value.Get(key)
			if !isText(key) {
				key = w.scalar(key)
			}
			w.write(key, depth)
			w.out.WriteString(w.colon)
			w.write(item, depth+1)
		})
	case JSONValue:
		w.write(value.JSON(), depth+1)
	default:
		w.out.WriteString(w.scalar(value))
	}
}

func (w *jsonWriter) scalar(value any) string {
	switch {
	case value == nil || isOpaque(value):
		return "null"
	case is[bool](value):
		return strings.ToLower(w.str(value))
	case isNaN(value):
		return "NaN"
	case isNumber(value):
		return strings.Replace(w.str(value), "inf", "Infinity", 1)
	}
	panic(problem("%s cannot be written as JSON", TypeName(value)))
}

func (w *jsonWriter) writeEach(opener, closer string, items []any, depth int, write func(any)) {
	newline := func(depth int) {
		if w.indent != nil && len(items) > 0 {
			w.out.WriteString("\n" + w.repeat(*w.indent, depth))
		}
	}
	w.out.WriteString(opener)
	for i, item := range items {
		if i > 0 {
			w.out.WriteString(w.comma)
		}
		newline(depth + 1)
		write(item)
	}
	newline(depth)
	w.out.WriteString(closer)
}

func (w *jsonWriter) writeString(text string) {
	w.spend(len(text) / 8)
	w.out.WriteByte('"')
	for _, r := range text {
		switch short := strings.IndexRune("\"\\\n\r\t\b\f", r); {
		case short >= 0:
			w.out.WriteString(`\` + `"\nrtbf`[short:short+1])
		case r < ' ' || r > '~' && !w.keepUnicode || w.escapeHTML && strings.ContainsRune("<>&'", r):
			checkTextSize(w.out.Len())
			for _, unit := range utf16.AppendRune(nil, r) {
				fmt.Fprintf(&w.out, `\u%04x`, unit)
			}
		default:
			w.out.WriteRune(r)
		}
	}
	w.out.WriteByte('"')
}

// JSON returns what json.dumps does with no options.
func JSON(value any) string {
	w := &jsonWriter{state: newState(Host{}), comma: ", ", colon: ": "}
	w.write(value, 0)
	return w.out.String()
}
