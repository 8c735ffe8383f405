package airflow

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/api/route"
	"github.com/pintail-data/pintail/internal/api/wire"
	"github.com/pintail-data/pintail/internal/app/workspace"
)

// ConnectionBody is a connection as a request gives it.
type ConnectionBody struct {
	ConnectionID string            `json:"connection_id" maxLength:"200" pattern:"^[\\w.-]+$"`
	ConnType     string            `json:"conn_type" minLength:"1"`
	Description  omittable[string] `json:"description,omitempty"`
	Host         omittable[string] `json:"host,omitempty"`
	Login        omittable[string] `json:"login,omitempty"`
	Schema       omittable[string] `json:"schema,omitempty"`
	Port         omittable[int64]  `json:"port,omitempty"`
	Password     omittable[string] `json:"password,omitempty"`
	Extra        omittable[string] `json:"extra,omitempty" doc:"A JSON object, as text."`
}

type connectionPatchBody struct {
	ConnectionBody
	route.Precondition
}

type connectionResponse struct {
	ConnectionID string  `json:"connection_id"`
	ConnType     string  `json:"conn_type"`
	Description  *string `json:"description"`
	Host         *string `json:"host"`
	Login        *string `json:"login"`
	Schema       *string `json:"schema"`
	Port         *int    `json:"port"`
	Password     *string `json:"password"`
	Extra        *string `json:"extra"`
	TeamName     *string `json:"team_name"`
	Source       string  `json:"source" doc:"Where it is defined: store, environment, pintail.yaml or built-in."`
	Revision     string  `json:"revision" doc:"Changes with a stored connection, even in what is hidden."`
	Error        string  `json:"error,omitempty" doc:"Why its definition cannot be read."`
}

type connectionCollectionResponse struct {
	Connections  []connectionResponse `json:"connections"`
	TotalEntries int                  `json:"total_entries"`
}

type connectionPath struct {
	ID string `path:"connection_id"`
}

func (res *resources) addConnections(r *route.Router) {
	const all, one = "/api/v2/connections", "/api/v2/connections/{connection_id}"
	route.Add(r, route.Spec{Method: "GET", Path: all, Summary: "List connections", Role: route.Admin}, res.listConnections)
	route.Add(r, route.Spec{Method: "POST", Path: all, Summary: "Add a connection", Role: route.Admin, Status: 201}, res.addConnection)
	route.Add(r, route.Spec{Method: "GET", Path: one, Summary: "Get a connection", Role: route.Admin}, res.getConnection)
	route.Add(r, route.Spec{Method: "PATCH", Path: one, Summary: "Change a connection", Role: route.Admin}, res.patchConnection)
	route.Add(r, route.Spec{Method: "DELETE", Path: one, Summary: "Delete a connection", Role: route.Admin},
		func(ctx context.Context, in *connectionPath) (*struct{}, error) {
			return res.deleteDefinition(ctx, connection.Connections, in.ID)
		})
	const test = "/api/pintail/connections/{connection_id}/test"
	route.Add(r, route.Spec{Method: "POST", Path: test, Summary: "Test a connection", Role: route.Admin}, res.testConnection)
	route.Add(r, at(route.Admin, "POST", "/connections/test", "Test a connection, and save nothing"), res.testDraft)
	// The built-in connections are always there.
	route.Add(r, at(route.Admin, "POST", "/connections/defaults", "Ask for the default connections"),
		func(context.Context, *struct{}) (*struct{}, error) { return nil, nil })
}

// connectionOf reads a definition. One that is broken has no fields, so that it
// can still be listed, repaired and deleted.
func connectionOf(entry connection.Entry) connection.Connection {
	c, _ := connection.Parse(entry.Key, entry.Text)
	c.ID = entry.Key
	return c
}

func (res *resources) showConnection(entry connection.Entry, revisions map[string]string) connectionResponse {
	c := connectionOf(entry)
	shown := res.redacted(objectIn(c.JSON()))
	text := func(field string) *string { return wire.OrNull(textAt(shown, field)) }
	response := connectionResponse{
		ConnectionID: c.ID, ConnType: c.Type, Description: text("description"), Host: text("host"),
		Login: text("login"), Schema: text("schema"), Port: wire.OrNull(c.Port), Password: text("password"), Source: entry.Source,
	}
	if entry.Source == workspace.StoreSource {
		response.Revision = revisions[entry.Key]
	}
	if _, err := connection.Parse(entry.Key, entry.Text); entry.Err != nil || err != nil {
		response.Error = res.workspace.Masker.Mask(cmp.Or(entry.Err, err).Error())
	}
	if c.Extra.Len() > 0 {
		response.Extra = new(asText(valueAt(shown, "extra")))
	}
	return response
}

func (res *resources) listConnections(ctx context.Context, in *struct {
	Paging
	Pattern string `query:"connection_id_pattern"`
}) (*route.Reply[connectionCollectionResponse], error) {
	entries, err := res.service.Definitions(ctx, connection.Connections)
	if err != nil {
		return nil, err
	}
	revisions, err := res.records.SecretRevisions(ctx, connection.Connections)
	if err != nil {
		return nil, err
	}
	var all []connection.Connection
	byKey := map[string]connection.Entry{}
	matches := like(in.Pattern)
	for _, entry := range entries {
		if matches(entry.Key) {
			all, byKey[entry.Key] = append(all, connectionOf(entry).Redacted()), entry
		}
	}
	byID := func(a, b connection.Connection) int { return strings.Compare(a.ID, b.ID) }
	picked, err := page(all, in.Paging, orders[connection.Connection]{
		"id": byID, "conn_id": byID, "connection_id": byID,
		"conn_type":   func(a, b connection.Connection) int { return strings.Compare(a.Type, b.Type) },
		"description": func(a, b connection.Connection) int { return strings.Compare(a.Description, b.Description) },
		"host":        func(a, b connection.Connection) int { return strings.Compare(a.Host, b.Host) },
		"port":        func(a, b connection.Connection) int { return a.Port - b.Port },
	})
	body := connectionCollectionResponse{make([]connectionResponse, len(picked)), len(all)}
	for i, c := range picked {
		body.Connections[i] = res.showConnection(byKey[c.ID], revisions)
	}
	return &route.Reply[connectionCollectionResponse]{Body: body}, err
}

