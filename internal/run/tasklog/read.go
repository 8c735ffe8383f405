package tasklog

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/pintail-data/pintail/internal/lib/secret"
)

// A Reader reads a log as it stood when it was opened.
type Reader struct {
	*io.SectionReader
	io.Closer
}

// Open opens a log for reading. One that has no file is empty.
func (l Log) Open(ctx context.Context) (Reader, error) {
	if !l.path.IsLocal() {
		return l.openSegments(ctx)
	}
	file, err := os.Open(l.path.URL)
	if errors.Is(err, fs.ErrNotExist) {
		return Reader{io.NewSectionReader(strings.NewReader(""), 0, 0), io.NopCloser(nil)}, nil
	} else if err != nil {
		return Reader{}, err
	}
	info, err := file.Stat()
	if err != nil {
		return Reader{}, errors.Join(err, file.Close())
	} else if info.IsDir() { // It was copied from a bucket.
		_ = file.Close()
		return l.openSegments(ctx)
	}
	return Reader{io.NewSectionReader(file, 0, info.Size()), file}, nil
}

// Masked gives the log with each byte of a secret replaced by secret.Blot, so that
// offsets do not move. It is for secrets that were not known when the log was
// written. Pass what is read through Text before showing it.
func (r Reader) Masked(masker *secret.Masker) Reader {
	return Reader{io.NewSectionReader(maskedReader{r, masker}, 0, r.Size()), r.Closer}
}

type maskedReader struct {
	log    Reader
	masker *secret.Masker
}

func (b maskedReader) ReadAt(part []byte, offset int64) (int, error) {
	reach := int64(b.masker.Reach())
	start := max(offset-reach, 0)
	text, err := b.log.readRange(start, offset+int64(len(part))+reach)
	if err != nil {
		return 0, err
	}
	b.masker.BlotOut(text)
	return copy(part, text[offset-start:]), nil
}

// readRange reads from start up to end, or to the end of the log.
func (r Reader) readRange(start, end int64) ([]byte, error) {
	text := make([]byte, max(min(end, r.Size())-start, 0))
	if read, err := r.ReadAt(text, start); read < len(text) {
		return nil, err
	}
	return text, nil
}

// Text gives a line of a masked log as valid UTF-8, without its line break.
func Text(line []byte) string {
	var text strings.Builder
	for line = bytes.TrimRight(line, "\r\n"); ; {
		plain, rest, masked := bytes.Cut(line, []byte{secret.Blot})
		text.WriteString(strings.ToValidUTF8(string(plain), "\uFFFD"))
		if !masked {
			return text.String()
		}
		text.WriteString(secret.Hidden)
		for line = rest; len(line) > 0 && line[0] == secret.Blot; {
			line = line[1:]
		}
	}
}
