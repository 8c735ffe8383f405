package airflow

import (
	"context"
	"encoding/json"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/danielgtaylor/huma/v2"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/internal/api/route"
	"github.com/pintail-data/pintail/internal/app/workspace"
)

// resources serves what belongs to the project rather than to a run.
type resources struct {
	*dagAPI
	// changing is held from reading a record until writing it.
	changing sync.Mutex
}

func registerResources(r *route.Router, a *dagAPI) {
	res := &resources{dagAPI: a}
	res.addConnections(r)
	res.addVariables(r)
	res.addImport(r, connection.Connections)
	res.addImport(r, connection.Variables)
	res.addPools(r)
	res.addBackfills(r)
	res.addAssets(r)
	res.addQueuedEvents(r)
	res.addNotes(r)
	res.addXComWrites(r)
	res.addBulkChanges(r)
}

// An omittable is a field of a request that may be left out, or null.
type omittable[T any] struct {
	sent  bool
	value T
}

// UnmarshalJSON reads null as the zero value.
func (o *omittable[T]) UnmarshalJSON(data []byte) error {
	o.sent = true
	return json.Unmarshal(data, &o.value)
}

// Schema describes the field to huma.
func (omittable[T]) Schema(registry huma.Registry) *huma.Schema {
	schema := huma.SchemaFromType(registry, reflect.TypeFor[T]())
	schema.Nullable = true
	return schema
}

// FieldMask is the part of a PATCH's input that limits what it changes.
type FieldMask struct {
	UpdateMask []string `query:"update_mask,explode" doc:"The only fields to change."`
}

// among returns a test for whether one of a body's fields is to be changed.
func (m FieldMask) among(fields ...string) (func(field string) bool, error) {
	named := strings.FieldsFunc(strings.Join(m.UpdateMask, ","), func(r rune) bool { return r == ',' || r == ' ' })
	for _, name := range named {
		if !slices.Contains(fields, name) {
			return nil, route.Errorf(http.StatusBadRequest, "update_mask cannot name %q; use %s", name, strings.Join(fields, ", "))
		}
	}
	return func(field string) bool { return len(named) == 0 || slices.Contains(named, field) }, nil
}

func checkSettingName(location, name string) error {
	if name == "" || strings.TrimSpace(name) != name || strings.ContainsFunc(name, unicode.IsControl) {
		return route.Unprocessable(location, "a name needs printable characters, with no space at either end")
	}
	return nil
}

// lookUp finds the definition that tasks get for a key. It has no Source if there is none.
func (res *resources) lookUp(ctx context.Context, kind connection.Kind, key string) (connection.Entry, error) {
	entries, err := res.service.Definitions(ctx, kind)
	environment := connection.Environment(nil).Name()
	for _, entry := range entries {
		if entry.Key == key || entry.Source == environment && strings.EqualFold(entry.Key, key) {
			entry.Key = key
			return entry, nil
		}
	}
	return connection.Entry{Key: key}, err
}

// defined is lookUp for a key that ought to be defined.
func (res *resources) defined(ctx context.Context, kind connection.Kind, key string) (connection.Entry, error) {
	entry, err := res.lookUp(ctx, kind, key)
	if err == nil && entry.Source == "" {
		err = route.Errorf(http.StatusNotFound, "there is no %s %q", kind, key)
	}
	return entry, err
}

// checkStorable refuses to store what another source would hide.
func (res *resources) checkStorable(what, name, source string) error {
	if source == connection.Environment(nil).Name() || source == res.workspace.Source().Name() {
		return route.Errorf(http.StatusConflict, "%s %q comes from %s, and can only be changed there", what, name, source)
	}
	return nil
}

// checkVacant refuses to make what exists. A built-in connection may be replaced.
func (res *resources) checkVacant(what, name, source string) error {
	if source == workspace.StoreSource {
		return route.Errorf(http.StatusConflict, "%s %q exists already", what, name)
	}
	return res.checkStorable(what, name, source)
}

func (res *resources) deleteDefinition(ctx context.Context, kind connection.Kind, key string) (*struct{}, error) {
	res.changing.Lock()
	defer res.changing.Unlock()
	entry, err := res.defined(ctx, kind, key)
	if err != nil {
		return nil, err
	}
	if err := res.checkStorable(string(kind), key, entry.Source); err != nil {
		return nil, err
	}
	if entry.Source != workspace.StoreSource {
		return nil, route.Errorf(http.StatusConflict, "%s %q is %s, and cannot be deleted", kind, key, entry.Source)
	}
	return nil, res.service.DeleteSecret(ctx, kind, key)
}
