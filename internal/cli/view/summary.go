package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/store"
)

const (
	mostTasksListed = 60
	mostPreviews    = 4
	previewRows     = 10
)

// A Summary is a run, with the means to look up what it made.
type Summary struct {
	Run *model.Run
	// Name stands for the run in commands.
	Name string
	// Instances are in file order, each task followed by its items.
	Instances []*model.Instance
	LogTail   LogTail
	// Command formats a pintail command for the user to type.
	Command func(args ...string) string
	Shorten func(path string) string
	// Locate gives the database that a table is in.
	Locate func(dag.Table) string
	// Preview gives the first rows of a task's table, or nil.
	Preview func(task *model.Instance, limit int) *dag.Rows
}

// Summary prints a run's tasks with what they made, and how the run ended.
func (s *Screen) Summary(summary Summary) {
	run := summary.Run
	tasks := slices.DeleteFunc(slices.Clone(summary.Instances), func(i *model.Instance) bool { return i.MapIndex != model.NotMapped })
	listed := tasks
	if len(tasks) > mostTasksListed {
		listed = slices.DeleteFunc(slices.Clone(tasks), func(i *model.Instance) bool { return i.State != dag.Failed && !keepsData(i) })
		listed = listed[:min(len(listed), mostTasksListed)]
	}
	s.Line("%s  %s", s.paint(strong, run.DagID), s.paint(faint, run.ID))
	nameWidth := widestName(listed)
	for _, task := range listed {
		mark := s.mark(task.State)
		if !s.terminal {
			mark = padRight(stateName(task.State), len(dag.UpstreamFailed)+1)
		}
		s.Line("%s", s.fit(s.taskRow(mark, task, nameWidth, s.outcome(summary, task))))
		for _, change := range schemaChanges(task.Result) {
			s.Line("      columns: %s", printable(change))
		}
	}
	if s.terminal {
		s.previews(summary, listed)
	}
	s.warnings(tasks)
	_, colour := looks(run.State)
	verdict := map[dag.State]string{dag.Success: "Succeeded in", dag.Failed: "Failed after", dag.Running: "Running for", dag.Queued: "Queued for"}
	s.Line("\n%s: %s", s.paint(colour, verdict[run.State]+" "+Duration(run.Duration())), tally(summary.Instances))
}

// warnings prints the checks that failed without failing their tasks, listed or not.
func (s *Screen) warnings(tasks []*model.Instance) {
	_, colour := looks(dag.UpForRetry)
	gap := "\n"
	for _, task := range tasks {
		for _, warning := range model.WarningsOf(task.Result) {
			s.Line("%s%s %s: %s", gap, s.paint(colour, "Warning:"), printable(task.TaskID), printable(warning))
			gap = ""
		}
	}
}

// schemaChanges lists how a task, or its items, changed their tables' columns.
func schemaChanges(result any) (changes []string) {
	for _, table := range model.Leaves[dag.Table](result) {
		if table.SchemaChange != "" && !slices.Contains(changes, table.SchemaChange) {
			changes = append(changes, table.SchemaChange)
		}
	}
	return changes
}

// keepsData reports whether a task left a named table or a file.
func keepsData(task *model.Instance) bool {
	table, isTable := task.Result.(dag.Table)
	_, isPath := task.Result.(dag.Path)
	return isPath || isTable && !table.Temporary || tablesOf(task.Result) != nil
}

func (s *Screen) fit(line string) string {
	if !s.terminal {
		return line
	}
	width, _ := s.size()
	return clip(line, width-1)
}

func (s *Screen) taskRow(mark string, instance *model.Instance, nameWidth int, detail string) string {
	took := ""
	if !instance.Started.IsZero() {
		took = Duration(instance.TotalDuration())
	}
	row := fmt.Sprintf("  %s%s  %s  %s", mark, padRight(instance.Name(), nameWidth), s.paint(faint, padLeft(took, 6)), detail)
	return strings.TrimRight(row, " ")
}

func widestName(instances []*model.Instance) (width int) {
	for _, instance := range instances {
		width = max(width, ansi.StringWidth(instance.Name()))
	}
	return min(width, 40)
}

