package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/api/wire"
	"github.com/pintail-data/pintail/internal/app/service"
	"github.com/pintail-data/pintail/internal/cli/view"
	"github.com/pintail-data/pintail/internal/model"
)

// planBackfill lists the dates of a dry run, with the runs that go on and the appends that would be repeated.
func (s *session) planBackfill(ctx context.Context, at service.Service, d wire.DAG, request wire.Backfill) error {
	plan, err := at.PlanBackfill(ctx, request)
	if err != nil {
		return err
	}
	repeats := map[time.Time][]model.RepeatedAppend{}
	for _, repeat := range plan.Repeats {
		repeats[repeat.LogicalDate.UTC()] = append(repeats[repeat.LogicalDate.UTC()], repeat)
	}
	documents, rows, columns := []any{}, [][]any{}, []string{"dag_id", "logical_date"}
	hasNotes := len(repeats) > 0 || slices.ContainsFunc(plan.Backfills, func(run wire.BackfillDate) bool { return run.Resumes })
	if hasNotes {
		columns = append(columns, "note")
	}
	for _, run := range plan.Backfills {
		date := s.timeIn(d.Zone, run.LogicalDate)
		document := new(dag.Object).Set("dag_id", d.ID).Set("logical_date", date)
		var notes []string
		if run.Resumes {
			document.Set("resumes", run.RunID)
			notes = append(notes, "goes on from its failure")
		}
		var appends []any
		for _, repeat := range repeats[run.LogicalDate.UTC()] {
			appends = append(appends, new(dag.Object).Set("task_id", repeat.TaskID).Set("map_index", int64(repeat.MapIndex)).Set("table", repeat.Table))
			document.Set("repeated_appends", appends)
			notes = append(notes, fmt.Sprintf("appends to %s again", repeat.Table))
		}
		documents = append(documents, document)
		rows = append(rows, []any{d.ID, date, strings.Join(slices.Compact(notes), "; ")}[:len(columns)])
	}
	if s.json {
		s.out.JSON(documents)
	} else {
		s.list("runs to make", columns, rows)
	}
	if len(repeats) > 0 {
		_ = s.out.Flush() // So that the two streams come in order; Main reports any error.
		s.err.Note("This repeats %s that earlier runs committed, so those rows would be there twice. "+
			"Delete them first, or write with merge or replace_where.", view.Count(len(plan.Repeats), "append"))
	}
	return nil
}
