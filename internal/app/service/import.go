package service

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/internal/api/wire"
	"github.com/pintail-data/pintail/internal/app/workspace"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/project/exports"
)

// Import stores all that a file holds, or nothing.
func (l *Local) Import(ctx context.Context, kind connection.Kind, file wire.Export) (wire.Imported, error) {
	done := wire.Imported{Stored: []string{}, Replaced: []string{}, Hidden: map[string]string{}}
	entries, err := exports.Read(kind, file.Name, file.Text)
	if err != nil {
		return done, model.Invalid(err)
	}
	for _, entry := range entries {
		if err := wire.CheckName(string(kind), entry.Key); err != nil {
			return done, fmt.Errorf("%s: line %d: %w", file.Name, entry.Line, err)
		}
		done.Stored = append(done.Stored, entry.Key)
	}
	stored, err := l.workspace.Store(ctx)
	if err != nil {
		return done, err
	}
	existing, err := stored.ImportSecrets(ctx, kind, entries, file.Overwrite)
	if errors.Is(err, model.ErrConflict) {
		return done, model.Invalidf("nothing was imported, as the store already has %s; add --overwrite to replace what it has", strings.Join(existing, ", "))
	} else if err != nil {
		return done, err
	}
	done.Replaced = append(done.Replaced, existing...)
	inForce, _ := l.Definitions(context.WithoutCancel(ctx), kind) // It only adds to the answer.
	for _, entry := range inForce {
		hides := func(key string) bool {
			return key == entry.Key || entry.Source == connection.Environment(nil).Name() && strings.EqualFold(key, entry.Key)
		}
		if i := slices.IndexFunc(done.Stored, hides); i >= 0 && entry.Source != workspace.StoreSource {
			done.Hidden[done.Stored[i]] = entry.Source
		}
	}
	return done, nil
}
