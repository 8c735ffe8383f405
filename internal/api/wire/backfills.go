package wire

import (
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
)

// BackfillDate is one run that a backfill would have.
type BackfillDate struct {
	LogicalDate time.Time `json:"logical_date"`
	Day         dag.Date  `json:"ds" doc:"What the run's templates get as ds."`
	RunID       string    `json:"dag_run_id,omitempty" doc:"The failed run that goes on, if one does."`
	Resumes     bool      `json:"resumes"`
}

// BackfillDates is what a backfill would do.
type BackfillDates struct {
	Backfills     []BackfillDate         `json:"backfills"`
	TotalEntries  int                    `json:"total_entries"`
	MaxActiveRuns int                    `json:"max_active_runs"`
	Repeats       []model.RepeatedAppend `json:"repeated_appends"`
}

// BackfillProgress is a backfill, with its runs counted by state.
type BackfillProgress struct {
	ID          int64             `json:"id"`
	DagID       string            `json:"dag_id"`
	State       dag.State         `json:"state" enum:"running,success,failed,cancelled"`
	FromDate    time.Time         `json:"from_date"`
	ToDate      time.Time         `json:"to_date"`
	CreatedAt   time.Time         `json:"created_at"`
	CompletedAt *time.Time        `json:"completed_at"`
	Runs        map[dag.State]int `json:"runs" ts:"Record<RunState | \"cancelled\", number>"`
	CanCancel   bool              `json:"can_cancel"`
	CanResume   bool              `json:"can_resume"`
}

// A Backfill asks for the runs of a range of logical dates, both ends included.
type Backfill struct {
	DagID string    `json:"dag_id"`
	From  time.Time `json:"from_date"`
	To    time.Time `json:"to_date"`
	// Redo says which dates that have a run are run again: none, failed or completed.
	Redo          string `json:"reprocess_behavior,omitempty"`
	MaxActiveRuns int    `json:"max_active_runs,omitempty"`
	Backwards     bool   `json:"run_backwards"`
	// Params are name=value texts.
	Params []string `json:"-"`
	model.RunOptions
}
