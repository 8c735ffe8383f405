package model

import (
	"cmp"
	"time"

	"github.com/pintail-data/pintail/dag"
)

// DayZone returns the time zone in which a run's times fall on their dates.
func (d *DAG) DayZone(runType string, logicalDate time.Time) *time.Location {
	if d.UTCDates {
		return time.UTC
	}
	zone, every := cmp.Or(d.Schedule.Location, time.UTC), d.Schedule.Every
	if every == 0 || every%(24*time.Hour) != 0 || runType == ManualRun {
		return zone
	}
	// Steps of whole days ignore the clocks. Those near midnight would repeat one
	// date a year and miss another, unless all are read in summer time.
	_, january := time.Date(logicalDate.Year(), time.January, 1, 0, 0, 0, 0, zone).Zone()
	_, july := time.Date(logicalDate.Year(), time.July, 1, 0, 0, 0, 0, zone).Zone()
	return time.FixedZone(zone.String(), max(january, july))
}

// DayOf returns the date that a run stands for, which templates call ds. It is
// empty for a run with no logical date.
func (d *DAG) DayOf(run *Run) dag.Date {
	if run.LogicalDate.IsZero() {
		return ""
	}
	return dag.Date(run.LogicalDate.In(d.DayZone(run.Type, run.LogicalDate)).Format(time.DateOnly))
}
