package cloudquery

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/connectors/cloudquery/filedest"
	"github.com/pintail-data/pintail/internal/connectors/cloudquery/plugin"
	"github.com/pintail-data/pintail/internal/connectors/cloudquery/remote"
	"github.com/pintail-data/pintail/internal/connectors/cloudquery/spec"
	"github.com/pintail-data/pintail/internal/connectors/cloudquery/sqldest"
	"github.com/pintail-data/pintail/internal/connectors/cloudquery/xkcd"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/lib/suggest"
)

// Unsupported says why Sync cannot run specs, or gives "" if it can.
func Unsupported(specs *spec.Specs) string {
	for _, source := range specs.Sources {
		if reason := unsupportedSource(source); reason != "" {
			return fmt.Sprintf("source %s: %s", source.Name, reason)
		}
		used := slices.Clip(source.Destinations)
		if source.Backend != nil && source.Backend.Destination != nil {
			used = append(used, source.Backend.Destination)
		}
		for _, destination := range used {
			if reason := unsupportedDestination(destination); reason != "" {
				return fmt.Sprintf("destination %s: %s", destination.Name, reason)
			}
		}
	}
	return ""
}

// Databases lists those that the specs write with CloudQuery's own plugins.
func Databases(specs *spec.Specs) (requests []db.Request) {
	for _, destination := range specs.Destinations {
		if request, err := sqldest.Request(officialName(&destination.Plugin), destination.Spec); err == nil {
			requests = append(requests, request)
		}
	}
	return requests
}

func unsupportedSource(source *spec.Source) string {
	switch {
	case source.OTelEndpoint != "":
		return "otel_endpoint is not built in"
	case isRemote(&source.Plugin):
		return ""
	case officialName(&source.Plugin) == "xkcd":
		return unknownKey(source.Spec, reflect.TypeFor[xkcd.Spec]())
	}
	return notBuiltIn(&source.Plugin)
}

func unsupportedDestination(destination *spec.Destination) string {
	if len(destination.Transformers) > 0 {
		return "transformers are not built in"
	}
	if isRemote(&destination.Plugin) {
		return ""
	}
	switch name := officialName(&destination.Plugin); name {
	case "sqlite", "duckdb", "postgresql":
		return sqldest.Unsupported(name, destination.Spec)
	case "file":
		return unknownKey(destination.Spec, reflect.TypeFor[filedest.Spec]())
	}
	return notBuiltIn(&destination.Plugin)
}

func notBuiltIn(config *spec.Plugin) string {
	return fmt.Sprintf("%s, of registry %s, is not built in", config.Path, config.Registry)
}

func isRemote(config *spec.Plugin) bool {
	return config.Registry == "local" || config.Registry == "grpc"
}

// officialName gives the name of one of CloudQuery's own plugins, or else "".
func officialName(config *spec.Plugin) string {
	if name, found := strings.CutPrefix(config.Path, "cloudquery/"); found && config.Registry != "docker" {
		return name
	}
	return ""
}

// unknownKey reports the first key for which a struct has no field.
func unknownKey(inner *dag.Object, form reflect.Type) string {
	var known []string
	for field := range form.Fields() {
		known = append(known, field.Tag.Get("json"))
	}
	for key, value := range inner.All() {
		at := slices.Index(known, key)
		if at < 0 {
			return fmt.Sprintf("the built-in plugin has no key %q%s", key, suggest.Hint(key, known))
		}
		if nested, isObject := value.(*dag.Object); isObject && form.Field(at).Type.Kind() == reflect.Struct {
			if reason := unknownKey(nested, form.Field(at).Type); reason != "" {
				return reason
			}
		}
	}
	return ""
}

// decode reads a built-in plugin's own spec.
func decode[T any](config *spec.Plugin) (inner T, err error) {
	if config.Spec == nil {
		return inner, nil
	}
	err = json.Unmarshal(dag.AppendJSON(nil, config.Spec), &inner)
	if wrong, found := errors.AsType[*json.UnmarshalTypeError](err); found {
		err = fmt.Errorf("%s must be of type %s", wrong.Field, wrong.Type.Kind())
	}
	return inner, err
}

func (s *session) openRemote(ctx context.Context, config *spec.Plugin) (*remote.Client, error) {
	return remote.Open(ctx, remote.Launch{Processes: s.Processes, Log: s.Log, InvocationID: s.id}, config)
}

func (s *session) openSource(ctx context.Context, config *spec.Plugin) (plugin.Source, error) {
	if isRemote(config) {
		return s.openRemote(ctx, config)
	}
	inner, err := decode[xkcd.Spec](config)
	if err != nil {
		return nil, err
	}
	return xkcd.Open(inner, s.Notify)
}

func (s *session) openDestination(ctx context.Context, config *spec.Destination) (plugin.Destination, error) {
	if isRemote(&config.Plugin) {
		return s.openRemote(ctx, &config.Plugin)
	}
	if name := officialName(&config.Plugin); name != "file" {
		return sqldest.Open(ctx, sqldest.Host{Databases: s.Databases, Scratch: s.Scratch, Log: s.Log, Notify: s.Notify}, name, config.Spec)
	}
	if config.WriteMode == spec.OverwriteDeleteStale {
		return nil, errors.New("rows cannot be deleted from files; set write_mode: append")
	}
	inner, err := decode[filedest.Spec](&config.Plugin)
	if err != nil {
		return nil, err
	}
	return filedest.Open(filedest.Host{Files: s.Files, Databases: s.Databases, Scratch: s.Scratch}, inner)
}
