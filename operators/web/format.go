package web

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"path"
	"strings"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/connectors/tabular"
	"github.com/pintail-data/pintail/internal/lib/contentcoding"
)

func isJSON(format string) bool { return format == "json" || format == "ndjson" }

func isBinary(format string) bool { return format == "parquet" || format == "xlsx" }

// formatCalled reads a file's extension, or the last word of a media type.
func formatCalled(word string) string {
	switch word = word[strings.LastIndexAny(word, "./+-")+1:]; word {
	case "jsonlines":
		return "ndjson"
	case "values": // text/tab-separated-values
		return "tsv"
	case "sheet": // application/vnd.openxmlformats-officedocument.spreadsheetml.sheet
		return "xlsx"
	}
	return formatOfFile(dag.Path{URL: "." + word})
}

func formatOfFile(file dag.Path) string {
	format, _ := tabular.FormatOf(file.URL)
	return format
}

// A content is a response's body, and what is known of it.
type content struct {
	*bufio.Reader
	// format is empty if nothing shows it, and isGuess if only the first byte does.
	format  string
	isGuess bool
	charset string
}

func openContent(response *http.Response, format string) (content, error) {
	// Go unpacks only gzip, which is all that it asks for. A bucket sends what it has.
	body, err := contentcoding.Unpack(response.Body, response.Header.Get("Content-Encoding"))
	if err != nil {
		return content{}, err
	}
	response.Body = body
	mediaType, params, _ := mime.ParseMediaType(response.Header.Get("Content-Type")) // Without one, other signs serve.
	c := content{
		Reader:  bufio.NewReaderSize(response.Body, 64<<10),
		format:  cmp.Or(format, formatCalled(mediaType), formatCalled(path.Ext(response.Request.URL.Path))),
		charset: params["charset"],
	}
	start, err := c.Peek(64)
	switch start = bytes.TrimLeft(start, " \t\r\n\ufeff"); {
	case c.format != "":
	case bytes.HasPrefix(start, []byte("PAR1")):
		c.format = "parquet"
	case bytes.HasPrefix(start, []byte("PK\x03\x04")):
		c.format = "xlsx"
	case bytes.IndexAny(start, "[{") == 0:
		c.format, c.isGuess = "json", true
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return c, err
}

// copyTo writes the body with a compression, unless it comes with that one.
func (c content) copyTo(file io.Writer, compression string) (err error) {
	var packer io.WriteCloser
	start, _ := c.Peek(4) // openContent has reported any error.
	switch {
	case compression == "gzip" && !bytes.HasPrefix(start, []byte("\x1f\x8b")):
		packer = gzip.NewWriter(file)
	case compression == "zstd" && !bytes.HasPrefix(start, []byte("\x28\xb5\x2f\xfd")):
		if packer, err = zstd.NewWriter(file); err != nil {
			return err
		}
	default:
		_, err = io.Copy(file, c)
		return err
	}
	_, err = io.Copy(packer, c)
	return cmp.Or(err, packer.Close())
}

// text returns the body in UTF-8. JSON is in it already, whatever its server claims.
func (c content) text() (io.Reader, error) {
	var decoder transform.Transformer = transform.Nop
	if c.charset != "" && !isJSON(c.format) {
		encoding, err := htmlindex.Get(c.charset)
		if err != nil {
			return nil, fmt.Errorf("the response's charset %q is unknown; save it as it is with to", c.charset)
		}
		if encoding != unicode.UTF8 {
			decoder = encoding.NewDecoder()
		}
	}
	return transform.NewReader(c, unicode.BOMOverride(decoder)), nil
}
