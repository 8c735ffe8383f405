package tabular

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/internal/db/tablewrite"
)

// A merge leaves alone what a record or a file omits, whatever the others
// have. To tell that from NULL, such rows get database.OmittedColumn.

// markOmitted gives that column to the parts, if some of them lack columns that others have.
func (t *table) markOmitted(ctx context.Context) error {
	if t.Into.Mode != database.Merge || t.omits || len(t.parts) == 1 {
		return nil
	}
	marked := make([]string, len(t.parts))
	for i, part := range t.parts {
		own, err := describe(ctx, t.query, part)
		if err != nil {
			return err
		}
		marks := bytes.Repeat([]byte("0"), len(t.columns))
		for place, c := range t.columns {
			if !slices.ContainsFunc(own, func(column dag.Column) bool { return strings.EqualFold(column.Name, c.name) }) {
				marks[place], t.omits = '1', true
			}
		}
		marked[i] = fmt.Sprintf("SELECT *, '%s' AS %s FROM (%s)", marks, tablewrite.OmittedColumn, part)
	}
	if t.omits {
		t.parts = marked
	}
	return nil
}

// A span is the columns that a key of the records gives: one, or those of an object that is flattened.
type span struct {
	from, to    int
	isFlattened bool
}

// copyMarked is copyValue for a record, to which it adds the marks of its omitted keys.
func (t *jsonTable) copyMarked(l *lexer, out *bufio.Writer, record *shape) {
	marks := bytes.Repeat([]byte("1"), len(t.names))
	if t.copyFields(l, out, record, marks) > 0 {
		_ = out.WriteByte(',')
	}
	_, _ = fmt.Fprintf(out, `"%s":"%s"}`, tablewrite.OmittedColumn, marks)
}

// copyFields writes an object but for its closing brace, clears the marks of its keys, and counts them.
func (t *jsonTable) copyFields(l *lexer, out *bufio.Writer, object *shape, marks []byte) (count int) {
	_ = out.WriteByte('{')
	for ; l.enter(count, '}'); count++ {
		if count > 0 {
			_ = out.WriteByte(',')
		}
		field := object.field(l, count)
		_, _ = out.Write(l.token)
		_ = out.WriteByte(':')
		columns := t.spans[field]
		if l.value()[0] == '{' && columns.isFlattened {
			t.copyFields(l, out, field, marks)
			_ = out.WriteByte('}')
			continue
		}
		for place := columns.from; place < columns.to; place++ {
			marks[place] = '0'
		}
		l.copyValue(out)
	}
	return count
}
