package airflow

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/frontend"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/project/paramschema"
	"github.com/pintail-data/pintail/internal/run/timetable"
)

// mentionsConf matches a file that may look in dag_run.conf for what it has not declared.
var mentionsConf = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\bconf\b`) })

// build makes a DAG from the Definition in its source.
func build(source model.Source) frontend.Outcome {
	b := builder{Definition: &Definition{}, file: source.File}
	if err := json.Unmarshal([]byte(source.Files[model.DefinitionFile]), b.Definition); err != nil {
		b.refuse(b.Line, "the DAG has a setting of the wrong type: %v", err)
	}
	d := &model.DAG{
		ID: b.ID, At: b.at(b.Line), Description: b.Description, DocMD: b.DocMD, Tags: b.Tags, Paused: b.Paused,
		MaxActiveRuns: b.MaxActiveRuns, MaxActiveTasks: b.MaxActiveTasks, RunTimeout: b.RunTimeout.duration(),
		FailsFast: b.FailFast, PauseAfter: b.PauseAfter, Notes: append([]string{b.versionNote()}, b.Notes...),
		Schedule: b.schedule(), Params: b.params(), Source: source, FrontendData: b.Definition,
		Options: model.Options{
			CountsItems: true, UTCDates: true, ExternalTemplates: true, PastesValues: true, HidesImports: true,
			ParamsAsGiven: true, UndeclaredParams: mentionsConf().MatchString(source.Files[source.File]),
			BackfillIgnoresPast: true, PastSkipsManualRuns: b.Schedule.Catchup, PastNeedsTask: true, AwaitsPools: true,
		},
	}
	b.digest = sync.OnceValue(func() string { return digestOf(fmt.Sprint(source.Files)) })
	b.byID = make(map[string]*TaskDefinition, len(b.Tasks))
	for _, definition := range b.Tasks {
		task := b.task(definition)
		if definition.MaxActive > 0 {
			if d.Pools == nil {
				d.Pools = map[string]int{}
			}
			task.Pool, task.PoolSlots = d.ID+"/"+task.ID, 1
			d.Pools[task.Pool] = definition.MaxActive
		}
		b.byID[task.ID], d.Tasks = definition, append(d.Tasks, task)
	}
	if b.HasSuccessCallback || b.HasFailureCallback {
		d.Callback = b.task(&TaskDefinition{ID: CallbackID, Line: b.Line, TriggerRule: dag.Always, PoolSlots: 1})
	}
	var r frontend.Reporter
	for _, refusal := range b.Refusals {
		r.Report(b.at(refusal.Line), "DAG %s: %s", b.ID, refusal.Message)
	}
	validate(&r, d)
	return r.Outcome(d)
}

// validate holds a Python DAG to the rules that YAML DAGs keep too.
func validate(r *frontend.Reporter, d *model.DAG) {
	if fault := frontend.IDFault(d.ID); fault != "" {
		r.Report(d.At, "DAG %s: an id %s", d.ID, fault)
	}
	if _, err := timetable.New(d.Schedule); err != nil {
		r.Report(d.At, "DAG %s: schedule: %v", d.ID, err)
	}
	if len(d.Tasks) > model.MaxTasks {
		r.Report(d.At, "DAG %s has over %d tasks", d.ID, model.MaxTasks)
	}
	for _, param := range d.Params {
		if _, err := paramschema.Validator(param.Schema); err != nil {
			r.Report(param.At, "DAG %s: param %q is not a valid JSON Schema: %v", d.ID, param.Name, err)
		}
	}
	for _, task := range d.Tasks {
		if fault := frontend.IDFault(task.ID); fault != "" {
			r.Report(task.At, "task %s: an id %s", task.ID, fault)
		}
		if !slices.Contains(dag.TriggerRules(), task.TriggerRule) {
			r.Report(task.At, "task %s: Pintail does not support the trigger rule %s", task.ID, task.TriggerRule)
		}
		if task.PoolSlots < 1 {
			r.Report(task.At, "task %s: pool_slots: expected 1 or more, not %d", task.ID, task.PoolSlots)
		}
	}
}

type builder struct {
	*Definition
	file string
}

func (b builder) at(line int) dag.Position { return dag.Position{File: b.file, Line: line} }

func (b builder) refuse(line int, format string, args ...any) {
	b.Refusals = append(b.Refusals, Refusal{Line: line, Message: fmt.Sprintf(format, args...)})
}

func (b builder) versionNote() string {
	note := fmt.Sprintf("it has Airflow %d's meaning", cmp.Or(b.Version, 3))
	if b.VersionReason != "" {
		note += ", because " + b.VersionReason
	}
	return note
}

func (b builder) schedule() model.Schedule {
	given := b.Schedule
	s := model.Schedule{
		Cron: given.Cron, Every: given.Every.duration(), Interval: given.Interval,
		Start: given.Start, End: given.End, Catchup: given.Catchup, Drifts: true, Location: time.UTC,
	}
	if given.Offset != 0 {
		name := time.Time{}.In(time.FixedZone("", given.Offset)).Format("-07:00")
		s.Location = time.FixedZone(name, given.Offset)
	} else if location, err := time.LoadLocation(given.Timezone); err == nil {
		s.Location = location
	} else {
		b.refuse(b.Line, "the time zone %q is unknown", given.Timezone)
	}
	if listed := given.Listed; listed != nil {
		s.Listed = &model.ListedSlots{Summary: listed.Summary, SkipsMissed: listed.SkipsMissed}
		for _, times := range listed.Slots {
			s.Listed.Slots = append(s.Listed.Slots, model.Slot{RunAfter: times[0].UTC(), LogicalDate: times[1].UTC(), Start: times[1].UTC(), End: times[2].UTC()})
		}
	}
	var sets [][]string
	for _, set := range given.Assets {
		var uris []string
		for _, each := range set {
			uris = append(uris, each.Key())
			if !slices.Contains(s.Assets, each.Key()) {
				s.Assets = append(s.Assets, each.Key())
			}
		}
		sets = append(sets, uris)
	}
	s.AnyAsset = len(sets) > 1
	if s.AnyAsset && slices.ContainsFunc(sets, func(set []string) bool { return len(set) > 1 }) {
		s.AssetSets = sets
	}
	return s
}

// Key is the URI by which Pintail knows the asset or alias.
func (a AssetDefinition) Key() string {
	if a.Kind == "alias" {
		return model.CanonicalAsset(aliasPrefix + a.Name)
	}
	return model.CanonicalAsset(a.URI)
}

func (b builder) params() (params []model.Param) {
	value, _ := dag.ParseJSON(b.Params) // A DAG that was refused may have none.
	schemas, _ := value.(*dag.Object)
	for name, schema := range schemas.All() {
		if schema, isObject := schema.(*dag.Object); isObject {
			params = append(params, model.Param{Name: name, Schema: schema, At: b.at(b.Line)})
		}
	}
	return params
}

func (b builder) task(t *TaskDefinition) *model.Task {
	at := b.at(cmp.Or(t.Line, b.Line))
	task := &model.Task{
		ID: t.ID, At: at, Class: t.Class, Groups: t.Groups, Operator: OperatorName, Args: []model.Arg{{Key: OperatorName, Value: t.ID, At: at}},
		Upstream: t.Upstream, TriggerRule: t.TriggerRule, DependsOnPast: t.DependsOnPast, Timeout: t.Timeout.duration(),
		Retries: t.Retries, RetryDelay: t.RetryDelay.duration(),
		ExponentialBackoff: t.ExponentialBackoff, MaxRetryDelay: t.MaxRetryDelay.duration(),
		PoolSlots: t.PoolSlots, PriorityWeight: t.PriorityWeight, DocMD: t.DocMD,
		IsSetup: t.IsSetup, Setups: t.Setups, Teardowns: t.Teardowns, IgnoreFailure: t.IgnoreFailure, MappedGroup: t.MappedGroup,
		IgnoresFirstPast: t.IgnoresFirstPast, WaitsForDownstream: t.WaitsForDownstream, Start: t.Start, End: t.End,
	}
	if t.Pool != model.DefaultPool {
		task.Pool = t.Pool
	}
	if t.Queue != "default" {
		task.Queue = t.Queue
	}
	if t.Expand != nil || t.MappedGroup != "" {
		task.Expand = &model.Arg{Key: "expand", Value: []any{}, At: at} // The operator gives the items.
	} else if t.Empty {
		task.Operator, task.Args = "empty", []model.Arg{{Key: "empty", Value: true, At: at}}
	}
	for _, outlet := range t.Outlets {
		if outlet.Kind != "alias" {
			task.Outlets = append(task.Outlets, outlet.Key())
		}
	}
	return task
}
