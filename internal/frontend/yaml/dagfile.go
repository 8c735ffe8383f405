package yaml

import (
	"path"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/internal/frontend"
	"github.com/pintail-data/pintail/internal/lib/yamldoc"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/project/registry"
)

const (
	defaultMaxActiveRuns  = 1
	defaultMaxActiveTasks = 16
)

func (b *builder) readDAG(root *yamldoc.Node) {
	if root.Kind != yamldoc.Map && root.Kind != yamldoc.Null {
		b.Report(root.At, "a DAG file is a map with the key tasks, not %s", root.Kind)
		return
	}
	d := b.dag
	d.MaxActiveRuns, d.MaxActiveTasks = defaultMaxActiveRuns, defaultMaxActiveTasks
	if _, given := entryOf(root, "dag_id"); !given {
		d.ID = defaultID(d.Source.File)
		if fault := frontend.IDFault(d.ID); fault != "" {
			b.Report(root.At, "the DAG takes its id %q from the file's name, but an id %s; set dag_id", d.ID, fault)
		}
	}
	for _, entry := range root.Entries {
		if !slices.Contains(dagKeys(), entry.Key) {
			b.unknownDAGKey(entry)
		} else if entry.Value.Kind != yamldoc.Null {
			b.readDAGKey(entry)
		}
	}
	b.readSchedule(root)
	b.readTasks(root)
	if !d.Schedule.Interval && b.intervalStart.Line > 0 && b.intervalEnd.Line > 0 {
		b.Report(b.intervalEnd, `data_interval_start and data_interval_end are the same moment in this DAG; add "timetable: interval" to make each run cover the time since the one before`)
	}
}

func (b *builder) unknownDAGKey(entry yamldoc.Entry) {
	switch {
	case strings.HasPrefix(entry.Key, "x-"):
	case slices.Contains(registry.CommonKeys(), entry.Key):
		b.Report(entry.At, "%q is a key of tasks; put it in a task, or under default_args", entry.Key)
	default:
		b.unknownKey(entry, "in a DAG", dagKeys())
	}
}

// readDAGKey reads the keys that stand alone. The schedule's and the tasks'
// keys depend on each other, and are read together.
func (b *builder) readDAGKey(entry yamldoc.Entry) {
	d := b.dag
	switch entry.Key {
	case "dag_id":
		d.IDAt = entry.Value.At
		if b.assign(&d.ID, entry) && frontend.IDFault(d.ID) != "" {
			b.Report(entry.At, "dag_id: an id %s", frontend.IDFault(d.ID))
		}
	case "description":
		b.assign(&d.Description, entry)
	case "doc_md":
		b.assign(&d.DocMD, entry)
	case "tags":
		b.assign(&d.Tags, entry)
	case "reuse":
		b.assign(&d.Reuse, entry)
	case "paused":
		b.assign(&d.Paused, entry)
	case "max_active_runs":
		b.readLimit(&d.MaxActiveRuns, entry)
	case "max_active_tasks":
		b.readLimit(&d.MaxActiveTasks, entry)
	case "dagrun_timeout":
		b.assign(&d.RunTimeout, entry)
	case "params":
		b.readParams(entry)
	case "on_failure":
		d.OnFailure = b.readNotification(entry)
	case "on_success":
		d.OnSuccess = b.readNotification(entry)
	case "on_late":
		d.OnLate = b.readLateNotification(entry)
	}
}

func (b *builder) readLimit(limit *int, entry yamldoc.Entry) {
	if b.assign(limit, entry) {
		b.atLeastOne(*limit, entry)
	}
}

func (b *builder) readNotification(entry yamldoc.Entry) *model.Notification {
	var keys recipients
	b.assign(&keys, entry)
	return &model.Notification{ConnID: keys.ConnID, To: keys.To}
}

func (b *builder) readLateNotification(entry yamldoc.Entry) *model.Notification {
	var keys lateRecipients
	b.assign(&keys, entry)
	return &model.Notification{ConnID: keys.ConnID, To: keys.To, After: keys.After}
}

// entryOf finds a key that has a value.
func entryOf(node *yamldoc.Node, key string) (yamldoc.Entry, bool) {
	for _, entry := range node.Entries {
		if entry.Key == key {
			return entry, entry.Value.Kind != yamldoc.Null
		}
	}
	return yamldoc.Entry{}, false
}

func defaultID(file string) string {
	return strings.TrimSuffix(path.Base(file), path.Ext(file))
}
