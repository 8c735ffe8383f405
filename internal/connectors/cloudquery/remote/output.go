package remote

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/connectors/cloudquery/plugin"
)

// tailLines is how much of a plugin's output explains its failure.
const tailLines = 30

// output is what a local plugin has printed.
type output struct {
	name string

	mu sync.Mutex
	// log is nil until the plugin listens. Before that, the tail says it all.
	log  io.Writer
	tail []string
	// failed has the first error that was logged for each table.
	failed []plugin.TableError
}

func (o *output) add(line []byte) {
	entry := parseEntry(line)
	if entry.text == "" {
		return
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if entry.isError() && !slices.ContainsFunc(o.failed, func(e plugin.TableError) bool { return e.Table == entry.table }) {
		o.failed = append(o.failed, plugin.TableError{Table: entry.table, Message: entry.text})
	}
	o.tail = append(o.tail[max(0, len(o.tail)+1-tailLines):], entry.String())
	o.print(entry.String())
}

func (o *output) print(line string) {
	if o.log != nil {
		_, _ = fmt.Fprintf(o.log, "%s: %s\n", o.name, line) // Errors must be seen even if the log is lost.
	}
}

// copyTo writes to log what has been kept, and all that follows.
func (o *output) copyTo(log io.Writer) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.log = log
	for _, line := range o.tail {
		o.print(line)
	}
}

func (o *output) failures() []plugin.TableError {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Clone(o.failed)
}

// ending is a clause for an error message.
func (o *output) ending() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.tail) == 0 {
		return "it printed nothing"
	}
	return "its output ends:\n  " + strings.Join(o.tail, "\n  ")
}

// An entry is a line of output. Only a JSON log line has a level or a table.
type entry struct{ level, table, text string }

func parseEntry(line []byte) entry {
	parsed, _ := dag.ParseJSON(line)
	fields, ok := parsed.(*dag.Object)
	if !ok {
		return entry{text: string(bytes.TrimRight(line, " \r\n"))}
	}
	var e entry
	var words []string
	for key, value := range fields.All() {
		switch key {
		case "level":
			e.level = strings.ToLower(fmt.Sprint(value))
		case "message", "msg", "event":
			words = slices.Insert(words, 0, fmt.Sprint(value))
		case "time", "timestamp", "invocation_id", "invocation-id":
		case "table":
			e.table, _ = value.(string)
			fallthrough
		default:
			// Nested values are dumps of a plugin's objects, credentials and all.
			// Text stays unescaped so that the log can find the secrets in it.
			switch value.(type) {
			case *dag.Object, []any, nil:
			default:
				words = append(words, fmt.Sprintf("%s=%v", key, value))
			}
		}
	}
	if e.text = strings.Join(words, " "); e.text == "" && e.isError() {
		e.text = "no message"
	}
	return e
}

func (e entry) isError() bool {
	return slices.Contains([]string{"error", "fatal", "panic", "critical"}, e.level)
}

func (e entry) String() string {
	if e.level == "" || e.level == "info" {
		return e.text
	}
	return e.level + ": " + e.text
}

// A lineWriter joins up the lines that a supervisor passes on in pieces.
type lineWriter struct {
	emit    func(line []byte)
	pending []byte
}

func (w *lineWriter) Write(text []byte) (int, error) {
	for piece := range bytes.Lines(text) {
		w.pending = append(w.pending, piece...)
		if piece[len(piece)-1] == '\n' || len(w.pending) > maxMessageBytes {
			w.flush()
		}
	}
	return len(text), nil
}

func (w *lineWriter) flush() {
	w.emit(w.pending)
	w.pending = w.pending[:0]
}
