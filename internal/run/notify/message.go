package notify

import (
	"context"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/tasklog"
)

const (
	mostTasks    = 10
	logLines     = 20
	longestError = 2000
)

// A message is what a notification says, with secrets masked. A webhook gets it as it is.
type message struct {
	// ID is the same for every try.
	ID      string   `json:"id"`
	Event   string   `json:"event"`
	Summary string   `json:"summary"`
	Link    string   `json:"url"`
	To      []string `json:"to,omitempty"`

	DagID   string    `json:"dag_id"`
	RunID   string    `json:"run_id"`
	RunType string    `json:"run_type"`
	State   dag.State `json:"state"`

	LogicalDate       time.Time `json:"logical_date,omitzero"`
	DataIntervalStart time.Time `json:"data_interval_start,omitzero"`
	DataIntervalEnd   time.Time `json:"data_interval_end,omitzero"`
	RunAfter          time.Time `json:"run_after,omitzero"`
	Started           time.Time `json:"start_date,omitzero"`
	Ended             time.Time `json:"end_date,omitzero"`

	// Error is the run's own, as against a task's.
	Error string `json:"error,omitempty"`
	// FailedCount may be more than FailedTasks has room for.
	FailedCount int          `json:"failed_task_count"`
	FailedTasks []failedTask `json:"failed_tasks"`
	// WarningCount may be more than Warnings has room for.
	WarningCount int       `json:"warning_count,omitempty"`
	Warnings     []warning `json:"warnings,omitempty"`
}

// A warning is a check that failed without failing its task.
type warning struct {
	TaskID  string `json:"task_id"`
	Message string `json:"message"`
}

func (m *message) addWarnings(task *model.Instance, mask func(string) string) {
	for _, text := range model.WarningsOf(task.Result) {
		if m.WarningCount++; m.WarningCount <= mostTasks {
			m.Warnings = append(m.Warnings, warning{task.TaskID, mask(text)})
		}
	}
}

type failedTask struct {
	TaskID    string `json:"task_id"`
	MapIndex  int    `json:"map_index"`
	TryNumber int    `json:"try_number"`
	Error     string `json:"error"`
	Log       string `json:"log"`

	name string
}

func (n *notifier) compose(ctx context.Context, d *delivery, target *model.Notification) (*message, error) {
	run, mask := d.run, n.Masker.Mask
	verb := map[string]string{failure: "failed", success: "succeeded", late: "is late"}[d.Kind]
	m := &message{
		ID: fmt.Sprintf("%s-%d", run.Key, d.ID), Event: d.Kind, To: target.To,
		Summary: mask(fmt.Sprintf("%s %s: run %s", run.DagID, verb, run.ID)),
		Link:    n.baseURL + "/dags/" + url.PathEscape(run.DagID) + "/runs/" + url.PathEscape(run.ID),
		DagID:   run.DagID, RunID: run.ID, RunType: run.Type, State: run.State,
		LogicalDate: run.LogicalDate, DataIntervalStart: run.DataIntervalStart, DataIntervalEnd: run.DataIntervalEnd,
		RunAfter: run.RunAfter, Started: run.Started, Ended: run.Ended,
		Error: shorten(mask(run.Error), longestError), FailedTasks: []failedTask{},
	}
	instances, err := n.Store.Instances(ctx, run.Key)
	for _, i := range instances {
		if i.MapIndex == model.NotMapped { // Its result has those of its items.
			m.addWarnings(i, mask)
		}
		if i.State != dag.Failed {
			continue
		}
		if m.FailedCount++; m.FailedCount > mostTasks {
			continue
		}
		tail := tasklog.Of(n.Executor.Shared, run, i, i.TryNumber).Tail(ctx, logLines)
		task := failedTask{TaskID: i.TaskID, MapIndex: i.MapIndex, TryNumber: i.TryNumber, Log: mask(strings.Join(tail, "\n")), name: i.Name()}
		if i.Error != nil {
			task.Error = shorten(mask(i.Error.Summary()), longestError)
		}
		m.FailedTasks = append(m.FailedTasks, task)
	}
	return m, err
}

// paragraphs tells people the rest of what the summary begins.
func (m *message) paragraphs() []string {
	facts := "State: " + string(m.State)
	for _, date := range []struct {
		name string
		at   time.Time
	}{{"Logical date", m.LogicalDate}, {"Started", m.Started}, {"Ended", m.Ended}} {
		if !date.at.IsZero() {
			facts += "\n" + date.name + ": " + date.at.UTC().Format(time.DateTime+" MST")
		}
	}
	if m.Error != "" {
		facts += "\nError: " + m.Error
	}
	all := []string{facts}
	for _, task := range m.FailedTasks {
		all = append(all, fmt.Sprintf("Task %s failed: %s", task.name, task.Error))
		if task.Log != "" {
			all = append(all, "The end of its log:\n"+task.Log)
		}
	}
	if more := m.FailedCount - len(m.FailedTasks); more > 0 {
		all = append(all, fmt.Sprintf("%d more failed.", more))
	}
	for _, warning := range m.Warnings {
		all = append(all, fmt.Sprintf("Warning from task %s: %s", warning.TaskID, warning.Message))
	}
	if more := m.WarningCount - len(m.Warnings); more > 0 {
		all = append(all, fmt.Sprintf("%d more warnings.", more))
	}
	return all
}

// shorten takes out the middle of a text that has more than so many bytes.
func shorten(text string, most int) string {
	const gap = " … "
	if len(text) > most {
		half := (most - len(gap)) / 2
		text = text[:half] + gap + text[len(text)-half:]
	}
	return strings.ToValidUTF8(text, "")
}
