package client

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/pintail-data/pintail/internal/api/wire"
	"github.com/pintail-data/pintail/internal/lib/suggest"
	"github.com/pintail-data/pintail/internal/model"
)

// DAGs lists the DAGs by id, and says why files do not load.
func (c *Client) DAGs(ctx context.Context) (dags []wire.DAG, problems model.Problems, err error) {
	if dags, err = list[wire.DAG](ctx, c, "/api/v2/dags", "dags"); err != nil {
		return nil, nil, err
	}
	type importError struct {
		File string `json:"filename"`
		Text string `json:"stack_trace"`
	}
	broken, err := list[importError](ctx, c, "/api/v2/importErrors", "import_errors")
	for _, file := range broken {
		problem := &model.Problem{Message: file.Text}
		// Airflow's API has only the text, which starts with the position if that is in the file itself.
		if position, message, _ := strings.Cut(file.Text, ": "); strings.HasPrefix(position, file.File+":") {
			problem.At.File, problem.Message = position, message
		}
		problems = append(problems, problem)
	}
	return dags, problems, err
}

type details struct {
	wire.DAG
	Timezone string
	Params   map[string]any
}

func (c *Client) details(ctx context.Context, id string) (d details, err error) {
	err = c.get(ctx, path("/api/v2/dags/%s/details", id), &d)
	return d, err
}

// DAG returns one DAG.
func (c *Client) DAG(ctx context.Context, id string) (wire.DAG, error) {
	d, err := c.details(ctx, id)
	if err == nil {
		d.Zone, err = time.LoadLocation(d.Timezone)
	}
	return d.DAG, err
}

// SetPaused pauses a DAG, or lets it go on.
func (c *Client) SetPaused(ctx context.Context, dagID string, paused bool) error {
	return c.call(ctx, http.MethodPatch, path("/api/v2/dags/%s", dagID), fields{"is_paused": paused}, nil)
}

// Trigger queues a run.
func (c *Client) Trigger(ctx context.Context, request wire.Trigger) (*model.Run, error) {
	conf, err := c.conf(ctx, request.DagID, request.Params)
	if err != nil {
		return nil, err
	}
	body := struct {
		Conf        fields     `json:"conf"`
		LogicalDate *time.Time `json:"logical_date"`
		RunID       string     `json:"dag_run_id,omitempty"`
		model.RunOptions
	}{conf, wire.OrNull(request.LogicalDate), request.RunID, request.Options}
	var made struct {
		wire.RunSummary
		ID string `json:"dag_run_id"`
	}
	err = c.call(ctx, http.MethodPost, path("/api/v2/dags/%s/dagRuns", request.DagID), body, &made)
	made.RunID = made.ID
	return made.Model(), err
}

// conf turns name=value texts into a run's conf, which the server reads by each
// param's type. It would take any name, so a misspelt one is refused here.
func (c *Client) conf(ctx context.Context, dagID string, texts []string) (fields, error) {
	conf := fields{}
	if len(texts) == 0 {
		return conf, nil
	}
	d, err := c.details(ctx, dagID)
	if err != nil {
		return nil, err
	}
	for _, text := range texts {
		name, value, isPair := strings.Cut(text, "=")
		if !isPair {
			return nil, model.Invalidf("a param is given as name=value, and one has no =")
		}
		if _, declared := d.Params[name]; !declared {
			return nil, model.Invalidf("unknown param %q%s", name, suggest.Hint(name, slices.Sorted(maps.Keys(d.Params))))
		}
		conf[name] = value
	}
	return conf, nil
}
