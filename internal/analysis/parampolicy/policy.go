// Package parampolicy keeps a user who may only trigger runs from choosing, through
// params or a run id, where a run reads and writes or what code it runs. It
// follows their values through a DAG's templates, and runs nothing.
package parampolicy

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/analysis/effects"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/project/registry"
)

// ErrRefused is in the error for a value that only an admin may give.
var ErrRefused = errors.New("only an admin may set")

// A Guard checks the runs of one project.
type Guard struct {
	Catalog *registry.Registry
	// FindDAG finds the DAGs that tasks trigger.
	FindDAG func(id string) (*model.DAG, error)
	// Dir is the project's folder, and Protected the files and folders that no
	// path may be free to reach. All are absolute.
	Dir       string
	Protected []string
}

// Check refuses the first value that could choose too much. runID is empty
// unless the user chose it.
func (g Guard) Check(d *model.DAG, params *dag.Object, runID string) error {
	if d.PastesValues {
		return g.checkPasted(d, params, runID)
	}
	r := &review{Guard: g, dag: d, values: params, params: map[string][]input{}, followed: map[string]bool{}}
	for name, value := range params.All() {
		if schema := schemaOf(d, name); !isDefault(schema, value) && !isPinned(schema, value) {
			in := inputOf(name, value)
			in.isHarmless = g.mayPaste(schema, value) && (schema != nil || isHarmless(name))
			r.params[name] = []input{in}
		}
	}
	if runID != "" {
		in := inputOf("", runID)
		in.isHarmless = g.mayPaste(nil, runID)
		r.runID = []input{in}
	}
	return r.checkTasks()
}

// A review follows a user's inputs through one DAG.
type review struct {
	Guard
	dag    *model.DAG
	tasks  map[string]*task
	values *dag.Object
	// params, runID and results have the inputs that each of those may hold.
	params, results map[string][]input
	runID           []input
	// followed has each way in which an input has entered a triggered DAG.
	followed map[string]bool
}

func (r *review) checkTasks() error {
	if len(r.params)+len(r.runID) == 0 {
		return nil
	}
	tasks := r.outlineTasks()
	r.traceResults(tasks)
	for _, t := range tasks {
		for _, s := range t.slots {
			if found := t.hazardIn(s); found != nil {
				return found.refusal(t, s)
			}
		}
		if t.effects.Triggers != "" {
			if err := t.followTrigger(); err != nil {
				return err
			}
		}
	}
	return nil
}

// A hazard is an input, and what it could choose.
type hazard struct {
	input
	choice string
}

// firstHazard blames the first of the inputs that counts, if any does.
func firstHazard(inputs []input, choice string, counts func(input) bool) *hazard {
	if i := slices.IndexFunc(inputs, counts); i >= 0 {
		return &hazard{inputs[i], choice}
	}
	return nil
}

func (h *hazard) refusal(t *task, s slot) error {
	what, cure := fmt.Sprintf("the param %q", h.param), "give the param an enum or a pattern"
	if h.param == "" {
		what, cure = "the run id", "leave the run id out"
	}
	if h.choice == anArgument {
		return fmt.Errorf("%w %s to that, since the script of task %s (%s:%d) does more than print it; %s; to allow more, %s",
			ErrRefused, what, t.ID, s.At.File, s.At.Line, harmlessRule, cure)
	}
	if h.choice == aPlace {
		cure += ", or have the DAG put a folder of its own before it"
	}
	return fmt.Errorf("%w %s, since it could choose %s in the key %s of task %s (%s:%d); %s",
		ErrRefused, what, h.choice, s.Key, t.ID, s.At.File, s.At.Line, cure)
}

// followTrigger reviews the DAG that the task hands inputs on to.
func (t *task) followTrigger() error {
	for _, s := range t.slots {
		inputs := t.inputsOf(s.Segments...)
		if s.Key != "params" || len(inputs) == 0 {
			continue
		}
		d, err := t.FindDAG(strings.TrimSpace(t.effects.Triggers))
		if effects.HasPlaceholder(t.effects.Triggers) || err != nil || !t.isOwnParam(s) {
			return (&hazard{inputs[0], "anything in a run that cannot be checked beforehand"}).refusal(t, s)
		}
		way := fmt.Sprint(d.ID, s.Inner, inputs)
		if t.followed[way] || isPinned(schemaOf(d, s.Inner), "") {
			continue
		}
		if pasted := firstHazard(inputs, "a command or SQL in a Python DAG", isText); pasted != nil && d.PastesValues {
			return pasted.refusal(t, s)
		}
		t.followed[way] = true
		next := &review{Guard: t.Guard, dag: d, params: map[string][]input{s.Inner: reworked(inputs)}, followed: t.followed}
		if err := next.checkTasks(); err != nil {
			return err
		}
	}
	return nil
}

// isOwnParam reports whether the slot is the whole of one named param of a trigger.
func (t *task) isOwnParam(s slot) bool {
	for _, arg := range t.Args {
		if params, isMap := arg.Value.(*dag.Object); isMap && arg.Key == s.Key {
			value, _ := params.Get(s.Inner)
			template, _ := value.(model.Template)
			return template == s.Template
		}
	}
	return false
}
