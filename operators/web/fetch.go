package web

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"unicode/utf8"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/internal/connectors/webclient"
	"github.com/pintail-data/pintail/internal/lib/progress"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/operator"
)

var errTooLarge = errors.New("the response is over 1 MiB, the limit for a result; write it to a file with to, or to a table with output_table")

// A call is one run of the operator.
type call struct {
	*HTTP
	task   *operator.Task
	client *webclient.Client
	first  webclient.Request

	// result is set by a response that needs no more work.
	result any
	// spool gathers the rows of every page, in spoolFormat. It is nil if there are none to gather.
	spool       *os.File
	spoolFormat string
	// kept counts the spool's bytes from pages that arrived whole.
	kept       int64
	projection *projection
	meter      *progress.Meter
}

// fetch takes in every page.
func (c *call) fetch(ctx context.Context) error {
	paging, err := c.paging()
	if err != nil {
		return err
	}
	c.projection = newProjection(c.Columns, database.Mode(c.IfExists) == database.Merge)
	c.projection.separator, c.meter = c.separator(), progress.New("fetching", c.task.Notify)
	pages := newPager(paging, c.first, c.JSON)
	for more := true; more; {
		last, err := c.fetchPage(ctx, pages)
		if err != nil {
			return c.endAt(ctx, pages, err)
		}
		if err := pages.checkAnswer(last, c.Records); err != nil {
			return fmt.Errorf("%s: page %d %w. Nothing was kept%s", pages.request, pages.pages+1, err, c.quote(last.start))
		}
		if c.Paginate == nil {
			return nil
		}
		if path := cmp.Or(paging.Next, paging.Cursor); path != "" && pages.pages == 0 && len(last.fields) == 0 && last.records > 0 {
			if meant := likeliest(path, last.others); meant != "" {
				return fmt.Errorf("the first page has no %q, which paginate names; did you mean %q?", path, meant)
			}
			c.task.Notify(fmt.Sprintf("The first page has no %q, so it is taken to be the only one", path))
		}
		if more, err = pages.advance(last); err != nil {
			return err
		}
	}
	return nil
}

func (c *call) fetchPage(ctx context.Context, pages *pager) (last page, err error) {
	err = c.client.Fetch(ctx, pages.request, func(response *http.Response) (err error) {
		fmt.Fprintf(c.task.Log, "%s: %s\n", pages.request, response.Status)
		last, err = c.receive(ctx, response, pages.paging)
		return err
	})
	return last, err
}

// quote ends a message with the start of a body, if it has any.
func (c *call) quote(body []byte) string {
	if start := c.client.Excerpt(c.first, body); start != "" {
		return "; the response starts with: " + start
	}
	return ""
}

// receive reads one response. It starts afresh if the last try broke off.
func (c *call) receive(ctx context.Context, response *http.Response, paging paging) (last page, err error) {
	last.response = response
	body, err := openContent(response, c.Format)
	switch {
	case err != nil:
	case c.picksRecords():
		body.format = cmp.Or(c.Format, "json")
		err = c.spoolRecords(body, paging, &last)
	case c.To == nil && !c.makesTable() && body.format != "ndjson":
		c.result, err = c.readValue(body)
	case c.To != nil && c.keepsAsItIs(body.format):
		c.result, err = c.save(ctx, body)
	case body.format == "" || body.format == "text" || isJSON(body.format):
		if err = c.spoolRecords(body, paging, &last); err != nil && body.format == "" {
			err = fmt.Errorf("%w; if it is in another format, set format", err)
		}
	default:
		err = c.spoolFile(body)
	}
	return last, err
}

// keepsAsItIs reports whether a response in the format is what to asks for.
func (c *call) keepsAsItIs(format string) bool {
	wanted := formatOfFile(*c.To)
	mayBeWanted := format == "text" || format == "" && !isBinary(wanted) // Those always show themselves.
	return c.Columns.Len() == 0 && c.separator() == "" && (wanted == "" || mayBeWanted || format == wanted)
}

