package airflow

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/api/route"
	"github.com/pintail-data/pintail/internal/api/wire"
	"github.com/pintail-data/pintail/internal/app/workspace"
	"github.com/pintail-data/pintail/internal/lib/secret"
)

// VariableBody is a variable as a request gives it.
type VariableBody struct {
	Key         string            `json:"key" maxLength:"250"`
	Value       json.RawMessage   `json:"value" doc:"Anything but a string is stored as JSON."`
	Description omittable[string] `json:"description,omitempty"`
}

type variablePatchBody struct {
	VariableBody
	route.Precondition
}

type variableResponse struct {
	Key         string  `json:"key"`
	Value       string  `json:"value"`
	Description *string `json:"description"`
	IsEncrypted bool    `json:"is_encrypted"`
	TeamName    *string `json:"team_name"`
	Source      string  `json:"source" doc:"Where it is defined: store, environment or pintail.yaml."`
	Revision    string  `json:"revision" doc:"Changes with a stored value, even one that is hidden."`
}

type variableCollectionResponse struct {
	Variables    []variableResponse `json:"variables"`
	TotalEntries int                `json:"total_entries"`
}

type variablePath struct {
	Key string `path:"variable_key"`
}

func (res *resources) addVariables(r *route.Router) {
	const all, one = "/api/v2/variables", "/api/v2/variables/{variable_key}"
	route.Add(r, route.Spec{Method: "GET", Path: all, Summary: "List variables", Role: route.Viewer}, res.listVariables)
	route.Add(r, route.Spec{Method: "POST", Path: all, Summary: "Add a variable", Role: route.Admin, Status: 201}, res.addVariable)
	route.Add(r, route.Spec{Method: "GET", Path: one, Summary: "Get a variable", Role: route.Viewer}, res.getVariable)
	route.Add(r, route.Spec{Method: "PATCH", Path: one, Summary: "Change a variable", Role: route.Admin}, res.patchVariable)
	route.Add(r, route.Spec{Method: "DELETE", Path: one, Summary: "Delete a variable", Role: route.Admin},
		func(ctx context.Context, in *variablePath) (*struct{}, error) {
			return res.deleteDefinition(ctx, connection.Variables, in.Key)
		})
}

func (res *resources) showVariable(entry connection.Entry, descriptions, revisions map[string]string) variableResponse {
	response := variableResponse{Key: entry.Key, Value: secret.Hidden, IsEncrypted: entry.Source == workspace.StoreSource, Source: entry.Source}
	if entry.Err == nil {
		response.Value = textAt(res.redacted(new(dag.Object).Set(entry.Key, entry.Text)), entry.Key)
	}
	if response.IsEncrypted {
		response.Description = wire.OrNull(res.workspace.Masker.Mask(descriptions[entry.Key]))
		response.Revision = revisions[entry.Key]
	}
	return response
}

func (res *resources) listVariables(ctx context.Context, in *struct {
	Paging
	Pattern string `query:"variable_key_pattern"`
}) (*route.Reply[variableCollectionResponse], error) {
	entries, err := res.service.Definitions(ctx, connection.Variables)
	if err != nil {
		return nil, err
	}
	descriptions, err := res.records.VariableDescriptions(ctx)
	if err != nil {
		return nil, err
	}
	revisions, err := res.records.SecretRevisions(ctx, connection.Variables)
	if err != nil {
		return nil, err
	}
	matches := like(in.Pattern)
	entries = slices.DeleteFunc(entries, func(entry connection.Entry) bool { return !matches(entry.Key) })
	byKey := func(a, b connection.Entry) int { return strings.Compare(a.Key, b.Key) }
	picked, err := page(entries, in.Paging, orders[connection.Entry]{
		"id": byKey, "key": byKey,
		"description": func(a, b connection.Entry) int { return strings.Compare(descriptions[a.Key], descriptions[b.Key]) },
	})
	body := variableCollectionResponse{make([]variableResponse, len(picked)), len(entries)}
	for i, entry := range picked {
		body.Variables[i] = res.showVariable(entry, descriptions, revisions)
	}
	return &route.Reply[variableCollectionResponse]{Body: body}, err
}

func (res *resources) getVariable(ctx context.Context, in *variablePath) (*route.Reply[variableResponse], error) {
	entry, err := res.defined(ctx, connection.Variables, in.Key)
	if err != nil {
		return nil, err
	}
	descriptions, err := res.records.VariableDescriptions(ctx)
	if err != nil {
		return nil, err
	}
	revisions, err := res.records.SecretRevisions(ctx, connection.Variables)
	return replyWith(res.showVariable(entry, descriptions, revisions), err)
}

func (res *resources) addVariable(ctx context.Context, in *struct{ Body VariableBody }) (*route.Reply[variableResponse], error) {
	route.Detail(ctx, "variable %s", in.Body.Key)
	if err := checkSettingName("body.key", in.Body.Key); err != nil {
		return nil, err
	}
	res.changing.Lock()
	defer res.changing.Unlock()
	entry, err := res.lookUp(ctx, connection.Variables, in.Body.Key)
	if err != nil {
		return nil, err
	}
	if err := res.checkVacant("variable", entry.Key, entry.Source); err != nil {
		return nil, err
	}
	return res.saveVariable(ctx, entry, in.Body, FieldMask{})
}

type variablePatchInput struct {
	Key string `path:"variable_key"`
	FieldMask
	Body variablePatchBody
}

func (res *resources) patchVariable(ctx context.Context, in *variablePatchInput) (*route.Reply[variableResponse], error) {
	if in.Body.Key != in.Key {
		return nil, route.Errorf(http.StatusBadRequest, "the body's key is not the one in the path")
	}
	res.changing.Lock()
	defer res.changing.Unlock()
	entry, err := res.defined(ctx, connection.Variables, in.Key)
	if err != nil {
		return nil, err
	}
	if err := res.checkStorable("variable", entry.Key, entry.Source); err != nil {
		return nil, err
	}
	shown, err := res.getVariable(ctx, &variablePath{in.Key})
	if err != nil {
		return nil, err
	}
	if err := in.Body.Check(shown.Body); err != nil {
		return nil, err
	}
	return res.saveVariable(ctx, entry, in.Body.VariableBody, in.FieldMask)
}

func (res *resources) saveVariable(ctx context.Context, old connection.Entry, body VariableBody, mask FieldMask) (*route.Reply[variableResponse], error) {
	wanted, err := mask.among("key", "value", "description")
	if err == nil && wanted("value") {
		err = res.setVariable(ctx, old, body.Value)
	}
	if err == nil && wanted("description") && body.Description.sent {
		err = res.service.DescribeVariable(ctx, old.Key, body.Description.value)
	}
	if err != nil {
		return nil, err
	}
	return res.getVariable(ctx, &variablePath{old.Key})
}

func (res *resources) setVariable(ctx context.Context, old connection.Entry, sent json.RawMessage) error {
	value, err := dag.ParseJSON(sent)
	if err != nil {
		return route.Unprocessable("body.value", "%w", err)
	}
	if old.Err != nil && value == secret.Hidden {
		return old.Err
	}
	if value, err = withSecrets("body.value", asText(value), res.showVariable(old, nil, nil).Value, old.Text); err != nil {
		return err
	}
	return res.service.SetSecret(ctx, connection.Variables, old.Key, asText(value))
}
