package airflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/store"
)

func (a *attempt) describeRun(ctx context.Context, run *model.Run) (fields, error) {
	consumed, err := a.consumedEvents(ctx, run)
	described := fields{
		"dag_id": run.DagID, "run_id": run.ID, "run_type": run.Type, "state": run.State, "conf": value{run.Params},
		"logical_date": moment(run.LogicalDate), "run_after": moment(run.RunAfter),
		"data_interval_start": moment(run.DataIntervalStart), "data_interval_end": moment(run.DataIntervalEnd),
		"start_date": moment(cmp.Or(run.Started, run.Made())), "end_date": moment(run.Ended), "consumed_asset_events": consumed,
	}
	if run.By != "" {
		described["triggering_user_name"] = run.By
	}
	return described, err
}

func (a *attempt) triggerRun(ctx context.Context, m *message) (fields, error) {
	err := a.runtime.Host.StartRun(ctx, RunRequest{DagID: m.DagID, RunID: m.RunID, LogicalDate: m.LogicalDate.at, Conf: m.Conf.object(), Reset: m.Reset})
	if errors.Is(err, store.ErrConflict) && !m.Reset {
		return refusal("DAGRUN_ALREADY_EXISTS", nil), nil
	}
	return done(err)
}

// runBefore gives nil if there is no such run.
func (a *attempt) runBefore(ctx context.Context, dagID string, date time.Time, state dag.State) (*model.Run, error) {
	search := store.Search{DagID: dagID, Limit: 1}
	if state != dag.None {
		search.States = []dag.State{state}
	}
	search.Where(store.LogicalDateField, "<", date)
	search.OrderBy(store.LogicalDateField, true)
	runs, _, err := a.store.SearchRuns(ctx, search)
	if len(runs) == 0 {
		return nil, err
	}
	return &runs[0].Run, err
}

func (a *attempt) previousRun(ctx context.Context, m *message) (fields, error) {
	result := fields{"type": "PreviousDagRunResult"}
	run, err := a.runBefore(ctx, m.DagID, m.LogicalDate.at, m.State)
	if run != nil {
		result["dag_run"], err = a.describeRun(ctx, run)
	}
	return result, err
}

func (a *attempt) getRun(ctx context.Context, m *message) (fields, error) {
	search := store.Search{DagID: m.DagID, Limit: 1}
	store.Among(&search, store.RunIDField, []string{m.RunID})
	runs, _, err := a.store.SearchRuns(ctx, search)
	if len(runs) == 0 {
		return nil, cmp.Or(err, fmt.Errorf("%s has no run %s", m.DagID, m.RunID))
	}
	result, err := a.describeRun(ctx, &runs[0].Run)
	result["type"] = "DagRunResult"
	return result, err
}

func (a *attempt) previousInstance(ctx context.Context, m *message) (fields, error) {
	search := store.Search{DagID: m.DagID, Limit: 1}
	if m.State != dag.None {
		search.States = []dag.State{m.State}
	}
	store.Among(&search, store.TaskIDField, []string{m.TaskID})
	search.Where(store.MapIndexField, "=", *cmp.Or(m.MapIndex, new(model.NotMapped)))
	search.Where(store.LogicalDateField, "<", cmp.Or(m.LogicalDate.at, a.Run.LogicalDate))
	search.OrderBy(store.LogicalDateField, true)
	found, _, err := a.store.SearchInstances(ctx, search)
	result := fields{"type": "PreviousTIResult"}
	for _, i := range found {
		result["task_instance"] = fields{
			"dag_id": m.DagID, "run_id": i.Run.ID, "task_id": i.TaskID, "map_index": i.MapIndex, "try_number": i.TryNumber, "state": i.State,
			"logical_date": moment(i.Run.LogicalDate), "start_date": moment(i.Started), "end_date": moment(i.Ended),
		}
	}
	return result, err
}

func (a *attempt) previousSuccess(ctx context.Context) (fields, error) {
	run, err := a.runBefore(ctx, a.Run.DagID, a.Run.LogicalDate, dag.Success)
	run = cmp.Or(run, &model.Run{})
	return fields{
		"type": "PrevSuccessfulDagRunResult", "start_date": moment(run.Started), "end_date": moment(run.Ended),
		"data_interval_start": moment(run.DataIntervalStart), "data_interval_end": moment(run.DataIntervalEnd),
	}, err
}

func searchFor(m *message) store.Search {
	search := store.Search{DagID: m.DagID, Limit: -1}
	store.Among(&search, store.RunIDField, m.RunIDs)
	search.AmongTimes(store.LogicalDateField, m.LogicalDates)
	return search
}

func (a *attempt) countRuns(ctx context.Context, m *message) (fields, error) {
	search := searchFor(m)
	search.States, search.Limit = m.States, 0
	_, count, err := a.store.SearchRuns(ctx, search)
	return fields{"type": "DRCount", "count": count}, err
}

func (a *attempt) findTasks(ctx context.Context, m *message) ([]*store.FoundInstance, error) {
	search := searchFor(m)
	store.Among(&search, store.TaskIDField, m.TaskIDs)
	if m.MapIndex != nil {
		search.Where(store.MapIndexField, "=", *m.MapIndex)
	}
	found, _, err := a.store.SearchInstances(ctx, search)
	if err != nil || m.GroupID == "" || len(found) == 0 {
		return found, err
	}
	latest := found[len(found)-1].Run.Run
	d, err := a.runtime.Host.Definition(ctx, &latest)
	if err != nil {
		return nil, err
	}
	members := membersOf(d, m.GroupID)
	if len(members) == 0 {
		return nil, fmt.Errorf("the DAG %s has no task group %s", m.DagID, m.GroupID)
	}
	return slices.DeleteFunc(found, func(i *store.FoundInstance) bool { return !slices.Contains(members, i.TaskID) }), nil
}

func membersOf(d *model.DAG, group string) (ids []string) {
	if definition := definitionOf(d); definition != nil {
		return definition.Groups[group].Tasks
	}
	for _, task := range d.Tasks {
		if strings.HasPrefix(task.ID, group+".") {
			ids = append(ids, task.ID)
		}
	}
	return ids
}

func (a *attempt) countTasks(ctx context.Context, m *message) (fields, error) {
	found, err := a.findTasks(ctx, m)
	found = slices.DeleteFunc(found, func(i *store.FoundInstance) bool {
		return len(m.States) > 0 && !slices.Contains(m.States, cmp.Or(i.State, "null"))
	})
	return fields{"type": "TICount", "count": len(found)}, err
}

func (a *attempt) taskStates(ctx context.Context, m *message) (fields, error) {
	found, err := a.findTasks(ctx, m)
	byRun := map[string]fields{}
	for _, i := range found {
		if byRun[i.Run.ID] == nil {
			byRun[i.Run.ID] = fields{}
		}
		name := i.TaskID
		if i.MapIndex != model.NotMapped {
			name = fmt.Sprintf("%s_%d", i.TaskID, i.MapIndex)
		}
		if byRun[i.Run.ID][name] = nil; i.State != dag.None {
			byRun[i.Run.ID][name] = i.State
		}
	}
	return fields{"type": "TaskStatesResult", "task_states": byRun}, err
}
