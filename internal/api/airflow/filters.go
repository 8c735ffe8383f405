package airflow

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"

	"github.com/danielgtaylor/huma/v2"

	"github.com/pintail-data/pintail/internal/api/wire"
	"github.com/pintail-data/pintail/internal/store"
)

// An either is a filter that is true, false or not given.
type either struct{ given, value bool }

// UnmarshalText reads true or false.
func (e *either) UnmarshalText(text []byte) (err error) {
	e.given = true
	if e.value, err = strconv.ParseBool(string(text)); err != nil {
		return errors.New("write true or false")
	}
	return nil
}

// Schema describes the filter to huma.
func (either) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Type: huma.TypeString, Examples: []any{"true", "false"}}
}

func (e either) matches(value bool) bool { return !e.given || e.value == value }

// RunDates are the filters on when a run is for.
type RunDates struct {
	RunAfterGTE    moment `query:"run_after_gte" json:"run_after_gte" required:"false"`
	RunAfterGT     moment `query:"run_after_gt" json:"run_after_gt" required:"false"`
	RunAfterLTE    moment `query:"run_after_lte" json:"run_after_lte" required:"false"`
	RunAfterLT     moment `query:"run_after_lt" json:"run_after_lt" required:"false"`
	LogicalDateGTE moment `query:"logical_date_gte" json:"logical_date_gte" required:"false"`
	LogicalDateGT  moment `query:"logical_date_gt" json:"logical_date_gt" required:"false"`
	LogicalDateLTE moment `query:"logical_date_lte" json:"logical_date_lte" required:"false"`
	LogicalDateLT  moment `query:"logical_date_lt" json:"logical_date_lt" required:"false"`
}

func (d RunDates) narrow(q *store.Search) {
	between(q, store.RunAfterField, d.RunAfterGTE, d.RunAfterGT, d.RunAfterLTE, d.RunAfterLT)
	between(q, store.LogicalDateField, d.LogicalDateGTE, d.LogicalDateGT, d.LogicalDateLTE, d.LogicalDateLT)
}

// Timings are the filters on when a run or a task started and ended.
type Timings struct {
	StartGTE moment `query:"start_date_gte" json:"start_date_gte" required:"false"`
	StartGT  moment `query:"start_date_gt" json:"start_date_gt" required:"false"`
	StartLTE moment `query:"start_date_lte" json:"start_date_lte" required:"false"`
	StartLT  moment `query:"start_date_lt" json:"start_date_lt" required:"false"`
	EndGTE   moment `query:"end_date_gte" json:"end_date_gte" required:"false"`
	EndGT    moment `query:"end_date_gt" json:"end_date_gt" required:"false"`
	EndLTE   moment `query:"end_date_lte" json:"end_date_lte" required:"false"`
	EndLT    moment `query:"end_date_lt" json:"end_date_lt" required:"false"`
}

func (t Timings) narrow(q *store.Search, start, end store.Field) {
	between(q, start, t.StartGTE, t.StartGT, t.StartLTE, t.StartLT)
	between(q, end, t.EndGTE, t.EndGT, t.EndLTE, t.EndLT)
}

// A seconds is a bound on a duration, in a query or a body, that may not be given.
type seconds struct{ value *float64 }

// UnmarshalText reads a number.
func (s *seconds) UnmarshalText(text []byte) error {
	if s.UnmarshalJSON(text) != nil {
		return errors.New("write a number of seconds")
	}
	return nil
}

// UnmarshalJSON reads a number or null.
func (s *seconds) UnmarshalJSON(data []byte) error { return json.Unmarshal(data, &s.value) }

// Schema allows any type, since huma sees text in a query and a number in a body.
func (seconds) Schema(huma.Registry) *huma.Schema { return &huma.Schema{Examples: []any{1.5}} }

// Durations are the filters on how long a run or a task took.
type Durations struct {
	DurationGTE seconds `query:"duration_gte" json:"duration_gte" required:"false"`
	DurationGT  seconds `query:"duration_gt" json:"duration_gt" required:"false"`
	DurationLTE seconds `query:"duration_lte" json:"duration_lte" required:"false"`
	DurationLT  seconds `query:"duration_lt" json:"duration_lt" required:"false"`
}

func (d Durations) narrow(q *store.Search, field store.Field) {
	for i, bound := range []seconds{d.DurationGTE, d.DurationGT, d.DurationLTE, d.DurationLT} {
		if bound.value != nil {
			q.Where(field, rangeOperators[i], *bound.value)
		}
	}
}

// A stateFilter is a state in a body, or null for none.
type stateFilter string

// Schema describes the filter to huma.
func (stateFilter) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Type: huma.TypeString, Nullable: true, Enum: []any{
		"removed", "scheduled", "queued", "running", "success", "restarting", "failed",
		"up_for_retry", "up_for_reschedule", "upstream_failed", "skipped", "deferred",
	}}
}

func namesOf(states []stateFilter) (names []string) {
	for _, state := range states {
		names = append(names, string(state))
	}
	return names
}

var rangeOperators = []string{">=", ">", "<=", "<"}

func between(q *store.Search, field store.Field, gte, gt, lte, lt moment) {
	for i, bound := range []moment{gte, gt, lte, lt} {
		if !bound.IsZero() {
			q.Where(field, rangeOperators[i], bound.Time)
		}
	}
}

// containing is like, for a search of the store.
func containing(q *store.Search, field store.Field, pattern string) {
	if text := searched(pattern); text != "" {
		q.Like(field, "%"+text+"%")
	}
}

func orderSearch(q *store.Search, orderBy []string, fields map[string]store.Field) error {
	for _, key := range orderBy {
		field, descending, err := orderOf(key, fields)
		if err != nil {
			return err
		}
		q.OrderBy(field, descending)
	}
	return nil
}

// searchIn starts a search of the DAG and the run that a path names, and
// refuses those that do not exist. A DAG's runs outlast its file.
func (a *dagAPI) searchIn(ctx context.Context, dagID, runID string, w Window) (store.Search, error) {
	q := store.Search{DagID: searched(dagID), RunID: searched(runID), Limit: w.size(), Offset: w.Offset}
	switch {
	case q.DagID == "":
	case q.RunID != "":
		_, err := a.scheduler.Run(ctx, dagID, runID)
		return q, err
	case a.scheduler.Library.Snapshot().DAGs[dagID] == nil:
		runs, err := a.service.Runs(ctx, wire.RunFilter{DagID: dagID, Limit: 1})
		if err == nil && len(runs) == 0 {
			_, err = a.scheduler.DAG(ctx, dagID)
		}
		return q, err
	}
	return q, nil
}
