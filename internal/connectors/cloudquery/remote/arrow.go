package remote

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
)

const (
	// frameBytes is the marker and length before each message of an IPC stream.
	// A frame with no message ends the stream.
	frameBytes = 8
	// maxReaders bounds memory against a plugin whose schemas never repeat.
	maxReaders = 4096
)

// A decoder reads the IPC streams of one call. Each repeats its table's schema
// before a few rows, so a reader is kept for each schema and given only what
// follows it. The records of a table thus share one *arrow.Schema.
type decoder struct {
	input   bytes.Reader
	readers map[string]*ipc.Reader
}

func (d *decoder) schema(stream []byte) (*arrow.Schema, error) {
	reader, err := d.open(stream)
	if err != nil {
		return nil, err
	}
	return reader.Schema(), nil
}

func (d *decoder) records(stream []byte, emit func(arrow.RecordBatch) error) error {
	reader, err := d.open(stream)
	if err != nil {
		return err
	}
	for d.input.Len() > frameBytes {
		if !reader.Next() {
			return fmt.Errorf("a record is not valid Arrow: %w", cmp.Or(reader.Err(), io.ErrUnexpectedEOF))
		}
		record := reader.RecordBatch()
		record.Retain() // The reader would empty it at its next step.
		if err := emit(record); err != nil {
			return err
		}
	}
	return nil
}

// open gives a reader that stands just after the stream's schema.
func (d *decoder) open(stream []byte) (*ipc.Reader, error) {
	if len(stream) < frameBytes || int(binary.LittleEndian.Uint32(stream[4:])) > len(stream)-frameBytes {
		return nil, errors.New("a schema is not valid Arrow: it is cut short")
	}
	schema := stream[:frameBytes+binary.LittleEndian.Uint32(stream[4:])]
	reader, known := d.readers[string(schema)]
	if !known {
		d.input.Reset(schema)
		var err error
		if reader, err = ipc.NewReaderFromMessageReader(ipc.NewMessageReader(&d.input)); err != nil {
			return nil, errors.New("a schema is not valid Arrow: " + err.Error()) // A wrapped io.EOF would pass for the end of the call.
		}
		if d.readers == nil || len(d.readers) == maxReaders {
			d.readers = map[string]*ipc.Reader{}
		}
		d.readers[string(schema)] = reader
	}
	d.input.Reset(stream[len(schema):])
	return reader, nil
}
