package remotefs

import (
	"bytes"
	"context"

	"github.com/apache/thrift/lib/go/thrift"
)

// The numbers that parquet.thrift gives to the fields that lead to a column's bytes.
const (
	rowGroupsField        = 4  // of FileMetaData
	columnsField          = 1  // of RowGroup
	metaDataField         = 3  // of ColumnChunk
	compressedSizeField   = 7  // of ColumnMetaData
	dataOffsetField       = 9  // of ColumnMetaData
	dictionaryOffsetField = 11 // of ColumnMetaData
)

// A layout has the extent of each column of each row group of a Parquet file.
// The groups are equally wide, and the extents in order.
type layout [][]extent

// parseLayout reads a footer that starts at an offset. It returns nil for one
// that is malformed, or whose columns are not in order.
func parseLayout(footer []byte, offset int64) layout {
	f := footerReader{thrift.NewTCompactProtocolConf(&thrift.TMemoryBuffer{Buffer: bytes.NewBuffer(footer)}, nil), context.Background()}
	var groups layout
	err := f.eachOf(rowGroupsField, func() error {
		var columns []extent
		err := f.eachOf(columnsField, func() error {
			column, err := f.column()
			columns = append(columns, column)
			return err
		})
		groups = append(groups, columns)
		return err
	})
	if err != nil || !groups.isOrderly(offset) {
		return nil
	}
	return groups
}

func (l layout) isOrderly(size int64) bool {
	var reached int64
	for _, columns := range l {
		if len(columns) == 0 || len(columns) != len(l[0]) {
			return false
		}
		for _, column := range columns {
			if column.start < reached || column.end < column.start || column.end > size {
				return false
			}
			reached = column.end
		}
	}
	return true
}

type footerReader struct {
	thrift.TProtocol
	ctx context.Context
}

func (f footerReader) column() (extent, error) {
	var size, data, dictionary int64
	number := func(into *int64) func() error {
		return func() (err error) {
			*into, err = f.ReadI64(f.ctx)
			return err
		}
	}
	err := f.fields(map[int16]func() error{metaDataField: func() error {
		return f.fields(map[int16]func() error{
			compressedSizeField: number(&size), dataOffsetField: number(&data), dictionaryOffsetField: number(&dictionary),
		})
	}})
	// Some writers give 0 for a dictionary that is not there.
	if 0 < dictionary && dictionary < data {
		data = dictionary
	}
	return extent{data, data + size}, err
}

// eachOf reads a struct, and has read read each item of one list in it.
func (f footerReader) eachOf(field int16, read func() error) error {
	return f.fields(map[int16]func() error{field: func() error {
		_, count, err := f.ReadListBegin(f.ctx)
		for ; count > 0 && err == nil; count-- {
			err = read()
		}
		return err
	}})
}

// fields reads a struct, and skips the fields that have no reader.
func (f footerReader) fields(readers map[int16]func() error) error {
	if _, err := f.ReadStructBegin(f.ctx); err != nil {
		return err
	}
	for {
		_, kind, field, err := f.ReadFieldBegin(f.ctx)
		switch read := readers[field]; {
		case err != nil:
		case kind == thrift.STOP:
			return f.ReadStructEnd(f.ctx)
		case read != nil:
			err = read()
		default:
			err = f.Skip(f.ctx, kind)
		}
		if err != nil {
			return err
		}
	}
}
