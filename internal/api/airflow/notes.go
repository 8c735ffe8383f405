package airflow

import (
	"context"
	"fmt"

	"github.com/pintail-data/pintail/internal/api/route"
	"github.com/pintail-data/pintail/internal/api/wire"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/store"
)

// NotePath names the note of a run, or of one of its tasks or items.
type NotePath struct {
	DagID    string `path:"dag_id"`
	RunID    string `path:"run_id"`
	TaskID   string `query:"task_id" doc:"Without it, the note is the run's own."`
	MapIndex int    `query:"map_index" default:"-1" minimum:"-1"`
}

type noteResponse struct {
	Note *string `json:"note"`
}

type notePatchBody struct {
	route.Precondition
	Note noteChange `json:"note"`
}

// addNotes registers Pintail's own routes for notes, since Airflow's replace whatever is there.
func (res *resources) addNotes(r *route.Router) {
	const note = "/api/pintail/dags/{dag_id}/runs/{run_id}/note"
	route.Add(r, route.Spec{Method: "GET", Path: note, Summary: "Get a note", Role: route.Viewer}, res.getNote)
	route.Add(r, route.Spec{Method: "PATCH", Path: note, Summary: "Change a note", Role: route.Operator}, res.patchNote)
}

// notesAt finds one note, or for a task with expand, that of each item. A run's has no TaskID.
func (res *resources) notesAt(ctx context.Context, at NotePath, limit int) (found []*store.FoundInstance, err error) {
	q := store.Search{DagID: at.DagID, RunID: at.RunID, TaskID: at.TaskID, Limit: limit}
	what := fmt.Sprintf("run %q of DAG %q", at.RunID, at.DagID)
	if at.TaskID == "" {
		var runs []*store.FoundRun
		runs, _, err = res.records.SearchRuns(ctx, q)
		for _, run := range runs {
			found = append(found, &store.FoundInstance{Instance: model.Instance{MapIndex: model.NotMapped}, Run: *run, Note: run.Note})
		}
	} else {
		if at.MapIndex != model.NotMapped {
			q.Where(store.MapIndexField, "=", at.MapIndex)
		}
		found, _, err = res.records.SearchInstances(ctx, q)
		what = fmt.Sprintf("task %q of %s", at.name(), what)
	}
	if err == nil && len(found) == 0 {
		err = fmt.Errorf("%s %w", what, model.ErrNotFound)
	}
	return found, err
}

func (p NotePath) name() string {
	return (&model.Instance{TaskID: p.TaskID, MapIndex: p.MapIndex}).Name()
}

func (res *resources) showNote(text string) noteResponse {
	return noteResponse{wire.OrNull(res.workspace.Masker.Mask(text))}
}

func (res *resources) getNote(ctx context.Context, in *NotePath) (*route.Reply[noteResponse], error) {
	found, err := res.notesAt(ctx, *in, 1)
	if err != nil {
		return nil, err
	}
	return replyWith(res.showNote(found[0].Note), nil)
}

// patchNote takes the first item's note for that of a task with expand. Items that have another keep it.
func (res *resources) patchNote(ctx context.Context, in *struct {
	NotePath
	Body notePatchBody
}) (*route.Reply[noteResponse], error) {
	if in.TaskID != "" {
		route.Detail(ctx, "task %s", in.name())
	}
	res.changing.Lock()
	defer res.changing.Unlock()
	found, err := res.notesAt(ctx, in.NotePath, -1)
	if err != nil {
		return nil, err
	}
	old, text := found[0].Note, in.Body.Note.text
	if err := in.Body.Check(res.showNote(old)); err != nil {
		return nil, err
	}
	var changed []*model.Instance
	for _, each := range found {
		if each.Note == old || each.Note == "" {
			changed = append(changed, &each.Instance)
		}
	}
	return replyWith(res.showNote(text), res.service.SetNote(ctx, &found[0].Run.Run, text, changed...))
}