func (res *resources) getConnection(ctx context.Context, in *connectionPath) (*route.Reply[connectionResponse], error) {
	entry, err := res.defined(ctx, connection.Connections, in.ID)
	if err != nil {
		return nil, err
	}
	revisions, err := res.records.SecretRevisions(ctx, connection.Connections)
	return replyWith(res.showConnection(entry, revisions), err)
}

func (res *resources) addConnection(ctx context.Context, in *struct{ Body ConnectionBody }) (*route.Reply[connectionResponse], error) {
	res.changing.Lock()
	defer res.changing.Unlock()
	id := in.Body.ConnectionID
	route.Detail(ctx, "connection %s", id)
	entry, err := res.lookUp(ctx, connection.Connections, id)
	if err != nil {
		return nil, err
	}
	if err := res.checkVacant("connection", id, entry.Source); err != nil {
		return nil, err
	}
	return res.saveConnection(ctx, connection.Connection{ID: id}, in.Body, FieldMask{})
}

type connectionPatchInput struct {
	ID string `path:"connection_id"`
	FieldMask
	Body connectionPatchBody
}

func (res *resources) patchConnection(ctx context.Context, in *connectionPatchInput) (*route.Reply[connectionResponse], error) {
	if in.Body.ConnectionID != in.ID {
		return nil, route.Errorf(http.StatusBadRequest, "the body's connection_id is not the one in the path")
	}
	res.changing.Lock()
	defer res.changing.Unlock()
	entry, err := res.defined(ctx, connection.Connections, in.ID)
	if err != nil {
		return nil, err
	}
	if err := res.checkStorable("connection", in.ID, entry.Source); err != nil {
		return nil, err
	}
	shown, err := res.getConnection(ctx, &connectionPath{in.ID})
	if err != nil {
		return nil, err
	}
	if err := in.Body.Check(shown.Body); err != nil {
		return nil, err
	}
	return res.saveConnection(ctx, connectionOf(entry), in.Body.ConnectionBody, in.FieldMask)
}

// changes gives the fields that were sent, and that the mask lets through.
func (b ConnectionBody) changes(mask FieldMask) (*dag.Object, error) {
	wanted, err := mask.among("connection_id", "conn_type", "description", "host", "login", "schema", "port", "password", "extra")
	if err != nil {
		return nil, err
	}
	changes := &dag.Object{}
	for name, field := range map[string]omittable[string]{
		"conn_type": {true, b.ConnType}, "description": b.Description, "host": b.Host, "login": b.Login,
		"schema": b.Schema, "password": b.Password, "extra": b.Extra,
	} {
		if field.sent && wanted(name) {
			changes.Set(name, field.value)
		}
	}
	if b.Port.sent && wanted("port") {
		changes.Set("port", b.Port.value)
	}
	return changes, nil
}

func (res *resources) saveConnection(ctx context.Context, old connection.Connection, body ConnectionBody, mask FieldMask) (*route.Reply[connectionResponse], error) {
	c, err := res.changedConnection(old, body, mask)
	if err != nil {
		return nil, err
	}
	if err := res.service.SetSecret(ctx, connection.Connections, c.ID, c.JSON()); err != nil {
		return nil, err
	}
	return res.getConnection(ctx, &connectionPath{c.ID})
}

// changedConnection lays a request over a connection, and keeps the secrets that it may keep.
func (res *resources) changedConnection(old connection.Connection, body ConnectionBody, mask FieldMask) (none connection.Connection, _ error) {
	changes, err := body.changes(mask)
	if err != nil {
		return none, err
	}
	sent, err := connection.Parse(old.ID, asText(changes))
	if err != nil {
		return none, route.Unprocessable("body", "%w", err)
	}
	fields := objectIn(old.JSON())
	shown := res.redacted(fields)
	for name, value := range changes.All() {
		if value, err = withSecrets("body."+name, value, valueAt(shown, name), valueAt(fields, name)); err != nil {
			return none, err
		} else if value == "" {
			value = nil
		}
		fields.Set(name, value)
	}
	c, err := connection.Parse(old.ID, asText(fields))
	if err != nil {
		return none, route.Unprocessable("body", "%w", err)
	}
	if redirectsSecret(old, c, sent) {
		return none, route.Errorf(http.StatusBadRequest,
			"this points connection %q at another host, port or endpoint, so give its secrets again, or clear them", c.ID)
	}
	return c, nil
}

// redirectsSecret reports whether a change would send a secret that its author
// does not know to a new place.
func redirectsSecret(old, changed, sent connection.Connection) bool {
	known := sent.Secrets()
	return !slices.Equal(destination(old), destination(changed)) &&
		slices.ContainsFunc(changed.Secrets(), func(secret string) bool { return !slices.Contains(known, secret) })
}
