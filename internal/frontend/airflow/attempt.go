package airflow

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/connectors/interpreter"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/execute"
	"github.com/pintail-data/pintail/internal/store"
	"github.com/pintail-data/pintail/operator"
)

// callbackTime is how long a task has beyond its timeout, and a DAG's callbacks have in all.
const callbackTime = time.Minute

// An attempt is one child's work on a task.
type attempt struct {
	// otherDAGs are those in which the task has found assets by name.
	otherDAGs []*Definition
	execute.Attempt
	runtime    *Runtime
	task       *operator.Task
	definition *Definition
	store      *store.Store
	progress   progress

	// started is called once the child is under way.
	started  func()
	underWay bool
	// final is the request that said how the attempt ended.
	final  *message
	result any
	skips  []string
}

// A report is what program/pintail_task.py adds to the SDK's final request.
type report struct {
	Error string
	File  string
	Line  int
	// Wake and Deadline are for a deferred task. Either may be zero.
	Wake, Deadline time.Time
	// Unfired says that the trigger has had its slice of time, and gave no event.
	Unfired bool
}

func (r *Runtime) newAttempt(ctx context.Context, at execute.Attempt, task *operator.Task) (*attempt, error) {
	if at.DAG == nil || definitionOf(at.DAG) == nil {
		return nil, errors.New("the airflow operator is only for the tasks of Python DAGs")
	}
	records, err := r.Host.Store(ctx)
	return &attempt{Attempt: at, runtime: r, task: task, definition: definitionOf(at.DAG), store: records}, err
}

func (a *attempt) run(ctx context.Context) (any, error) {
	if err := cmp.Or(a.begin(ctx), a.runtime.writeCommand()); err != nil {
		return nil, err
	}
	limit := time.Duration(0)
	if a.Task.Timeout > 0 {
		limit = a.Task.Timeout + callbackTime + a.progress.slice()
	}
	reported, err := a.runChild(ctx, fields{"deferral": a.progress.Deferral, "slice": a.progress.slice().Seconds()}, limit)
	if a.final != nil && a.final.Type == "SucceedTask" { // Whatever has become of its callbacks.
		events, err := a.events(ctx)
		return execute.Changes{Result: a.result, Skips: a.skips, Events: events}, err
	}
	if reported.Unfired && err == nil {
		return nil, a.wait(ctx, a.progress.pause())
	}
	if a.final == nil {
		err = cmp.Or(err, errors.New("its process exited before the task had ended"))
		if a.underWay && reported.Error == "" && ctx.Err() == nil {
			_, _ = a.runChild(ctx, fields{"died": err.Error()}, callbackTime) // Only its callbacks run, and they log their faults.
		}
		return nil, a.failure(reported, err)
	}
	switch {
	case a.final.Type == "RescheduleTask":
		a.progress.Reschedules++
		a.progress.Deferral = nil
		return nil, a.wait(ctx, time.Until(a.final.RescheduleDate.at))
	case a.final.Type == "DeferTask" && err == nil:
		return nil, a.deferTo(ctx, a.final, reported)
	case a.final.State == dag.Skipped:
		return nil, operator.ErrSkip
	case a.final.Type == "TaskState":
		return nil, operator.NoRetry(a.failure(reported, err))
	}
	return nil, a.failure(reported, err)
}

func (a *attempt) failure(reported report, otherwise error) error {
	if reported.Error == "" {
		return cmp.Or(otherwise, errors.New("the task failed; its log says why"))
	}
	at := a.Task.At
	if reported.Line > 0 {
		lines := strings.Split(a.DAG.Source.Files[reported.File], "\n")
		line := lines[min(reported.Line, len(lines))-1]
		at = dag.Position{File: reported.File, Line: reported.Line, Column: len(line) - len(strings.TrimLeft(line, " \t")) + 1}
	}
	return model.Problemf(at, "%s", reported.Error)
}

// runChild runs the child. The limit, if there is one, counts from when it is under way.
func (a *attempt) runChild(ctx context.Context, request fields, limit time.Duration) (reported report, err error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	a.started = func() {
		if a.underWay = true; limit > 0 {
			late := time.AfterFunc(limit, func() { stop(fmt.Errorf("timed out, and had still not ended after %s", limit)) })
			context.AfterFunc(ctx, func() { late.Stop() })
		}
	}
	request["file"], request["version"], request["listed"] = a.DAG.Source.File, a.definition.Version, a.definition.Schedule.Listed != nil
	request["share"] = len(a.DAG.Tasks) > 2 || slices.ContainsFunc(a.DAG.Tasks, func(task *model.Task) bool { return task.Expand != nil })
	turns, err := interpreter.ServeTurns(ctx, a.task)
	if err != nil {
		return reported, err
	}
	defer turns.Close()
	newPools := filepath.Join(turns.Folder, "pools")
	request["turns"], request["new_pools"] = turns.Folder, newPools
	s := &session{Runtime: a.runtime, attempt: a}
	if err = s.runChild(ctx, "task", request, a.task.Log); len(s.reply) > 0 {
		err = errors.Join(err, json.Unmarshal(s.reply, &reported))
	}
	if poolErr := a.storePools(ctx, newPools); poolErr != nil {
		a.final = nil // The task has not done what it said.
		return report{Error: poolErr.Error()}, err
	}
	return reported, err
}

