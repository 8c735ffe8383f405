package scheduler

import (
	"github.com/pintail-data/pintail/internal/run/dispatch"
)

// These have moved to package dispatch.
type (
	Trigger        = dispatch.Trigger
	Edit           = dispatch.Edit
	Backfill       = dispatch.Backfill
	BackfillPlan   = dispatch.BackfillPlan
	PlannedRun     = dispatch.PlannedRun
	RepeatedAppend = dispatch.RepeatedAppend
)

// RepeatedAppends has moved to package dispatch.
var RepeatedAppends = dispatch.RepeatedAppends