func (c *call) readValue(body content) (any, error) {
	reader, err := body.text()
	if err != nil {
		return nil, err
	}
	text, err := io.ReadAll(io.LimitReader(reader, model.MaxResultBytes+1))
	switch {
	case err != nil || len(text) == 0:
		return nil, err
	case len(text) > model.MaxResultBytes:
		return nil, errTooLarge
	case !utf8.Valid(text):
		return nil, errors.New("the response is not text; write it to a file with to")
	case body.format != "json":
		return string(text), nil
	}
	value, err := dag.ParseJSON(text)
	switch {
	case err == nil:
		return value, nil
	case body.isGuess:
		return string(text), nil
	}
	return nil, fmt.Errorf("the response is not JSON: %w; format: text would keep it as it is%s", err, c.quote(text))
}

// startPage readies the spool for a page, dropping what a broken try left.
func (c *call) startPage(format string) (err error) {
	if c.spoolFormat = format; c.spool == nil {
		if err := os.MkdirAll(c.task.Scratch, 0o700); err != nil {
			return err
		}
		if c.spool, err = os.CreateTemp(c.task.Scratch, "response-*"); err != nil {
			return err
		}
	}
	_, err = c.spool.Seek(c.kept, io.SeekStart)
	return errors.Join(err, c.spool.Truncate(c.kept))
}

func (c *call) spoolFile(body content) (err error) {
	var from io.Reader = body
	if !isBinary(body.format) {
		from, err = body.text()
	}
	if err = cmp.Or(err, c.startPage(body.format)); err == nil {
		_, err = io.Copy(c.spool, from)
	}
	return err
}

// spoolRecords adds a page's records to the spool, one on each line.
func (c *call) spoolRecords(body content, paging paging, last *page) error {
	text, err := body.text()
	if err = cmp.Or(err, c.startPage("ndjson")); err != nil {
		return err
	}
	digest, size := sha256.New(), c.kept
	out := bufio.NewWriter(io.MultiWriter(c.spool, digest))
	var line bytes.Buffer
	s := &scanner{records: c.Records, wanted: []string{paging.Next, paging.Cursor, paging.HasMore}}
	s.emit = func(record json.RawMessage) error {
		if s.isWrapped && c.Paginate != nil && body.format != "ndjson" {
			return errors.New("the page is an object, so set records to the path of its list")
		}
		if err := c.writeLine(&line, record); err != nil {
			return err
		}
		if last.records, size = last.records+1, size+int64(line.Len()); size > model.MaxResultBytes && c.To == nil && !c.makesTable() {
			return errTooLarge
		}
		c.meter.Add(1)
		_, err := line.WriteTo(out)
		return err
	}
	var start headWriter
	if err := s.scan(io.TeeReader(text, &start)); errors.Is(err, errTooLarge) || errors.Is(err, errValueTooLarge) {
		return err
	} else if err != nil {
		_, _ = io.CopyN(&start, text, int64(webclient.KeptBytes-len(start))) // The first fault matters more.
		return fmt.Errorf("%w%s", err, c.quote(start))
	}
	if err := out.Flush(); err != nil {
		return err
	}
	last.holds, last.complains, last.start = s.holds, s.complains, start
	c.kept, last.fields, last.others, last.digest = size, s.fields, s.filled, [32]byte(digest.Sum(nil))
	return nil
}

// A headWriter keeps the start of a body.
type headWriter []byte

func (w *headWriter) Write(data []byte) (int, error) {
	*w = append(*w, data[:min(len(data), webclient.KeptBytes-len(*w))]...)
	return len(data), nil
}

func (c *call) writeLine(line *bytes.Buffer, record json.RawMessage) (err error) {
	if record[0] != '{' && (c.To != nil || c.makesTable()) {
		return errors.New("a record is not an object, so it names no columns")
	}
	if c.Columns.Len() > 0 {
		if record, err = c.projection.apply(record); err != nil {
			return err
		}
	}
	if bytes.ContainsAny(record, "\r\n") {
		err = json.Compact(line, record)
	} else {
		line.Write(record)
	}
	line.WriteByte('\n')
	return err
}

func (c *call) removeSpool() {
	if c.spool != nil {
		_ = c.spool.Close()
		_ = os.Remove(c.spool.Name()) // At worst it goes with the run's scratch folder.
	}
}
