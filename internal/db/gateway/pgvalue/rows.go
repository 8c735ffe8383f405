package pgvalue

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"math"
	"strings"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db/duckdb"
)

var network = binary.BigEndian

// An appender writes the value in a row that is not NULL.
type appender func(out []byte, row uint64) []byte

// An Encoder writes a result's rows as DataRow messages.
type Encoder struct {
	Columns []duckdb.Column
	// Binary says which columns are wanted in the binary format.
	Binary []bool
	// Zone is the one in which a time with a zone is shown as text.
	Zone *time.Location

	vectors   []duckdb.Vector
	appenders []appender
	err       error
}

// Load readies the encoder for a chunk.
func (e *Encoder) Load(vectors []duckdb.Vector) {
	e.vectors, e.appenders = vectors, e.appenders[:0]
	for i, column := range e.Columns {
		e.appenders = append(e.appenders, e.appenderFor(column.Type, &vectors[i], e.Binary[i]))
	}
}

// AppendRow writes one row of the chunk. It fails if the format cannot hold a value exactly.
func (e *Encoder) AppendRow(out []byte, row uint64) ([]byte, error) {
	start := len(out)
	out = network.AppendUint16(append(out, 'D', 0, 0, 0, 0), uint16(len(e.appenders)))
	for i, write := range e.appenders {
		out = appendField(out, &e.vectors[i], write, row)
	}
	network.PutUint32(out[start+1:], uint32(len(out)-start-1))
	return out, e.err
}

// appendField writes a value after its length, which is -1 for NULL.
func appendField(out []byte, v *duckdb.Vector, write appender, row uint64) []byte {
	start := len(out)
	if out = network.AppendUint32(out, math.MaxUint32); !v.IsNull(row) {
		out = write(out, row)
		network.PutUint32(out[start:], uint32(len(out)-start-4))
	}
	return out
}

func (e *Encoder) appenderFor(kind sqltext.Type, v *duckdb.Vector, binary bool) appender {
	item, isList := itemOf(kind)
	scalar, isScalar := scalarFor(item)
	switch {
	case !isScalar:
		read := v.Values()
		return func(out []byte, row uint64) []byte { return dag.AppendJSON(out, read(row)) }
	case isList:
		items, extent := v.Items()
		list := array{items, extent, e.appenderFor(item, items, binary), scalar.OID}
		if binary {
			return list.appendBinary
		}
		return list.appendText
	case scalar.Category == "N":
		return numberAppender(kind, v, scalar.Size, binary)
	case scalar.Category == "D" || scalar.Category == "T":
		return e.timeAppender(kind.Name, v, binary)
	}
	return otherAppender(kind.Name, v, binary)
}

func otherAppender(name string, v *duckdb.Vector, binary bool) appender {
	switch {
	case name == "BOOLEAN":
		letters := "ft"
		if binary {
			letters = "\x00\x01"
		}
		return func(out []byte, row uint64) []byte { return append(out, letters[duckdb.At[uint8](v, row)&1]) }
	case name == "VARCHAR", name == "JSON", name == "BLOB" && binary:
		return func(out []byte, row uint64) []byte { return append(out, v.Bytes(row)...) }
	case name == "BLOB":
		return func(out []byte, row uint64) []byte { return hex.AppendEncode(append(out, `\x`...), v.Bytes(row)) }
	}
	write := func(out []byte, text string) []byte { return append(out, text...) }
	if binary && name == "UUID" {
		write = appendUUID
	} else if binary && name == "BIT" {
		write = appendBits
	}
	read := v.Values()
	return func(out []byte, row uint64) []byte { return write(out, read(row).(string)) }
}

func appendUUID(out []byte, text string) []byte {
	out, _ = hex.AppendDecode(out, []byte(strings.ReplaceAll(text, "-", ""))) // It has just been printed.
	return out
}

func appendBits(out []byte, bits string) []byte {
	out = network.AppendUint32(out, uint32(len(bits)))
	for i := range len(bits) {
		if i%8 == 0 {
			out = append(out, 0)
		}
		out[len(out)-1] |= (bits[i] - '0') << (7 - i%8)
	}
	return out
}

// An array is a vector of lists of scalars.
type array struct {
	items  *duckdb.Vector
	extent func(row uint64) (offset, length uint64)
	write  appender
	oid    uint32
}

func (a array) appendBinary(out []byte, row uint64) []byte {
	offset, length := a.extent(row)
	start := len(out)
	out = network.AppendUint32(append(out, 0, 0, 0, byte(min(length, 1)), 0, 0, 0, 0), a.oid)
	if length > 0 {
		out = network.AppendUint32(network.AppendUint32(out, uint32(length)), 1)
	}
	for i := offset; i < offset+length; i++ {
		if out = appendField(out, a.items, a.write, i); a.items.IsNull(i) {
			out[start+7] = 1
		}
	}
	return out
}

var arrayEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

func (a array) appendText(out []byte, row uint64) []byte {
	offset, length := a.extent(row)
	out = append(out, '{')
	for i := offset; i < offset+length; i++ {
		if i > offset {
			out = append(out, ',')
		}
		if a.items.IsNull(i) {
			out = append(out, "NULL"...)
			continue
		}
		start := len(out)
		out = a.write(out, i)
		if item := out[start:]; len(item) == 0 || bytes.ContainsAny(item, "{},\"\\ \t\n\r\v\f") || bytes.EqualFold(item, []byte("NULL")) {
			out = append(out[:start], `"`+arrayEscapes.Replace(string(item))+`"`...)
		}
	}
	return append(out, '}')
}
