package airflow

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/api/route"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/events"
)

// The seconds between two reports are kept within these, whatever is asked for.
const leastInterval, mostInterval = 0.1, 3600

type waitInput struct {
	RunPath
	Interval float64  `query:"interval" required:"true" exclusiveMinimum:"0" doc:"The seconds between reports. The end is reported at once."`
	Results  []string `query:"result,explode" doc:"The tasks whose results the last report has."`
	Accept   string   `header:"Accept"`
}

// waitForRun reports a run's state, a line at a time, until it has ended.
func (a *dagAPI) waitForRun(ctx context.Context, in *waitInput) (*huma.StreamResponse, error) {
	changes := a.scheduler.Events.Subscribe(ctx)
	report, ended, err := a.reportOn(ctx, in)
	if err != nil {
		return nil, err
	}
	// Airflow sends no type, and its Python client refuses this one.
	if route.Header(ctx)["Content-Type"] = nil; strings.Contains(in.Accept, ndjson) {
		route.Header(ctx).Set("Content-Type", ndjson)
	}
	route.Header(ctx).Set("X-Accel-Buffering", "no")
	return &huma.StreamResponse{Body: func(c huma.Context) {
		for err == nil {
			if _, err = c.BodyWriter().Write(append(dag.AppendJSON(nil, report), '\n')); err != nil || ended {
				return
			}
			c.BodyWriter().(http.Flusher).Flush()
			if err = in.pause(ctx, changes); err == nil {
				report, ended, err = a.reportOn(ctx, in)
			}
		}
		panic(http.ErrAbortHandler) // The last line must not pass for the run's end.
	}}, nil
}

// pause returns after the interval, or sooner if the run ends.
func (in *waitInput) pause(ctx context.Context, changes <-chan events.Event) error {
	due := time.After(time.Duration(min(max(in.Interval, leastInterval), mostInterval) * float64(time.Second)))
	for {
		select {
		case <-due:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		case <-route.Stopping(ctx):
			return http.ErrServerClosed
		case e, open := <-changes:
			if !open {
				changes = nil
			} else if e.Kind == events.RunChanged && e.DagID == in.DagID && e.RunID == in.RunID && (e.State.Finished() || e.State == dag.None) {
				return nil
			}
		}
	}
}

func (a *dagAPI) reportOn(ctx context.Context, in *waitInput) (report *dag.Object, ended bool, _ error) {
	run, err := a.findRun(ctx, in.DagID, in.RunID)
	if err != nil {
		return nil, false, err
	}
	report, ended = new(dag.Object).Set("state", string(run.State)), run.State.Finished()
	if !ended || len(in.Results) == 0 {
		return report, ended, nil
	}
	instances, err := a.service.Refresh(ctx, &run.Run)
	results := &dag.Object{}
	for _, i := range instances {
		if i.MapIndex == model.NotMapped && i.Result != nil && slices.Contains(in.Results, i.TaskID) {
			results.Set(i.TaskID, i.Result)
		}
	}
	return report.Set("results", results), true, err
}
