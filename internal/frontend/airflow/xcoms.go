package airflow

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/connectors/shared"
	"github.com/pintail-data/pintail/internal/lib/secret"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/store"
)

// skipKey is the XCom in which a branch or a short circuit records its choice.
const skipKey = "skipmixin_key"

func (a *attempt) author() store.Author {
	return store.Author{RunKey: a.Run.Key, TaskID: a.Instance.TaskID, MapIndex: a.Instance.MapIndex, TryNumber: a.Instance.TryNumber}
}

func (a *attempt) ownXCom(key string) store.XComQuery {
	return store.XComQuery{DagID: a.Run.DagID, RunID: a.Run.ID, TaskID: a.Instance.TaskID, Key: key, MapIndex: &a.Instance.MapIndex}
}

// xcomQuery picks the XCom of every item.
func xcomQuery(m *message) store.XComQuery {
	return store.XComQuery{DagID: m.DagID, RunID: m.RunID, TaskID: m.TaskID, Key: m.Key, PriorDates: m.PriorDates}
}

// oneXCom picks that of one item, or of a task that has none.
func oneXCom(m *message) (store.XComQuery, error) {
	query := xcomQuery(m)
	query.MapIndex, query.Limit = cmp.Or(m.MapIndex, new(model.NotMapped)), 1
	if m.Key == store.ProgressKey {
		return query, errors.New("an XCom's key cannot be empty")
	}
	return query, nil
}

func (a *attempt) isOwn(q store.XComQuery) bool {
	return q.DagID == a.Run.DagID && q.RunID == a.Run.ID && q.TaskID == a.Instance.TaskID && *q.MapIndex == a.Instance.MapIndex
}

func (a *attempt) setXCom(ctx context.Context, m *message) error {
	query, err := oneXCom(m)
	if err != nil {
		return err
	}
	xcom := store.XCom{Value: m.Value.of, Length: m.MappedLength}
	a.runtime.Host.Executor().Connections.Mask(m.Key, xcom.Value)
	size := len(dag.AppendJSON(nil, xcom.Value))
	if size > model.MaxResultBytes {
		xcom.File = a.Run.Key + "/xcom-" + rand.Text()
		if err := a.spill(ctx, xcom); err != nil {
			return fmt.Errorf("cannot keep an XCom of %d bytes in scratch space: %w", size, err)
		}
		xcom.Value = fmt.Sprintf("(%d bytes, in scratch space)", size)
	}
	if err := a.store.SetXCom(ctx, a.author(), query, xcom); err != nil || !a.isOwn(query) {
		return err
	}
	if m.Key == store.ResultKey {
		a.result = xcom.Value
	} else if m.Key == skipKey && a.Task.MappedGroup != "" {
		a.skips = a.skippedInGroup(m.Value.object())
	}
	return nil
}

// skippedInGroup applies an item's choice, which the SDK leaves to the scheduler.
func (a *attempt) skippedInGroup(choice *dag.Object) (ids []string) {
	followed, branched := choice.Get("followed")
	skipped, _ := choice.Get("skipped")
	for _, child := range a.DAG.Tasks {
		if child.MappedGroup == a.Task.MappedGroup && slices.Contains(child.Upstream, a.Task.ID) &&
			(branched && !slices.Contains(model.Leaves[string](followed), child.ID) || slices.Contains(model.Leaves[string](skipped), child.ID)) {
			ids = append(ids, child.ID)
		}
	}
	return ids
}

func (a *attempt) spill(ctx context.Context, xcom store.XCom) error {
	data, err := a.store.Pack(xcom.Value)
	if err != nil {
		return err
	}
	file := a.runtime.Host.Executor().ScratchTables().Join(xcom.File)
	return shared.Retry(ctx, func() error { return file.Files.WriteFile(ctx, file.Path, data) })
}

// values reads XComs, from scratch space if need be.
func (a *attempt) values(ctx context.Context, query store.XComQuery) ([]any, error) {
	found, err := a.store.XComs(ctx, query)
	values := make([]any, len(found))
	for i := 0; i < len(found) && err == nil; i++ {
		if values[i] = found[i].Value; found[i].File != "" {
			values[i], err = a.unspill(ctx, found[i].File)
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("the XCom %s of %s was over 1 MiB, so it was kept only until its run succeeded; clear %[2]s too", query.Key, query.TaskID)
	}
	a.runtime.Host.Executor().MaskerOf(a.Attempt).Add(secret.Attached(values)...)
	return values, err
}

func (a *attempt) unspill(ctx context.Context, name string) (any, error) {
	var data []byte
	file := a.runtime.Host.Executor().ScratchTables().Join(name)
	err := shared.Retry(ctx, func() (err error) {
		data, err = file.Files.ReadFile(ctx, file.Path)
		return err
	})
	if err != nil {
		return nil, err
	}
	return a.store.Unpack(data)
}

func (a *attempt) deleteXCom(ctx context.Context, m *message) error {
	query, err := oneXCom(m)
	if err != nil {
		return err
	}
	if a.isOwn(query) && m.Key == store.ResultKey {
		a.result = nil
	}
	return a.store.DeleteXCom(ctx, a.author(), query)
}

func (a *attempt) getXCom(ctx context.Context, m *message) (fields, error) {
	query, err := oneXCom(m)
	if err != nil {
		return nil, err
	}
	values, err := a.values(ctx, query)
	return fields{"type": "XComResult", "key": m.Key, "value": value{append(values, nil)[0]}}, err
}

// latestXCom says where the last XCom to be pushed is. An empty task or key matches any.
func (a *attempt) latestXCom(ctx context.Context, m *message) (fields, error) {
	found, err := a.store.LatestXCom(ctx, xcomQuery(m))
	if found == nil {
		return plainValue(nil), err
	}
	return plainValue(new(dag.Object).Set("run_id", found.RunID).Set("task_id", found.TaskID).Set("key", found.Key).Set("map_index", int64(*found.MapIndex))), nil
}

func (a *attempt) getXComItem(ctx context.Context, m *message) (fields, error) {
	query := xcomQuery(m)
	if query.Offset, query.Limit = m.Offset, 1; m.Offset < 0 {
		query.Offset, query.Backwards = -1-m.Offset, true
	}
	values, err := a.values(ctx, query)
	if len(values) == 0 {
		return refusal("XCOM_NOT_FOUND", fields{"key": m.Key, "task_id": m.TaskID, "offset": m.Offset}), err
	}
	return fields{"type": "XComSequenceIndexResult", "root": value{values[0]}}, err
}

func (a *attempt) getXComSlice(ctx context.Context, m *message) (fields, error) {
	values, err := a.values(ctx, xcomQuery(m))
	return fields{"type": "XComSequenceSliceResult", "root": value{slice(values, m.Start, m.Stop, m.Step)}}, err
}

// slice is Python's all[start:stop:step].
func slice(all []any, start, stop, by *int) []any {
	step := cmp.Or(*cmp.Or(by, new(1)), 1)
	lowest, highest := 0, len(all)
	from, to := lowest, highest
	if step < 0 {
		lowest, highest = -1, len(all)-1
		from, to = highest, lowest
	}
	place := func(given *int, otherwise int) int {
		if given == nil {
			return otherwise
		} else if *given < 0 {
			return max(*given+len(all), lowest)
		}
		return min(*given, highest)
	}
	picked := []any{}
	for i, end := place(start, from), place(stop, to); i >= 0 && (step > 0 && i < end || step < 0 && i > end); i += step {
		picked = append(picked, all[i])
	}
	return picked
}
