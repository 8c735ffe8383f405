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

// Open is the one way in which a log is read. One that has no file is empty.
func (l Log) Open(ctx context.Context) (Reader, error) {
	if !l.at.IsLocal() {
		return l.openSegments(ctx)
	}
	file, err := os.Open(l.at.URL)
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

// Masked gives the log with its secrets blotted out, wherever a read starts or
// ends. Those known at the time were masked as it was written; this is for the
// rest. Offsets stay as they are, and Text makes what is read fit to show.
func (r Reader) Masked(masker *secret.Masker) Reader {
	return Reader{io.NewSectionReader(blotter{r, masker}, 0, r.Size()), r.Closer}
}

type blotter struct {
	log    Reader
	masker *secret.Masker
}

func (b blotter) ReadAt(part []byte, offset int64) (int, error) {
	reach := int64(b.masker.Reach())
	start := max(offset-reach, 0)
	text, err := b.log.between(start, offset+int64(len(part))+reach)
	if err != nil {
		return 0, err
	}
	b.masker.BlotOut(text)
	return copy(part, text[offset-start:]), nil
}

// between reads from start up to end, or to the end of the log.
func (r Reader) between(start, end int64) ([]byte, error) {
	text := make([]byte, max(min(end, r.Size())-start, 0))
	if read, err := r.ReadAt(text, start); read < len(text) {
		return nil, err
	}
	return text, nil
}

// Text spells a line of a masked log as UTF-8, without its line break.
func Text(line []byte) string {
	var text strings.Builder
	for line = bytes.TrimRight(line, "\r\n"); ; {
		plain, rest, blotted := bytes.Cut(line, []byte{secret.Blot})
		text.WriteString(strings.ToValidUTF8(string(plain), "\uFFFD"))
		if !blotted {
			return text.String()
		}
		text.WriteString(secret.Hidden)
		for line = rest; len(line) > 0 && line[0] == secret.Blot; {
			line = line[1:]
		}
	}
}
