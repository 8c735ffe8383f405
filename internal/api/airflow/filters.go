package airflow

import (
	"context"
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
	RunAfterGTE    moment `query:"run_after_gte"`
	RunAfterGT     moment `query:"run_after_gt"`
	RunAfterLTE    moment `query:"run_after_lte"`
	RunAfterLT     moment `query:"run_after_lt"`
	LogicalDateGTE moment `query:"logical_date_gte"`
	LogicalDateGT  moment `query:"logical_date_gt"`
	LogicalDateLTE moment `query:"logical_date_lte"`
	LogicalDateLT  moment `query:"logical_date_lt"`
}

func (d RunDates) narrow(q *store.Search) {
	between(q, store.RunAfterField, d.RunAfterGTE, d.RunAfterGT, d.RunAfterLTE, d.RunAfterLT)
	between(q, store.LogicalDateField, d.LogicalDateGTE, d.LogicalDateGT, d.LogicalDateLTE, d.LogicalDateLT)
}

// Timings are the filters on when a run or a task started and ended.
type Timings struct {
	StartGTE moment `query:"start_date_gte"`
	StartGT  moment `query:"start_date_gt"`
	StartLTE moment `query:"start_date_lte"`
	StartLT  moment `query:"start_date_lt"`
	EndGTE   moment `query:"end_date_gte"`
	EndGT    moment `query:"end_date_gt"`
	EndLTE   moment `query:"end_date_lte"`
	EndLT    moment `query:"end_date_lt"`
}

func (t Timings) narrow(q *store.Search, start, end store.Field) {
	between(q, start, t.StartGTE, t.StartGT, t.StartLTE, t.StartLT)
	between(q, end, t.EndGTE, t.EndGT, t.EndLTE, t.EndLT)
}

func between(q *store.Search, field store.Field, gte, gt, lte, lt moment) {
	operators := []string{">=", ">", "<=", "<"}
	for i, bound := range []moment{gte, gt, lte, lt} {
		if !bound.IsZero() {
			q.Where(field, operators[i], bound.Time)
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
