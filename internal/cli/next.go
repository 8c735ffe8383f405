package cli

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/timetable"
)

func (s *session) nextCommand() *cobra.Command {
	const mostRuns = 100_000
	var clock string
	var count int
	command := &cobra.Command{
		Use:               "next FILE|DAG_ID",
		Short:             "Print the runs that the schedule would make, from the first",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: s.completeArgs(dagIDs),
		RunE: func(command *cobra.Command, args []string) error {
			if count < 0 || count > mostRuns {
				return model.Invalidf("-n must be from 0 to %d, not %d", mostRuns, count)
			}
			_, d, err := s.openDAG(command.Context(), args[0])
			if err != nil {
				return err
			}
			now := time.Now()
			if clock != "" {
				if now, err = model.ParseTime(clock, d.Schedule.Location); err != nil {
					return model.Invalidf("--now: %w", err)
				}
			}
			return s.listSlots(d.Schedule, now, count)
		},
	}
	command.Flags().StringVar(&clock, "now", "", "hold the clock at `TIME` instead of the present")
	command.Flags().IntVarP(&count, "limit", "n", 5, "print at most `N` runs")
	return command
}

// listSlots prints a schedule's first slots: in its time zone for people, and in UTC as JSON.
func (s *session) listSlots(schedule model.Schedule, now time.Time, count int) error {
	table, err := timetable.New(schedule)
	if err != nil {
		return err
	}
	zone := schedule.Location
	if s.json {
		zone = time.UTC
	}
	show := func(t time.Time) string { return t.In(zone).Format(time.RFC3339Nano) }
	var rows [][]any
	for slot, ok := table.Next(timetable.Slot{}, now); ok && len(rows) < count; slot, ok = table.Next(slot, now) {
		rows = append(rows, []any{show(slot.RunAfter), show(slot.LogicalDate), show(slot.Start), show(slot.End)})
	}
	s.list("scheduled runs", []string{"run_after", "logical_date", "data_interval_start", "data_interval_end"}, rows)
	return nil
}
