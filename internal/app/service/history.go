package service

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/api/wire"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/store"
)

// ErrBadCursor is the error for a Before that no page of history gave.
var ErrBadCursor = errors.New("expected the value of older from another page")

// maxHistoryCells ends a page early, so that a very large DAG's stays small.
const maxHistoryCells = 100_000

// History lists a DAG's runs with their tasks' states.
func (s *Server) History(ctx context.Context, in *wire.HistoryFilter) (*wire.History, error) {
	filter := store.HistoryFilter{DagID: in.DagID, RunID: in.RunID, State: dag.State(in.State), Limit: in.Limit + 1}
	if in.Before != "" {
		at, key, found := strings.Cut(in.Before, "-")
		micros, err := strconv.ParseInt(at, 10, 64)
		if err != nil || !found {
			return nil, ErrBadCursor
		}
		filter.Before = &model.Run{RunAfter: time.UnixMicro(micros), Key: key}
	} else if in.Through != "" {
		// A run that has been deleted gives the first page.
		if run, err := s.scheduler.Run(ctx, in.DagID, in.Through); err == nil {
			filter.Before = &model.Run{RunAfter: run.RunAfter, Key: run.Key + "0"} // The next key there could be.
		} else if !errors.Is(err, model.ErrNotFound) {
			return nil, err
		}
	}
	runs, err := s.store.History(ctx, filter)
	if err != nil {
		return nil, err
	}
	page, columns := wire.History{Tasks: []string{}, Runs: []wire.HistoryRun{}}, map[string]int{}
	for i, run := range runs {
		if i == in.Limit || i*len(page.Tasks) >= maxHistoryCells {
			page.Older = cursorOf(runs[i-1])
			break
		}
		var spans []store.TaskSpan
		if !in.OnlyRuns {
			if spans, err = s.store.TaskSpans(ctx, run.Key, in.TaskIDs); err != nil {
				return nil, err
			}
		}
		addRun(&page, run, spans, columns)
	}
	if filter.Before != nil && len(runs) > 0 {
		size := in.Limit
		if page.Older != "" {
			size = len(page.Runs) // It may have ended early.
		}
		page.Newer, err = s.newerPage(ctx, filter, runs[0], size)
	}
	return &page, err
}

func cursorOf(run *model.Run) string { return fmt.Sprintf("%d-%s", run.RunAfter.UnixMicro(), run.Key) }

// newerPage gives the cursor of the size runs that follow one, or nil if none does.
func (s *Server) newerPage(ctx context.Context, filter store.HistoryFilter, after *model.Run, size int) (*string, error) {
	filter.Before, filter.After, filter.Limit = nil, after, size+1
	runs, err := s.store.History(ctx, filter)
	switch {
	case len(runs) == 0:
		return nil, err
	case len(runs) <= size:
		return new(""), err
	}
	return new(cursorOf(runs[size])), err
}

// addRun appends a run. columns has the index in Tasks of each task seen so far.
func addRun(h *wire.History, run *model.Run, spans []store.TaskSpan, columns map[string]int) {
	for _, span := range spans {
		if _, seen := columns[span.TaskID]; !seen {
			columns[span.TaskID], h.Tasks = len(h.Tasks), append(h.Tasks, span.TaskID)
		}
	}
	row := wire.NewHistoryRun(run, len(h.Tasks))
	for _, span := range spans {
		row.States[columns[span.TaskID]] = span.State
		if span.State.Finished() && !span.Started.IsZero() && !span.Ended.IsZero() {
			took := (&model.Instance{Started: span.Started, Ended: span.Ended}).Duration()
			row.Seconds[columns[span.TaskID]] = new(float64(took.Milliseconds()) / 1000)
		}
	}
	h.Runs = append(h.Runs, row)
}
