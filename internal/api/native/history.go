package native

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/api/route"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/store"
)

// maxHistoryCells ends a page early, so that a very large DAG's stays small.
const maxHistoryCells = 100_000

type historyRun struct {
	runSummary
	Type     string      `json:"run_type"`
	RunAfter time.Time   `json:"run_after"`
	States   []dag.State `json:"states" doc:"One for each of tasks, and empty for a task with no state. Those at the end may be left out."`
	Seconds  []*float64  `json:"seconds" doc:"One for each of states, from the first try to the end of the last, and null for a task that has not both started and ended."`
}

type history struct {
	Tasks []string     `json:"tasks"`
	Runs  []historyRun `json:"runs"`
	Older string       `json:"older,omitempty" doc:"The value of before that gives the next page, if there is one."`
	Newer *string      `json:"newer,omitempty" doc:"The same for the page of later runs. It is empty for the first page."`
}

func (x *server) getHistory(ctx context.Context, in *struct {
	DagID    string   `path:"dag_id"`
	RunID    string   `query:"run_id"`
	State    string   `query:"state" enum:"queued,running,success,failed"`
	Before   string   `query:"before"`
	Through  string   `query:"through" doc:"In place of before, the id of a run with which to start the page."`
	Limit    int      `query:"limit" default:"25" minimum:"1" maximum:"500"`
	TaskIDs  []string `query:"task_id,explode" maxItems:"100" doc:"The default is every task."`
	OnlyRuns bool     `query:"only_runs" doc:"Leaves out the tasks."`
}) (*route.Reply[history], error) {
	filter := store.HistoryFilter{DagID: in.DagID, RunID: in.RunID, State: dag.State(in.State), Limit: in.Limit + 1}
	if in.Before != "" {
		at, key, found := strings.Cut(in.Before, "-")
		micros, err := strconv.ParseInt(at, 10, 64)
		if err != nil || !found {
			return nil, route.Unprocessable("query.before", "expected the value of older from another page")
		}
		filter.Before = &model.Run{RunAfter: time.UnixMicro(micros), Key: key}
	} else if in.Through != "" {
		// A run that has been deleted gives the first page.
		if run, err := x.scheduler.Run(ctx, in.DagID, in.Through); err == nil {
			filter.Before = &model.Run{RunAfter: run.RunAfter, Key: run.Key + "0"} // The next key there could be.
		} else if !errors.Is(err, model.ErrNotFound) {
			return nil, err
		}
	}
	runs, err := x.scheduler.Store.History(ctx, filter)
	if err != nil {
		return nil, err
	}
	page, columns := history{Tasks: []string{}, Runs: []historyRun{}}, map[string]int{}
	for i, run := range runs {
		if i == in.Limit || i*len(page.Tasks) >= maxHistoryCells {
			page.Older = cursorOf(runs[i-1])
			break
		}
		var spans []store.TaskSpan
		if !in.OnlyRuns {
			if spans, err = x.scheduler.Store.TaskSpans(ctx, run.Key, in.TaskIDs); err != nil {
				return nil, err
			}
		}
		page.add(run, spans, columns)
	}
	if filter.Before != nil && len(runs) > 0 {
		size := in.Limit
		if page.Older != "" {
			size = len(page.Runs) // It may have ended early.
		}
		page.Newer, err = x.newerPage(ctx, filter, runs[0], size)
	}
	return &route.Reply[history]{Body: page}, err
}

func cursorOf(run *model.Run) string { return fmt.Sprintf("%d-%s", run.RunAfter.UnixMicro(), run.Key) }

// newerPage gives the cursor of the size runs that follow one, or nil if none does.
func (x *server) newerPage(ctx context.Context, filter store.HistoryFilter, after *model.Run, size int) (*string, error) {
	filter.Before, filter.After, filter.Limit = nil, after, size+1
	runs, err := x.scheduler.Store.History(ctx, filter)
	switch {
	case len(runs) == 0:
		return nil, err
	case len(runs) <= size:
		return new(""), err
	}
	return new(cursorOf(runs[size])), err
}

// add appends a run. columns has the place in Tasks of each task seen so far.
func (h *history) add(run *model.Run, spans []store.TaskSpan, columns map[string]int) {
	for _, span := range spans {
		if _, seen := columns[span.TaskID]; !seen {
			columns[span.TaskID], h.Tasks = len(h.Tasks), append(h.Tasks, span.TaskID)
		}
	}
	row := historyRun{
		runSummary: runSummary{run.DagID, run.ID, run.State, run.LogicalDate, run.Started, run.Ended},
		Type:       run.Type, RunAfter: run.RunAfter, States: make([]dag.State, len(h.Tasks)), Seconds: make([]*float64, len(h.Tasks)),
	}
	for _, span := range spans {
		row.States[columns[span.TaskID]] = span.State
		if span.State.Finished() && !span.Started.IsZero() && !span.Ended.IsZero() {
			took := (&model.Instance{Started: span.Started, Ended: span.Ended}).Duration()
			row.Seconds[columns[span.TaskID]] = new(float64(took.Milliseconds()) / 1000)
		}
	}
	h.Runs = append(h.Runs, row)
}
