package client

import (
	"context"
	"errors"
	"net/http"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/api/wire"
	"github.com/pintail-data/pintail/internal/model"
)

// A record is a connection or a variable, with the server's secrets masked.
type record struct {
	Key, Value string

	ID                                         string `json:"connection_id"`
	Type                                       string `json:"conn_type"`
	Host, Login, Password, Schema, Description string
	Port                                       int
	Extra                                      string
}

func (r record) connection() connection.Connection {
	parsed, _ := dag.ParseJSON([]byte(r.Extra)) // With no extra, there is no JSON.
	extra, _ := parsed.(*dag.Object)
	return connection.Connection{
		ID: r.ID, Type: r.Type, Host: r.Host, Login: r.Login, Password: r.Password, Schema: r.Schema,
		Port: r.Port, Extra: extra, Description: r.Description,
	}
}

// Entries lists connections or variables by key.
func (c *Client) Entries(ctx context.Context, kind connection.Kind) ([]connection.Entry, error) {
	records, err := list[record](ctx, c, path("/api/v2/%ss", kind), string(kind)+"s")
	entries := make([]connection.Entry, len(records))
	for i, r := range records {
		if kind == connection.Connections {
			r.Key, r.Value = r.ID, r.connection().JSON()
		}
		entries[i] = connection.Entry{Key: r.Key, Source: wire.ServerSource, Text: r.Value}
	}
	return entries, err
}

func (c *Client) record(ctx context.Context, kind connection.Kind, key string, reveal bool) (r record, err error) {
	if reveal {
		return r, Unsupported("--show-secrets")
	}
	err = c.get(ctx, path("/api/v2/%ss/%s", kind, key), &r)
	return r, asFailure(err)
}

// Connection returns a connection, without its secrets.
func (c *Client) Connection(ctx context.Context, id string, reveal bool) (connection.Connection, error) {
	r, err := c.record(ctx, connection.Connections, id, reveal)
	return r.connection(), err
}

// Variable returns a variable's text, without its secrets.
func (c *Client) Variable(ctx context.Context, key string, reveal bool) (string, error) {
	r, err := c.record(ctx, connection.Variables, key, reveal)
	return r.Value, err
}

// SetSecret stores a connection or a variable, in place of any with that key.
func (c *Client) SetSecret(ctx context.Context, kind connection.Kind, key, text string) error {
	body := fields{"key": key, "value": text}
	if kind == connection.Connections {
		given, err := connection.Parse(key, text)
		if err != nil {
			return err
		}
		body = connectionBody(given)
	}
	err := c.call(ctx, http.MethodPost, path("/api/v2/%ss", kind), body, nil)
	if errors.Is(err, model.ErrConflict) {
		err = asFailure(c.call(ctx, http.MethodPatch, path("/api/v2/%ss/%s", kind, key), body, nil))
	}
	return err
}

// connectionBody names every field, so that none is left from an older connection.
func connectionBody(c connection.Connection) fields {
	body := fields{
		"connection_id": c.ID, "conn_type": c.Type, "description": c.Description,
		"host": c.Host, "login": c.Login, "password": c.Password, "schema": c.Schema, "port": c.Port, "extra": nil,
	}
	if c.Extra.Len() > 0 {
		body["extra"] = string(dag.AppendJSON(nil, c.Extra))
	}
	for name, value := range body {
		if value == "" || value == 0 {
			body[name] = nil
		}
	}
	return body
}

// Import stores all that one of Airflow's export files holds, or nothing.
func (c *Client) Import(ctx context.Context, kind connection.Kind, file wire.Export) (done wire.Imported, err error) {
	err = c.call(ctx, http.MethodPost, path("/api/pintail/%ss/import", kind), file, &done)
	return done, err
}

// DeleteSecret deletes a stored connection or variable.
func (c *Client) DeleteSecret(ctx context.Context, kind connection.Kind, key string) error {
	return asFailure(c.call(ctx, http.MethodDelete, path("/api/v2/%ss/%s", kind, key), nil, nil))
}

// TestConnection has the server open a connection, and try it on a path if one is given.
func (c *Client) TestConnection(ctx context.Context, id, onPath string) error {
	return asFailure(c.call(ctx, http.MethodPost, path("/api/pintail/connections/%s/test", id), fields{"path": onPath}, nil))
}

// Pools lists the pools by name.
func (c *Client) Pools(ctx context.Context) (pools []wire.Pool, err error) {
	type pool struct {
		Name    string
		Slots   int
		Running int `json:"running_slots"`
	}
	listed, err := list[pool](ctx, c, "/api/v2/pools?order_by=name", "pools")
	for _, p := range listed {
		pools = append(pools, wire.Pool{Name: p.Name, Slots: p.Slots, InUse: p.Running, Source: wire.ServerSource})
	}
	return pools, err
}

// SetPool stores a pool, or changes its size.
func (c *Client) SetPool(ctx context.Context, name string, slots int) error {
	err := c.call(ctx, http.MethodPost, "/api/v2/pools", fields{"name": name, "slots": slots}, nil)
	if errors.Is(err, model.ErrConflict) {
		err = asFailure(c.call(ctx, http.MethodPatch, path("/api/v2/pools/%s?update_mask=slots", name), fields{"slots": slots}, nil))
	}
	return err
}

// DeletePool deletes a stored pool.
func (c *Client) DeletePool(ctx context.Context, name string) error {
	return asFailure(c.call(ctx, http.MethodDelete, path("/api/v2/pools/%s", name), nil, nil))
}
