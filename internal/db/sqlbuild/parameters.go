package sqlbuild

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/lib/suggest"
)

// A binder shares a script's parameters among its statements.
type binder struct {
	Renderer
	// style is how the script writes its placeholders.
	style style
	list  []any
	named *dag.Object
	// marks counts each ? so far, and highest is the last of list to be used.
	marks, highest int
}

func newBinder(r Renderer, script Script) (*binder, error) {
	b := &binder{Renderer: r}
	switch parameters := script.Parameters.(type) {
	case nil:
		return b, nil
	case []any:
		b.list = parameters
	case *dag.Object:
		b.named = parameters
	default:
		return nil, errors.New("parameters must be a list, for ? or $1, or a map, for $name")
	}
	b.style = styleOf(r.Syntax(), r.Syntax().Significant(script.SQL.text))
	return b, nil
}

// bind numbers a statement's placeholders from 1, and returns their values.
func (b *binder) bind(text string, tokens sqltext.Tokens) (string, []any, error) {
	if len(b.list) == 0 && b.named.Len() == 0 || tokens.At(0).Is("PREPARE") {
		return text, nil, nil
	}
	var out strings.Builder
	args := arguments{Renderer: b.Renderer}
	written, copied := map[string]string{percentSign: "%"}, 0
	for i := 0; i < len(tokens); i++ {
		name, length := b.style(position{tokens, i})
		if length == 0 {
			continue
		}
		if name == "" {
			b.marks++
			name = strconv.Itoa(b.marks)
		}
		if written[name] == "" {
			value, err := b.find(name)
			if err != nil {
				return "", nil, err
			}
			if written[name], err = b.writeNested(value, args.add); err != nil {
				return "", nil, err
			}
		}
		out.WriteString(text[copied:tokens[i].Offset] + " " + written[name] + " ")
		i += length - 1
		copied = tokens[i].Offset + len(tokens[i].Text)
	}
	return out.String() + text[copied:], args.values, nil
}

func (b *binder) find(name string) (any, error) {
	position, err := strconv.Atoi(name)
	switch isNamed := err != nil; {
	case isNamed && b.named == nil:
		return nil, fmt.Errorf("the placeholder %s needs parameters to be a map, but it is a list", name)
	case !isNamed && b.named != nil:
		return nil, errors.New("?, $1 and %s need parameters to be a list, but it is a map")
	case !isNamed && (position < 1 || position > len(b.list)):
		return nil, fmt.Errorf("the SQL asks for parameter %d, but parameters has %d", position, len(b.list))
	case !isNamed:
		b.highest = max(b.highest, position)
		return b.list[position-1], nil
	}
	if value, found := b.named.Get(name); found {
		return value, nil
	}
	return nil, fmt.Errorf("parameters has no %q%s", name, suggest.Hint(name, b.named.Keys()))
}

func (b *binder) checkAllUsed() error {
	if b.highest < len(b.list) {
		return fmt.Errorf("parameters has %d values, but the SQL uses %d", len(b.list), b.highest)
	}
	return nil
}

// arguments are values of the few types that every driver can bind.
type arguments struct {
	Renderer
	values []any
}

// add takes a value, and returns the SQL that stands for it.
func (a *arguments) add(value any) (string, error) {
	spelt, kind := a.typedText(value)
	switch typed := value.(type) {
	case nil, bool, int64, float64:
	case int:
		value = int64(typed)
	case *big.Int, dag.Decimal:
		var err error
		if kind, err = exactType(value); err != nil {
			return "", err
		}
		value = PlainText(value)
	default:
		text := cmp.Or(spelt, PlainText(value))
		if !utf8.ValidString(text) {
			return "", errNotUTF8
		}
		value = text
	}
	a.values = append(a.values, value)
	placeholder := a.Placeholder(len(a.values), value)
	if kind != "" {
		return a.Cast(placeholder, kind), nil
	}
	return placeholder, nil
}