// runCallbacks gives the DAG's callbacks the context of its last task, or of one that failed.
func (a *attempt) runCallbacks(ctx context.Context) error {
	failed := a.Run.State != dag.Success
	if failed && !a.definition.HasFailureCallback || !failed && !a.definition.HasSuccessCallback {
		return nil
	}
	instances, err := a.store.Instances(ctx, a.Run.Key)
	if err != nil || len(instances) == 0 {
		return err
	}
	rank := func(i *model.Instance) string { return fmt.Sprint(i.State == dag.Failed, !i.Started.IsZero()) }
	a.Instance = *slices.MaxFunc(instances, func(x, y *model.Instance) int { return cmp.Or(cmp.Compare(rank(x), rank(y)), x.Ended.Compare(y.Ended)) })
	reason := "success"
	if failed && a.DAG.RunTimeout > 0 && a.Run.Duration() >= a.DAG.RunTimeout {
		reason = "timed_out"
	} else if failed {
		reason = "task_failure"
	}
	reported, err := a.runChild(ctx, fields{"reason": reason, "state": a.Instance.State}, callbackTime)
	if reported.Error != "" {
		return a.failure(reported, err)
	}
	return err
}

func (a *attempt) answer(ctx context.Context, m *message) (fields, error) {
	switch m.Type {
	case "PintailStart":
		a.started()
		return a.startupDetails(ctx)
	case "PintailSources":
		sources := &dag.Object{}
		for name, text := range a.DAG.Source.Files {
			if strings.HasSuffix(name, ".py") {
				sources.Set(name, text)
			}
		}
		return plainValue(sources), nil
	case "PintailLatestXCom":
		return a.latestXCom(ctx, m)
	case "PintailResume":
		a.progress.Waiting = false
		return nil, a.saveProgress(ctx)
	case "SucceedTask", "TaskState", "RetryTask", "RescheduleTask", "DeferTask":
		a.final = m
		return nil, nil
	case "SkipDownstreamTasks":
		for _, task := range m.Tasks { // Each is an id, alone or with an index.
			a.skips = append(a.skips, model.Leaves[string](task.of)...)
		}
		return nil, nil
	case "SetRenderedFields":
		a.recordRendered(m.Rendered.object())
		return nil, nil
	case "GetTaskRescheduleStartDate":
		return fields{"type": "TaskRescheduleStartDate", "start_date": moment(a.Instance.Started)}, nil
	case "SetXCom":
		return nil, a.setXCom(ctx, m)
	case "DeleteXCom":
		return done(a.deleteXCom(ctx, m))
	case "GetXCom":
		return a.getXCom(ctx, m)
	case "GetNumberXComs", "GetXComCount":
		count, err := a.store.CountXComs(ctx, xcomQuery(m))
		return fields{"type": "XComLengthResponse", "len": count}, err
	case "GetXComSequenceItem":
		return a.getXComItem(ctx, m)
	case "GetXComSequenceSlice":
		return a.getXComSlice(ctx, m)
	case "TriggerDagRun":
		return a.triggerRun(ctx, m)
	case "GetDagRunState":
		state, err := a.task.Runs.State(ctx, m.DagID, m.RunID)
		return fields{"type": "DagRunStateResult", "state": state}, err
	case "GetDagRun":
		return a.getRun(ctx, m)
	case "GetPreviousTI":
		return a.previousInstance(ctx, m)
	case "SetRenderedMapIndex": // Items are shown by their numbers.
		return nil, nil
	case "GetPreviousDagRun":
		return a.previousRun(ctx, m)
	case "GetPrevSuccessfulDagRun":
		return a.previousSuccess(ctx)
	case "GetDRCount":
		return a.countRuns(ctx, m)
	case "GetTICount":
		return a.countTasks(ctx, m)
	case "GetTaskStates":
		return a.taskStates(ctx, m)
	case "ValidateInletsAndOutlets": // An asset is its URI, so none can displace another.
		return fields{"type": "InactiveAssetsResult"}, nil
	case "GetAssetByName", "GetAssetByUri":
		return a.getAsset(ctx, m)
	case "GetAssetEventByAsset", "GetAssetEventByAssetAlias":
		return a.getAssetEvents(ctx, m)
	}
	return nil, errors.New("this request of the Task SDK is not supported")
}

func (a *attempt) startupDetails(ctx context.Context) (fields, error) {
	run, err := a.describeRun(ctx, a.Run)
	i := a.Instance
	return fields{
		"type": "StartupDetails", "dag_rel_path": a.DAG.Source.File, "bundle_info": fields{"name": "dags-folder"},
		"start_date": moment(cmp.Or(i.Started, model.Now())),
		"ti": fields{
			"id": uuidOf(a.Run.Key, i.Name(), i.TryNumber), "dag_version_id": uuidOf(a.Run.Key),
			"dag_id": a.Run.DagID, "run_id": a.Run.ID, "task_id": i.TaskID, "map_index": i.MapIndex, "try_number": i.TryNumber,
		},
		"ti_context": fields{
			"dag_run": run, "task_reschedule_count": a.progress.Reschedules, "upstream_map_indexes": a.upstreamIndexes(ctx),
			"max_tries": i.TryNumber - 1 + a.task.RetriesLeft, "should_retry": a.task.RetriesLeft > 0,
		},
	}, err
}

func uuidOf(parts ...any) string {
	sum := sha256.Sum256(fmt.Appendln(nil, parts...))
	return hex.EncodeToString(sum[:16])
}

func (a *attempt) recordRendered(rendered *dag.Object) {
	var blocks []string
	for name, field := range rendered.All() {
		text, isText := field.(string)
		if !isText {
			text = string(dag.AppendJSON(nil, a.runtime.Host.Executor().MaskerOf(a.Attempt).Value(field)))
		}
		if !slices.Contains([]string{"null", "[]", "{}"}, text) {
			blocks = append(blocks, "# "+name+"\n"+text)
		}
	}
	if len(blocks) > 0 {
		a.runtime.Host.Executor().Record(a.Attempt, a.task, strings.Join(blocks, "\n\n"))
	}
}
