package model

import (
	"slices"

	"github.com/pintail-data/pintail/dag"
)

// A Selection is what a run's Select and Exclude came to when the run was made.
type Selection struct {
	// Tasks has the ids of the run's tasks. It is not stored, as the run's instances give them.
	Tasks map[string]bool `json:"-"`
	// Tables stand for the results of tasks that are left out, by id.
	Tables map[string]dag.Table `json:"tables,omitempty"`
	// Added says, by id, why a task runs though it was not selected.
	Added map[string]string `json:"added,omitempty"`
}

// Selects reports whether the options choose among a DAG's tasks.
func (o RunOptions) Selects() bool { return len(o.Select)+len(o.Exclude) > 0 }

// SelectsAs reports whether two runs were asked for the same tasks.
func (o RunOptions) SelectsAs(other RunOptions) bool {
	return slices.Equal(o.Select, other.Select) && slices.Equal(o.Exclude, other.Exclude)
}
