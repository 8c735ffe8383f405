package wire

import (
	"time"

	"github.com/pintail-data/pintail/dag"
)

// DagOverview is a DAG with its latest runs.
type DagOverview struct {
	DagID       string       `json:"dag_id"`
	Description string       `json:"description"`
	Tags        []string     `json:"tags"`
	Schedule    string       `json:"schedule"`
	Paused      bool         `json:"is_paused"`
	NextRun     time.Time    `json:"next_run,omitzero"`
	Broken      bool         `json:"broken" doc:"Its file does not load. The rest is as it last loaded, if that is known."`
	Runs        []RunSummary `json:"runs" doc:"Those that fell due last, the latest first."`
}

// DagOverviews is a page of DAGs.
type DagOverviews struct {
	DAGs  []DagOverview `json:"dags"`
	Tags  []string      `json:"tags" doc:"Those of all DAGs, whatever the filters."`
	Total int           `json:"total_entries"`
}

// DagFilter picks a page of DAGs.
type DagFilter struct {
	Search string `query:"search" doc:"Text in the id, the description or a tag, in any case."`
	Tag    string `query:"tag"`
	Only   string `query:"only" enum:"paused,running,failed" doc:"failed is by the run that fell due last."`
	Limit  int    `query:"limit" default:"50" minimum:"1" maximum:"100"`
	Offset int    `query:"offset" minimum:"0"`
}

// DefinitionInput names a version of a DAG.
type DefinitionInput struct {
	DagID string `path:"dag_id"`
	RunID string `query:"run_id" doc:"The run whose DAG is wanted. The default is the DAG as it is now."`
}

// DagDefinition is a DAG with its tasks.
type DagDefinition struct {
	DagID       string           `json:"dag_id"`
	Description string           `json:"description"`
	DocMD       string           `json:"doc_md"`
	Tags        []string         `json:"tags"`
	Schedule    string           `json:"schedule" doc:"Empty if the DAG runs only when asked."`
	File        string           `json:"file"`
	Tasks       []TaskDefinition `json:"tasks"`
}

// TaskDefinition is a task of a DAG.
type TaskDefinition struct {
	TaskID      string          `json:"task_id"`
	Operator    string          `json:"operator"`
	Upstream    []string        `json:"upstream"`
	Groups      []string        `json:"groups,omitzero" doc:"The groups around the task, outermost first. Absent where the dots in its id tell them."`
	Mapped      bool            `json:"mapped"`
	DocMD       string          `json:"doc_md"`
	TriggerRule dag.TriggerRule `json:"trigger_rule"`
	Retries     int             `json:"retries"`
	Pool        string          `json:"pool"`
	Queue       string          `json:"queue"`
	Line        int             `json:"line" doc:"Where the task starts in the DAG's file, or 0 if it was written elsewhere."`
}

// DagSource has the text of a DAG's files.
type DagSource struct {
	File  string            `json:"file" doc:"The DAG file's key in files."`
	Files map[string]string `json:"files"`
}

// DagProblem is one thing that is wrong with a DAG.
type DagProblem struct {
	DagID string `json:"dag_id"`
	File  string `json:"file"`
	Line  int    `json:"line" doc:"0 if the problem has no line."`
	Text  string `json:"text" doc:"As pintail check prints it."`
}

// ProblemFilter names the DAGs to check.
type ProblemFilter struct {
	DagIDs []string `query:"dag_id,explode" required:"true" maxItems:"100"`
}

// DagPath names a DAG.
type DagPath struct {
	DagID string `path:"dag_id"`
}

// A DAG is what the command line shows of one, under the names of Airflow's API.
type DAG struct {
	ID       string    `json:"dag_id"`
	Schedule string    `json:"timetable_summary"`
	Paused   bool      `json:"is_paused"`
	NextRun  time.Time `json:"next_dagrun_run_after"`
	// Zone is known only when the DAG is asked for by its id.
	Zone *time.Location `json:"-"`
}
