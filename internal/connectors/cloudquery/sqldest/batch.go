package sqldest

import (
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/pintail-data/pintail/database"
)

// Append adds a record's rows, starting at from, to a batch of its Columns. It
// stops at database.BatchRows, and returns the first row that it left out.
func Append(batch *database.Batch, record arrow.RecordBatch, from int) (next int) {
	return duckDB.columns(record.Schema()).append(batch, record, from)
}

func (all columns) append(batch *database.Batch, record arrow.RecordBatch, from int) (next int) {
	next = min(int(record.NumRows()), from+database.BatchRows-batch.Len())
	for i := range all {
		all[i].append(&batch.Vectors[i], record.Column(i), from, next)
	}
	return next
}

func (c *column) append(vector *database.Vector, values arrow.Array, from, to int) {
	start := len(vector.Nulls)
	vector.Nulls = append(vector.Nulls, make([]bool, to-from)...)
	nulls := vector.Nulls[start:]
	if values.NullN() > 0 {
		for i := range nulls {
			nulls[i] = isNull(values, from+i)
		}
	}
	switch vector.Form {
	case database.AsBool, database.AsInt:
		vector.Ints = appendInts(vector.Ints, values, from, to)
	case database.AsFloat:
		vector.Floats = appendFloats(vector.Floats, values, from, to)
		for i, number := range vector.Floats[start:] {
			nulls[i] = nulls[i] || !c.holdsNaN && math.IsNaN(number)
		}
	case database.AsText, database.AsBlob:
		for i, isNull := range nulls {
			switch {
			case isNull:
			case vector.Form == database.AsBlob:
				vector.Data = append(vector.Data, bytesOf(values, from+i)...)
			default:
				vector.Data = c.formatValue(vector.Data, values, from+i)
			}
			vector.Ends = append(vector.Ends, len(vector.Data))
		}
		return
	}
	// Arrow leaves anything at all under a null, and a batch has zero.
	for i, isNull := range nulls {
		if isNull && vector.Form == database.AsFloat {
			vector.Floats[start+i] = 0
		} else if isNull {
			vector.Ints[start+i] = 0
		}
	}
}

func appendInts(out []int64, values arrow.Array, from, to int) []int64 {
	switch values := values.(type) {
	case *array.Int8:
		return appendAs(out, values.Values()[from:to])
	case *array.Int16:
		return appendAs(out, values.Values()[from:to])
	case *array.Int32:
		return appendAs(out, values.Values()[from:to])
	case *array.Int64:
		return append(out, values.Values()[from:to]...)
	case *array.Uint8:
		return appendAs(out, values.Values()[from:to])
	case *array.Uint16:
		return appendAs(out, values.Values()[from:to])
	case *array.Uint32:
		return appendAs(out, values.Values()[from:to])
	case *array.Uint64: // Only for SQLite, where CloudQuery keeps the same 64 bits.
		return appendAs(out, values.Values()[from:to])
	}
	for row := from; row < to; row++ {
		if out = append(out, 0); values.(*array.Boolean).Value(row) {
			out[len(out)-1] = 1
		}
	}
	return out
}

func appendFloats(out []float64, values arrow.Array, from, to int) []float64 {
	switch values := values.(type) {
	case *array.Float32:
		return appendAs(out, values.Values()[from:to])
	case *array.Float64:
		return append(out, values.Values()[from:to]...)
	}
	for _, half := range values.(*array.Float16).Values()[from:to] {
		out = append(out, float64(half.Float32()))
	}
	return out
}

func appendAs[To int64 | float64, From arrow.IntType | arrow.UintType | float32](out []To, numbers []From) []To {
	for _, number := range numbers {
		out = append(out, To(number))
	}
	return out
}

// emptyBatch reserves no room, since a sync may have hundreds of small tables.
func (all columns) emptyBatch() *database.Batch {
	batch := &database.Batch{Vectors: make([]database.Vector, len(all))}
	for i, c := range all {
		batch.Vectors[i].Form = database.FormOf(c.kind)
	}
	return batch
}

// batchLike returns an empty batch with the room that a full one needed.
func batchLike(full *database.Batch) *database.Batch {
	batch := &database.Batch{Vectors: make([]database.Vector, len(full.Vectors))}
	for i, v := range full.Vectors {
		batch.Vectors[i] = database.Vector{
			Form: v.Form, Nulls: make([]bool, 0, len(v.Nulls)), Ints: make([]int64, 0, len(v.Ints)), Floats: make([]float64, 0, len(v.Floats)),
			Data: make([]byte, 0, min(len(v.Data)+len(v.Data)/8, 1<<20)), Ends: make([]int, 0, len(v.Ends)),
		}
	}
	return batch
}

// sizeOf counts the bytes that a batch holds.
func sizeOf(batch *database.Batch) int {
	const perValue = 9
	size := perValue * batch.Len() * len(batch.Vectors)
	for i := range batch.Vectors {
		size += len(batch.Vectors[i].Data)
	}
	return size
}
