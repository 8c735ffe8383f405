package store

import (
	"database/sql"
	"strings"
	"testing"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
)

func TestHistoryIsReadInTheOrderOfAnIndex(t *testing.T) {
	s, err := Open(t.Context(), Address{Home: t.TempDir()}, nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = s.Close() }()
	before := &model.Run{RunAfter: model.Now()}
	for _, c := range []struct {
		filter HistoryFilter
		want   string
	}{
		{HistoryFilter{}, "runs_by_dag_run_after (dag_id=?)"},
		{HistoryFilter{State: dag.Success, Before: before}, "runs_by_dag_run_after (dag_id=? AND "},
		{HistoryFilter{State: dag.Failed, Before: before}, "runs_not_succeeded_by_dag (dag_id=? AND state=? AND "},
		{HistoryFilter{RunID: "r"}, "(run_id=? AND dag_id=?)"},
	} {
		query, args := c.filter.query()
		steps, err := list(t.Context(), s, func(rows *sql.Rows) (step string, err error) {
			err = rows.Scan(new(int), new(int), new(int), &step)
			return step, err
		}, "EXPLAIN QUERY PLAN "+query, args...)
		if err != nil || len(steps) != 1 || !strings.Contains(steps[0], c.want) {
			t.Errorf("%s has the plan %q (%v), want only %s", query, steps, err, c.want)
		}
	}
}
