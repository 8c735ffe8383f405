package tabular

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/connectors/object"
)

// findEncoding returns the named encoding, or nil for UTF-8.
func findEncoding(name string) (encoding.Encoding, error) {
	if name == "" {
		return nil, nil
	}
	found, err := htmlindex.Get(strings.Replace(strings.ToLower(name), "latin-", "latin", 1))
	if err != nil {
		return nil, fmt.Errorf("unknown encoding %q; use a name such as utf-8, utf-16le, windows-1252 or shift_jis", name)
	}
	if found == unicode.UTF8 {
		return nil, nil
	}
	return found, nil
}

func (r *reader) compression(path string) string {
	switch given := option(r.options, "compression", "auto"); given {
	case "auto":
		return compressionOf(path)
	case "none":
		return uncompressed
	default:
		return given
	}
}

// An extent is how much of a file is likely to be read.
type extent bool

const (
	headOnly  extent = true
	wholeFile extent = false
)

// withBytes calls use with a file's content, decompressed.
func (r *reader) withBytes(ctx context.Context, f file, likely extent, use func(io.Reader) error) error {
	content, err := r.open(ctx, f, likely)
	if err != nil {
		return err
	}
	defer content.Close()
	if err = decompress(content, cmp.Or(f.compression, r.compression(f.path)), use); err != nil {
		return fmt.Errorf("%s: %w", f.name(), err)
	}
	return nil
}

// checkNotTruncated refuses a compressed file that is cut short or damaged, of which
// DuckDB would load as much as it could.
func (r *reader) checkNotTruncated(ctx context.Context, f file) error {
	if r.Format == formatParquet || family(r.Format) == formatCSV || r.compression(f.path) == uncompressed {
		return nil // The end of a CSV file is read in any case.
	}
	_, err := r.readTail(ctx, f)
	return err
}

// readTail returns the last bytes of a file's content, which for a compressed one means reading it all.
func (r *reader) readTail(ctx context.Context, f file) (string, error) {
	var tail tailWriter
	if r.compression(f.path) != uncompressed {
		err := r.withBytes(ctx, f, wholeFile, func(content io.Reader) error {
			if _, err := io.Copy(&tail, content); err != nil {
				return fmt.Errorf("the compressed data cannot be read to its end: %w", err)
			}
			return nil
		})
		return string(tail), err
	}
	content, _, err := r.Files.ReadRange(ctx, dag.Path{URL: f.path}, object.Range{Offset: -tailSize})
	if err != nil {
		return "", err
	}
	defer content.Close()
	_, err = io.Copy(&tail, content)
	return string(tail), err
}

const tailSize = 8 << 10

// A tailWriter keeps the last tailSize bytes.
type tailWriter []byte

func (w *tailWriter) Write(data []byte) (int, error) {
	all := append(*w, data[max(len(data)-tailSize, 0):]...)
	*w = all[:copy(all, all[max(len(all)-tailSize, 0):])]
	return len(data), nil
}

func decompress(file io.Reader, compression string, use func(io.Reader) error) error {
	switch compression {
	case uncompressed:
		return use(file)
	case "gzip":
		content, err := gzip.NewReader(file)
		if err != nil {
			return fmt.Errorf("not a gzip file: %w", err)
		}
		return use(content)
	case "zstd":
		content, err := zstd.NewReader(file, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return err
		}
		defer content.Close()
		return use(content)
	}
	return fmt.Errorf("unknown compression %q; choose from gzip, zstd, none", compression)
}

const utf8Mark = "\ufeff"

// withText calls use with a file's text as UTF-8. Its argument plain is true
// if the text is the file's own bytes, so that DuckDB can read them.
func (r *reader) withText(ctx context.Context, f file, likely extent, use func(text io.Reader, plain bool) error) error {
	return r.withBytes(ctx, f, likely, func(content io.Reader) error {
		raw := bufio.NewReader(content)
		start, err := raw.Peek(len(utf8Mark))
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		const leastMarkByte = 0xEF // Every byte-order mark starts with this, or more.
		plain := f.rewritten || r.encoding == nil && (len(start) == 0 || start[0] < leastMarkByte)
		if family(r.Format) == formatCSV {
			plain = plain || string(start) == utf8Mark // DuckDB skips it.
		} else if plain {
			return use(raw, plain) // DuckDB checks its UTF-8.
		}

		var decoder transform.Transformer = transform.Nop
		if r.encoding != nil {
			decoder = r.encoding.NewDecoder()
		}
		err = use(transform.NewReader(raw, transform.Chain(unicode.BOMOverride(decoder), encoding.UTF8Validator)), plain)
		if errors.Is(err, encoding.ErrInvalidUTF8) {
			return errNotUTF8
		}
		return err
	})
}

var errNotUTF8 = errors.New("the text is not UTF-8; name its encoding with the encoding key, such as encoding: windows-1252")

// copyText has rewrite copy a file's text to a scratch file, and returns its path.
func (r *reader) copyText(ctx context.Context, from file, rewrite func(*bufio.Writer, io.Reader) error) (string, error) {
	copied, err := r.createCopy(from, "copy")
	if err != nil {
		return "", err
	}
	out := bufio.NewWriterSize(copied, 64<<10)
	err = r.withText(ctx, from, wholeFile, func(text io.Reader, _ bool) error { return rewrite(out, text) })
	return copied.Name(), errors.Join(err, out.Flush(), copied.Close())
}

// createCopy makes an empty scratch file in the same partitions as another.
func (r *reader) createCopy(of file, name string) (*os.File, error) {
	folder := filepath.Join(r.scratch, fmt.Sprint(r.copies.Add(1)), filepath.Join(of.partitions...))
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, err
	}
	return os.Create(filepath.Join(folder, name))
}
