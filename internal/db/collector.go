package db

import (
	"fmt"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
)

// A collector keeps a result in memory.
type collector struct {
	dag.Rows
	// limit, unless zero, is the most bytes that the rows may take as JSON.
	limit int

	size, keyBytes int
	buffer         []byte
}

// Columns starts the result afresh, as an attempt may be repeated.
func (c *collector) Columns(columns []dag.Column) error {
	c.Rows, c.size, c.keyBytes = dag.Rows{Columns: columns}, len("["), 0
	for _, column := range columns {
		c.keyBytes += len(dag.AppendJSON(nil, column.Name)) + len(":")
	}
	return nil
}

// Row keeps a row, unless it takes the result past its limit.
func (c *collector) Row(values []any) error {
	if c.limit > 0 {
		c.buffer = dag.AppendJSON(c.buffer[:0], values)
		if c.size += len(c.buffer) + c.keyBytes + len(","); c.size > c.limit {
			return fmt.Errorf("the result is over the limit of %d MiB; use transform in place of sql to keep it as a table", c.limit>>20)
		}
	}
	c.Values = append(c.Values, values)
	return nil
}

// sinkOfLast returns the sink for the last of some statements, and else nil.
func sinkOfLast(sink database.RowSink, index, count int) database.RowSink {
	if index < count-1 {
		return nil
	}
	return sink
}