// outcome says what a task made and where that went, or why it made nothing.
func (s *Screen) outcome(summary Summary, task *model.Instance) string {
	text := ""
	switch {
	case task.Error != nil:
		text = s.paint(bad, gist(task))
	case task.State == dag.Success:
		text = s.result(summary, task)
	case s.terminal:
		return s.paint(faint, stateName(task.State))
	}
	if task.TryNumber > 1 && !task.Started.IsZero() {
		text = strings.TrimSpace(text + s.paint(faint, fmt.Sprintf(" (try %d)", task.TryNumber)))
	}
	return text
}

func (s *Screen) result(summary Summary, task *model.Instance) string {
	const longestValue = 200
	if tables := tablesOf(task.Result); tables != nil {
		return gist(task) + " → " + clip(namesOfTables(tables), longestValue)
	}
	switch result := task.Result.(type) {
	case nil:
		return ""
	case dag.Table:
		rows := gist(task)
		if result.Inserted+result.Updated > 0 {
			rows += fmt.Sprintf(" (%d inserted, %d updated)", result.Inserted, result.Updated)
		}
		if result.Reused {
			rows += " (reused)"
		}
		if result.Temporary {
			return rows + s.paint(faint, " (temporary)")
		}
		return rows + " → " + printable(result.Name) + s.paint(faint, " in "+printable(summary.Locate(result)))
	case dag.Path:
		return "→ " + printable(summary.Shorten(result.URL))
	case *dag.Rows:
		if len(result.Values) != 1 || len(result.Columns) > 4 {
			return gist(task)
		}
		fields := make([]string, len(result.Columns))
		for i, column := range result.Columns {
			fields[i] = printable(column.Name) + " = " + cellText(result.Values[0][i])
		}
		return clip(strings.Join(fields, ", "), longestValue)
	case []any:
		if task.Branched {
			return "→ " + strings.Join(model.Leaves[string](result), ", ")
		}
		return Count(len(result), "item")
	default:
		return clip(logLine(cellText(result)), longestValue)
	}
}

// previews prints the last few results that are small enough to read.
func (s *Screen) previews(summary Summary, tasks []*model.Instance) {
	var shown []func()
	for _, task := range slices.Backward(tasks) {
		if len(shown) == mostPreviews {
			break
		}
		rows, _ := task.Result.(*dag.Rows)
		if rows != nil && len(rows.Values) == 1 && len(rows.Columns) <= 4 {
			continue // Its task's line has it all.
		}
		if table, isTable := task.Result.(dag.Table); isTable && !table.Temporary && table.Rows <= previewRows {
			rows = summary.Preview(task, previewRows)
		}
		if rows != nil && len(rows.Values) > 0 && len(rows.Values) <= previewRows {
			shown = append(shown, func() {
				width, _ := s.size()
				s.Line("\n  %s", s.paint(faint, task.TaskID))
				(&grid{screen: s, indent: "  ", cellLimit: 48, lineLimit: width - 1}).print(rows)
			})
		}
	}
	for _, show := range slices.Backward(shown) {
		show()
	}
}

// tally counts instances by state. A task with items counts as those items.
func tally(instances []*model.Instance) string {
	counts, expanded := map[dag.State]int{}, map[string]bool{}
	for _, instance := range instances {
		if instance.MapIndex == 0 {
			expanded[instance.TaskID] = true
		}
	}
	for _, instance := range instances {
		if instance.MapIndex != model.NotMapped || !expanded[instance.TaskID] {
			counts[instance.State]++
		}
	}
	return Tally(counts)
}

// Tally formats counts by state, as in "3 succeeded, 1 failed".
func Tally(counts map[dag.State]int) string {
	var parts []string
	for _, state := range []dag.State{
		dag.Success, dag.Failed, store.Cancelled, dag.UpstreamFailed, dag.Skipped, dag.UpForRetry, dag.UpForReschedule, dag.Running, dag.Queued, dag.None,
	} {
		if counts[state] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[state], strings.Replace(stateName(state), "success", "succeeded", 1)))
		}
	}
	return strings.Join(parts, ", ")
}
