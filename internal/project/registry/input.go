package registry

import (
	"errors"
	"fmt"
	"math/big"
	"strings"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/lib/yamldoc"
	"github.com/pintail-data/pintail/internal/model"
)

// An input is a raw value whose top level has been rendered.
type input struct {
	// value has its own type only if the author wrote it so, or if a template
	// gave exactly one value. Otherwise it is the joined text.
	value  any
	pieces []dag.Piece
	// computed says that value came from {{ … }}, and so did all inside it.
	computed bool
	// rows is what value was, if it came as a query's rows with their types.
	rows *dag.Rows
	// unknown says that a template stands here, which a check cannot render.
	unknown bool
}

// read renders the top level of a raw value.
func (d *decoder) read(raw any) (input, error) {
	switch raw := raw.(type) {
	case input:
		return raw, nil
	case model.Template:
		return d.readTemplate(raw)
	case yamldoc.Spelled:
		return written(raw.Value, raw.Text), nil
	case string:
		return written(raw, raw), nil
	case nil, []any, *dag.Object:
		return input{value: raw}, nil
	case bool, int64, *big.Int, float64, dag.Decimal:
		return written(raw, string(dag.AppendJSON(nil, raw))), nil
	}
	return computed(raw), nil
}

func (d *decoder) readTemplate(t model.Template) (input, error) {
	if d.render == nil {
		if HasMarkup(t) {
			d.incomplete = true
			return input{value: t.Source, unknown: true}, nil
		}
		return d.read(strings.TrimSuffix(t.Source, "\n")) // As Jinja would.
	}
	pieces, err := d.render(t)
	if err != nil {
		return input{}, err
	}
	if len(pieces) == 1 && pieces[0].IsValue {
		in := computed(pieces[0].Value)
		in.pieces = pieces
		return in, nil
	}
	return input{value: join(pieces), pieces: pieces}, nil
}

func written(value any, text string) input {
	return input{value: value, pieces: []dag.Piece{{Text: text}}}
}

func computed(value any) input {
	if rows, ok := value.(*dag.Rows); ok {
		return input{value: rows.Objects(), computed: true, rows: rows}
	}
	return input{value: value, computed: true}
}

// inner returns the raw form of an item of this list or object.
func (in input) inner(item any) any {
	if in.computed {
		return computed(item)
	}
	return item
}

// asPieces returns the input for a Composer.
func (in input) asPieces() []dag.Piece {
	if in.computed && in.pieces == nil {
		return []dag.Piece{{Text: printed(in.value), IsValue: true, Value: in.value}}
	}
	return in.pieces
}

// isScalar reports whether the input has one obvious text. A whole template
// always has, but a null, a list or an object that stands alone has none.
func (in input) isScalar() bool {
	switch in.value.(type) {
	case nil, []any, *dag.Object:
		return in.pieces != nil
	}
	return true
}

func (in input) text() string { return join(in.asPieces()) }

func join(pieces []dag.Piece) string {
	if len(pieces) == 1 {
		return pieces[0].Text
	}
	var text strings.Builder
	for _, piece := range pieces {
		text.WriteString(piece.Text)
	}
	return text.String()
}

// mismatch says that the input is not what its key takes. It quotes only
// short text of the author's, since a value may be a secret.
func (in input) mismatch(want string) error {
	const longest = 60
	got := "a value of another kind"
	switch in.value.(type) {
	case nil:
		if !in.computed {
			return errors.New("expected " + want + ", but no value is given")
		}
		got = "null"
	case []any:
		got = "a list"
	case *dag.Object:
		got = "a map"
	case string:
		got = "text"
	case bool:
		got = "true or false"
	case int64, *big.Int, float64, dag.Decimal:
		got = "this number"
	}
	if len(in.pieces) == 1 && !in.computed && len(in.text()) <= longest {
		got = fmt.Sprintf("%q", in.text())
	}
	return fmt.Errorf("expected %s, not %s", want, got)
}

// plainLeaf turns the types that only templates have into values.
func plainLeaf(leaf any) any {
	switch leaf := leaf.(type) {
	case time.Time:
		return leaf.UTC().Format(time.RFC3339Nano)
	case time.Duration:
		return leaf.Seconds()
	case dag.Date:
		return string(leaf)
	case dag.Ident:
		return string(leaf)
	}
	return leaf
}
