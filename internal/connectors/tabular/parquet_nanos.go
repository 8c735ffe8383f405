package tabular

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/connectors/object"
)

// A roundedColumn has times that are stored in nanoseconds, and that DuckDB cuts to microseconds.
type roundedColumn struct {
	dag.Column
	leaves []element
}

func (e element) isZonedNanos() bool {
	return strings.Contains(e.Logical, "NanoSeconds") && strings.HasSuffix(e.Read, "WITH TIME ZONE")
}

// checkNanoseconds refuses columns whose nanoseconds would be lost. Most have none, as it is
// pandas' usual unit. DuckDB shows them only in copies whose schemas call the columns something else.
func (r *reader) checkNanoseconds(ctx context.Context, files []file, columns []roundedColumn) error {
	if len(columns) == 0 {
		return nil
	}
	chunks, err := r.findChunks(ctx, files, columns)
	if err != nil {
		return err
	}
	copies := make([]file, len(files))
	err = inParallel(ctx, len(files), func(ctx context.Context, i int) (err error) {
		copies[i].path, err = r.copyRelabelled(ctx, files[i], chunks[files[i].path], columns)
		return err
	})
	if err != nil {
		return err
	}
	found, err := r.query(ctx, "SELECT "+joinEach(columns, roundedColumn.hasNanoseconds)+" FROM read_parquet("+fileList(copies)+")")
	if err != nil {
		return err
	}
	for i, c := range columns {
		if found.Values[0][i] == true {
			return fmt.Errorf("column %q has times with nanoseconds, which %s cannot hold; have them written without a time zone and not as INT96, "+
				"or cut them to microseconds by reading the files with read_parquet in a transform task", c.Name, c.Type)
		}
	}
	return nil
}

// findChunks returns, for each file, the parts that hold the columns' values.
func (r *reader) findChunks(ctx context.Context, files []file, columns []roundedColumn) (map[string][]object.Range, error) {
	leaves := joinEach(columns, func(c roundedColumn) string {
		return joinEach(c.leaves, func(e element) string { return fmt.Sprint(e.leaf) })
	})
	type chunk struct {
		Path string
		object.Range
	}
	chunks := map[string][]object.Range{}
	return chunks, eachRow(ctx, r, fmt.Sprintf(`SELECT file_name AS path, least(nullif(dictionary_page_offset, 0), nullif(data_page_offset, 0)) AS "offset", `+
		"total_compressed_size AS length FROM parquet_metadata(%s) WHERE column_id IN (%s) AND num_values > 0", pathsOf(files), leaves),
		func(c chunk) { chunks[c.Path] = append(chunks[c.Path], c.Range) })
}

// copyRelabelled makes a sparse copy of a file, with only some chunks and a relabelled footer.
func (r *reader) copyRelabelled(ctx context.Context, f file, chunks []object.Range, columns []roundedColumn) (_ string, err error) {
	copied, err := r.createCopy(f, "times.parquet")
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, copied.Close()) }()
	copyPart := func(to io.Writer, part object.Range) error {
		content, _, err := r.Files.ReadRange(ctx, dag.Path{URL: f.path}, part)
		if err != nil {
			return err
		}
		defer content.Close()
		_, err = io.CopyN(to, content, part.Length)
		return err
	}
	// A file starts with its mark, and ends with its footer, the footer's length and the mark.
	const mark, trailerSize = "PAR1", 8
	end := int64(len(mark))
	for _, part := range chunks {
		if err := copyPart(io.NewOffsetWriter(copied, part.Offset), part); err != nil {
			return "", err
		}
		end = max(end, part.Offset+part.Length)
	}
	var trailer, footer bytes.Buffer
	if err := copyPart(&trailer, object.Range{Offset: -trailerSize, Length: trailerSize}); err != nil {
		return "", err
	}
	length := int64(binary.LittleEndian.Uint32(trailer.Bytes()))
	if err := copyPart(&footer, object.Range{Offset: -trailerSize - length, Length: length}); err != nil {
		return "", err
	}
	tail := relabel(footer.String(), columns)
	_, err = copied.WriteAt(append(binary.LittleEndian.AppendUint32([]byte(tail), uint32(len(tail))), mark...), end)
	return copied.Name(), err
}

// relabel edits a footer, which is in Thrift's compact encoding.
func relabel(footer string, columns []roundedColumn) string {
	// TIMESTAMP and TIME with the unit NANOS get isAdjustedToUTC false in place of true.
	edits := []string{"\x8c\x11\x1c\x3c\x00", "\x8c\x12\x1c\x3c\x00", "\x7c\x11\x1c\x3c\x00", "\x7c\x12\x1c\x3c\x00"}
	for _, c := range columns {
		// INT96, required or optional, becomes FIXED_LEN_BYTE_ARRAY of 12.
		name := "\x18" + string(binary.AppendUvarint(nil, uint64(len(c.leaves[0].Name)))) + c.leaves[0].Name
		for _, repetition := range []string{"\x00", "\x02"} {
			edits = append(edits, "\x15\x06\x25"+repetition+name, "\x15\x0e\x15\x18\x15"+repetition+name)
		}
	}
	return strings.NewReplacer(edits...).Replace(footer)
}

// hasNanoseconds returns an aggregate over the relabelled column.
func (c roundedColumn) hasNanoseconds() string {
	switch c.Type {
	case "TIMESTAMP WITH TIME ZONE":
		return fmt.Sprintf("bool_or(epoch_ns(%s) %% 1000 <> 0 AND isfinite(%[1]s))", ident(c.Name))
	case "TIMESTAMP":
		// INT96 starts with the nanoseconds of the day, lowest byte first. Each byte's worth is taken modulo 1000.
		var terms []string
		for i, worth := range []int{1, 256, 536, 216, 296, 776} {
			terms = append(terms, fmt.Sprintf("(TRY_CAST(%s AS BLOB)[1:8]::BIT::BIGINT >> %d & 255) * %d", ident(c.Name), 56-8*i, worth))
		}
		return "bool_or((" + strings.Join(terms, " + ") + ") % 1000 <> 0)"
	}
	return fmt.Sprintf(`bool_or(regexp_matches(%s::VARCHAR, ':\d\d\.\d{7}'))`, ident(c.Name))
}
