package tasklog

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strconv"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/connectors/object"
)

// An object cannot be appended to, so in a bucket a log is a folder of numbered
// segments. They are written in order, and all but the last are of this size.
const segmentBytes = 512 << 10

func (l Log) segment(index int64) dag.Path { return l.path.Join(fmt.Sprintf("%08d", index)).Path }

// stat gives the log's size. It is a single object, and not segments, if it
// was copied from a disk.
func (l Log) stat(ctx context.Context) (size int64, isSingle bool, err error) {
	for file, err := range l.path.Files.List(ctx, l.path.Path, false) {
		if errors.Is(err, fs.ErrNotExist) {
			break
		} else if err != nil {
			return 0, false, err
		}
		if file.Path.Name() == l.path.Name() {
			return file.Size, true, nil
		}
		if index, err := strconv.ParseInt(file.Path.Name(), 10, 64); err == nil {
			size = max(size, index*segmentBytes+file.Size)
		}
	}
	return size, false, nil
}

func (l Log) openSegments(ctx context.Context) (Reader, error) {
	size, isSingle, err := l.stat(ctx)
	return Reader{io.NewSectionReader(segments{ctx, l, isSingle}, 0, size), io.NopCloser(nil)}, err
}

// segments fetches only the bytes that are asked for.
type segments struct {
	ctx      context.Context
	log      Log
	isSingle bool
}

func (s segments) ReadAt(part []byte, offset int64) (done int, err error) {
	for done < len(part) {
		at, piece := offset+int64(done), part[done:]
		file := s.log.path.Path
		if !s.isSingle {
			file, at = s.log.segment(at/segmentBytes), at%segmentBytes
			piece = piece[:min(int64(len(piece)), segmentBytes-at)]
		}
		content, _, err := s.log.path.Files.ReadRange(s.ctx, file, object.Range{Offset: at, Length: int64(len(piece))})
		if err != nil {
			return done, err
		}
		_, err = io.ReadFull(content, piece)
		if _ = content.Close(); err != nil {
			// Not wrapped, or a short segment's io.EOF would look like the end of the log.
			return done, fmt.Errorf("reading %s: %s", file, err.Error())
		}
		done += len(piece)
	}
	return done, nil
}
