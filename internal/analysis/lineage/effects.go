package lineage

import (
	"slices"
	"strings"

	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/template/render"
)

// An Effect is what one SQL statement does to a table or a file.
type Effect struct {
	Kind Kind
	// Target is a table's name in lower case, or for Export, a file's path.
	Target    string
	Statement string
	// ReadBack says that a later statement of the script reads the target.
	ReadBack bool
}

// A Kind is a sort of effect.
type Kind int

// The kinds of effect.
const (
	Append Kind = iota // It adds rows, again each time that it runs.
	Update             // It changes the table in any other way.
	Delete             // It removes the rows that meet a condition.
	Empty              // It removes all rows.
	Create             // It makes the table afresh.
	Drop
	Export // It writes a file.
)

// Effects lists what a script does, in order.
func Effects(script string) []Effect { return scan(script).effects }

// Written lists the tables that a script makes or changes.
func Written(script string) []string { return scanSQL(script).written }

// EffectsAsWritten is Effects for a sql task's script before it is rendered. It
// leaves out tables whose names come from templates.
func EffectsAsWritten(t *model.Task) (effects []Effect) {
	if t.Operator == "sql" {
		for _, script := range templates(task{Task: t}.arg("sql")) {
			effects = append(effects, Effects(markup.ReplaceAllString(script.Source, sqltext.Hole))...)
		}
	}
	return effects
}

// effects are what the task's definition says that it does to tables.
func (t task) effects() []Effect {
	effects := EffectsAsWritten(t.Task)
	table := t.text("output_table")
	switch mode := t.text("if_exists"); {
	case table == "":
	case mode == "append" || markup.MatchString(mode):
		effects = append(effects, Effect{Kind: Append, Target: table})
	case mode == "" || mode == "replace":
		effects = append(effects, Effect{Kind: Create, Target: table})
	}
	return effects
}

// Appends maps the ids of tasks to the tables that they add rows to. It leaves
// out tables from which any of the tasks also removes rows, to make room for them.
func Appends(tasks []*model.Task) map[string][]string {
	effects, renewed := make([][]Effect, len(tasks)), map[name]bool{}
	each := func(visit func(task, Effect)) {
		for i, defined := range tasks {
			for _, effect := range effects[i] {
				visit(task{defined, Use{TaskID: defined.ID}}, effect)
			}
		}
	}
	for i, defined := range tasks {
		effects[i] = task{Task: defined}.effects()
	}
	each(func(t task, effect Effect) {
		if slices.Contains([]Kind{Delete, Empty, Create, Drop}, effect.Kind) {
			renewed[t.table(effect.Target)] = true
		}
	})
	appends := map[string][]string{}
	each(func(t task, effect Effect) {
		if effect.Kind == Append && !renewed[t.table(effect.Target)] && !slices.Contains(appends[t.ID], effect.Target) {
			appends[t.ID] = append(appends[t.ID], effect.Target)
		}
	})
	return appends
}

// ResultsRead lists the names of the tasks whose results a task's templates
// read. known is false if they may read others too.
func ResultsRead(t *model.Task) (names []string, known bool) {
	args := slices.Clone(t.Args)
	if t.Expand != nil {
		args = append(args, *t.Expand)
	}
	known = true
	for _, arg := range args {
		for _, template := range templates(arg.Value) {
			uses, _ := render.Inspect(template) // The loader has refused any that do not parse.
			for _, ref := range uses.Refs {
				names = append(names, ref.Name)
			}
			known = known && len(uses.DynamicRefs) == 0 && !strings.Contains(template.Source, "xcom_pull")
		}
	}
	return names, known
}
