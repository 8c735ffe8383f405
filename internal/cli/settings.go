package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/api/wire"
	"github.com/pintail-data/pintail/internal/app/service"
	"github.com/pintail-data/pintail/internal/app/workspace"
	"github.com/pintail-data/pintail/internal/model"
)

// confirm says that a change was made.
func (s *session) confirm(format string, args ...any) {
	s.result(new(dag.Object).Set("message", fmt.Sprintf(format, args...)), format, args...)
}

// result says that a change was made, in words or as a document.
func (s *session) result(document *dag.Object, format string, args ...any) {
	if s.json {
		s.out.JSON(document)
	} else {
		s.out.Done(format, args...)
	}
}

// record prints one record's fields.
func (s *session) record(fields *dag.Object) {
	if s.json {
		s.out.JSON(fields)
	} else {
		s.out.Fields(fields)
	}
}

func (s *session) storeSecret(ctx context.Context, at service.Service, kind connection.Kind, key, text string) error {
	if err := wire.CheckName(string(kind), key); err != nil {
		return err
	}
	if err := at.SetSecret(ctx, kind, key, text); err != nil {
		return err
	}
	s.stored(string(kind), key, sourceOf(ctx, at, kind, key))
	return nil
}

// sourceOf names the source whose connection or variable tasks get, if any.
func sourceOf(ctx context.Context, at service.Service, kind connection.Kind, key string) string {
	entries, _ := at.Entries(ctx, kind) // It only adds to a message.
	if i := slices.IndexFunc(entries, func(e connection.Entry) bool { return strings.EqualFold(e.Key, key) }); i >= 0 {
		return entries[i].Source
	}
	return ""
}

// hidesStore reports whether a source comes before the store.
func hidesStore(source string) bool {
	return source != "" && source != workspace.StoreSource && source != wire.ServerSource
}

// stored confirms that a record is in the store. source is where its name is defined.
func (s *session) stored(what, name, source string) {
	s.confirm("Stored %s %s.", what, name)
	if hidesStore(source) {
		s.err.Note("Tasks will not see it while %s defines %s too.", source, name)
	}
}

func (s *session) deleteSecretCommand(kind connection.Kind, use string) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: "Delete a stored " + string(kind), Args: cobra.ExactArgs(1),
		ValidArgsFunction: s.completeArgs(keysOf(kind)),
		RunE: s.with(func(ctx context.Context, at service.Service, args []string) error {
			return s.deleted(string(kind), args[0], sourceOf(ctx, at, kind, args[0]), at.DeleteSecret(ctx, kind, args[0]))
		}),
	}
}

// deleted says how a record's removal went. source is where its name was defined.
func (s *session) deleted(what, name, source string, err error) error {
	switch {
	case errors.Is(err, model.ErrNotFound) && hidesStore(source):
		return fmt.Errorf("%s %q is not in the store; its source is: %s", what, name, source)
	case errors.Is(err, model.ErrNotFound):
		return fmt.Errorf("there is no %s %q", what, name)
	case err != nil:
		return err
	}
	s.confirm("Deleted %s %s.", what, name)
	return nil
}
