package airflow

import (
	"context"
	"encoding/json"
	"net/http"
	"reflect"
	"slices"

	"github.com/danielgtaylor/huma/v2"

	"github.com/pintail-data/pintail/internal/api/route"
)

// An entity is the body of one thing in a bulk change or, for deleting, only its name.
type entity[T any] struct {
	name string
	body *T
}

// UnmarshalJSON reads either form.
func (e *entity[T]) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, &e.name) == nil {
		return nil
	}
	return json.Unmarshal(data, &e.body)
}

// Schema describes both forms to huma.
func (entity[T]) Schema(registry huma.Registry) *huma.Schema {
	return &huma.Schema{OneOf: []*huma.Schema{{Type: huma.TypeString}, registry.Schema(reflect.TypeFor[T](), true, "")}}
}

type bulkAction[T any] struct {
	Action     string      `json:"action" enum:"create,update,delete"`
	Entities   []entity[T] `json:"entities" maxItems:"10000"`
	IfExists   string      `json:"action_on_existence,omitempty" enum:"fail,skip,overwrite"`
	IfMissing  string      `json:"action_on_non_existence,omitempty" enum:"fail,skip"`
	UpdateMask []string    `json:"update_mask,omitempty"`
}

type bulkBody[T any] struct {
	Actions []bulkAction[T] `json:"actions" maxItems:"100"`
}

type bulkError struct {
	Error  string `json:"error"`
	Status int    `json:"status_code"`
}

type bulkOutcome struct {
	Success []string    `json:"success"`
	Errors  []bulkError `json:"errors"`
}

// A bulkResponse has an outcome for each kind of action that was asked for.
type bulkResponse map[string]*bulkOutcome

// A bulkTarget changes things of one kind by the handlers that change one, and so by their rules.
type bulkTarget[T any] struct {
	nameOf func(*T) string
	exists func(context.Context, entity[T]) (bool, error)
	create func(context.Context, *T) error
	update func(ctx context.Context, body *T, mask []string) error
	// overwrite also clears the fields that the body leaves out.
	overwrite func(context.Context, *T) error
	remove    func(ctx context.Context, name string) error
}

// serve answers 200 even if some changes are refused, as Airflow does.
func (t bulkTarget[T]) serve(ctx context.Context, in *struct{ Body bulkBody[T] }) (*route.Reply[bulkResponse], error) {
	for _, action := range in.Body.Actions {
		for i, e := range action.Entities {
			if e.body != nil {
				action.Entities[i].name = t.nameOf(e.body)
			} else if action.Action != "delete" {
				return nil, route.Unprocessable("body.actions", "only delete takes names as its entities; %s needs objects", action.Action)
			}
		}
	}
	response := bulkResponse{}
	for _, action := range in.Body.Actions {
		if response[action.Action] == nil {
			response[action.Action] = &bulkOutcome{[]string{}, []bulkError{}}
		}
		t.apply(ctx, action, response[action.Action])
	}
	return replyWith(response, nil)
}

func (t bulkTarget[T]) apply(ctx context.Context, action bulkAction[T], outcome *bulkOutcome) {
	refuse := func(err error) {
		status, message := route.Explain(ctx, err)
		outcome.Errors = append(outcome.Errors, bulkError{message, status})
	}
	exists, err := t.survey(ctx, action)
	if err != nil {
		refuse(err)
		return
	}
	for _, e := range action.Entities {
		switch creates := action.Action == "create"; {
		case creates && !exists[e.name]:
			err = t.create(ctx, e.body)
			exists[e.name] = err == nil
		case !exists[e.name], creates && action.IfExists != "overwrite":
			continue
		default:
			err = t.change(ctx, action, e)
		}
		if err != nil {
			refuse(err)
		} else {
			outcome.Success = append(outcome.Success, e.name)
		}
	}
}

func (t bulkTarget[T]) change(ctx context.Context, action bulkAction[T], e entity[T]) error {
	route.Detail(ctx, "%s %s", action.Action, e.name)
	switch action.Action {
	case "create":
		return t.overwrite(ctx, e.body)
	case "update":
		return t.update(ctx, e.body, action.UpdateMask)
	}
	return t.remove(ctx, e.name)
}

// survey finds which entities exist, and refuses the whole action if it says to fail on that.
func (t bulkTarget[T]) survey(ctx context.Context, action bulkAction[T]) (exists map[string]bool, err error) {
	exists = map[string]bool{}
	var present, missing []string
	for _, e := range action.Entities {
		if exists[e.name], err = t.exists(ctx, e); err != nil {
			return nil, err
		} else if exists[e.name] {
			present = append(present, e.name)
		} else {
			missing = append(missing, e.name)
		}
	}
	switch creates := action.Action == "create"; {
	case creates && len(present) > 0 && !slices.Contains([]string{"skip", "overwrite"}, action.IfExists):
		return nil, route.Errorf(http.StatusConflict, "these exist already: %q", present)
	case !creates && len(missing) > 0 && action.IfMissing != "skip":
		return nil, route.Errorf(http.StatusNotFound, "these were not found: %q", missing)
	}
	return exists, nil
}

// errorOf drops a handler's reply.
func errorOf[T any](_ T, err error) error { return err }
