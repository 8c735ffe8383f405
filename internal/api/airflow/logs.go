package airflow

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/api/route"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/tasklog"
)

const (
	logPageBytes = 1 << 20
	// A longer line is sent as several events.
	maxEventBytes = 64 << 10
	ndjson        = "application/x-ndjson"
)

type logInput struct {
	InstancePath
	Try         int    `path:"try_number" minimum:"0"`
	MapIndex    int    `query:"map_index" default:"-1" minimum:"-1"`
	FullContent bool   `query:"full_content" doc:"Gives the rest of the log, not one page."`
	Token       int64  `query:"token" minimum:"0" doc:"The continuation token of the page before."`
	Accept      string `header:"Accept"`
}

// A logPage is a stretch of a log.
type logPage struct {
	log        tasklog.Reader
	start, end int64
	// more says that the log goes on, or may yet.
	more bool
}

func (a *dagAPI) getLog(ctx context.Context, in *logInput) (*huma.StreamResponse, error) {
	instance, err := a.findInstance(ctx, in.InstancePath, in.MapIndex)
	if err != nil {
		return nil, err
	}
	if in.Try > instance.TryNumber || in.Try == 0 && instance.TryNumber > 0 {
		return nil, fmt.Errorf("try %d of %s %w; it has had %d", in.Try, instance.Name(), model.ErrNotFound, instance.TryNumber)
	}
	log, err := a.workspace.Log(&instance.Run.Run, &instance.Instance, in.Try).Open(ctx)
	if err != nil {
		return nil, err
	}
	p := logPage{
		log: log.Masked(a.workspace.Masker), start: in.Token, end: log.Size(),
		more: in.Try == instance.TryNumber && (instance.State == dag.Running || instance.State == dag.UpForReschedule),
	}
	if err := p.measure(in.FullContent); err != nil {
		return nil, errors.Join(err, log.Close())
	}
	return &huma.StreamResponse{Body: func(c huma.Context) {
		defer func() { _ = log.Close() }()
		if sendLog(c, p, strings.Contains(in.Accept, ndjson)) != nil {
			panic(http.ErrAbortHandler) // Half a log must not pass for a whole one.
		}
	}}, nil
}

// measure finds the page's end. Unless the log ends there too, that is after a
// whole line, or failing that a whole character.
func (p *logPage) measure(full bool) error {
	if p.start > p.end {
		return route.Errorf(http.StatusBadRequest, "the token is not one of this log's")
	}
	if !full && p.end-p.start > logPageBytes {
		p.end, p.more = p.start+logPageBytes, true
	}
	if !p.more || p.start == p.end {
		return nil
	}
	tail := make([]byte, min(p.end-p.start, maxEventBytes))
	p.end -= int64(len(tail))
	_, err := p.log.ReadAt(tail, p.end)
	kept := bytes.LastIndexByte(tail, '\n') + 1
	if kept == 0 {
		kept = tasklog.LineLength(tail, maxEventBytes)
	}
	p.end += int64(kept)
	return err
}

func sendLog(c huma.Context, p logPage, asLines bool) error {
	var token any
	if p.more {
		token = strconv.FormatInt(p.end, 10)
		c.SetHeader("Airflow-Continuation-Token", strconv.FormatInt(p.end, 10))
	}
	events := &eventWriter{out: bufio.NewWriterSize(c.BodyWriter(), maxEventBytes), asLines: asLines}
	if asLines {
		c.SetHeader("Content-Type", ndjson)
		return errors.Join(copyLog(events, p), events.out.Flush())
	}
	c.SetHeader("Content-Type", "application/json")
	_, _ = fmt.Fprintf(events.out, `{"continuation_token":%s,"content":[`, dag.AppendJSON(nil, token)) // Flush reports any error.
	err := copyLog(events, p)
	_, _ = events.out.WriteString("]}\n")
	return errors.Join(err, events.out.Flush())
}

func copyLog(events *eventWriter, p logPage) error {
	length := p.end - p.start
	_, err := io.CopyBuffer(events, io.NewSectionReader(p.log, p.start, length), make([]byte, min(length+1, logPageBytes)))
	if err != nil || len(events.pending) == 0 {
		return err
	}
	return events.send(events.pending)
}

// An eventWriter turns lines into Airflow's structured log messages.
type eventWriter struct {
	out     *bufio.Writer
	asLines bool
	started bool
	// pending is the start of a line.
	pending []byte
}

func (w *eventWriter) Write(data []byte) (int, error) {
	w.pending = append(w.pending, data...)
	for {
		end := tasklog.LineLength(w.pending, maxEventBytes)
		if end == 0 {
			return len(data), nil
		}
		if err := w.send(w.pending[:end]); err != nil {
			return 0, err
		}
		w.pending = w.pending[end:]
	}
}

func (w *eventWriter) send(line []byte) error {
	event := w.out.AvailableBuffer()
	if w.started && !w.asLines {
		event = append(event, ',')
	}
	w.started = true
	event = dag.AppendJSON(append(event, `{"event":`...), tasklog.Text(line))
	_, err := w.out.Write(append(event, "}\n"...))
	return err
}
