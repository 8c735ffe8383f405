package workspace

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/internal/project/exports"
	"github.com/pintail-data/pintail/internal/store"
)

// An Export is a file of connections or variables from Airflow.
type Export struct {
	Name      string `json:"name" doc:"The file's name, whose extension gives the format: .yaml, .env, or else JSON."`
	Text      string `json:"text"`
	Overwrite bool   `json:"overwrite,omitempty" doc:"Replace stored entries of the same names."`
}

// Imported says what an import did.
type Imported struct {
	Stored   []string          `json:"stored"`
	Replaced []string          `json:"replaced"`
	Hidden   map[string]string `json:"hidden" doc:"The source, by name, whose definition tasks get instead."`
}

// CheckName refuses what cannot name a connection, a variable or a pool.
func CheckName(what, name string) error {
	if name == "" || len(name) > 250 || strings.TrimSpace(name) != name || strings.ContainsFunc(name, unicode.IsControl) {
		return Invalidf("%q cannot name a %s; use 1 to 250 printable characters, with no space at either end", name, what)
	}
	return nil
}

// Import stores all that a file holds, or nothing.
func (w *Workspace) Import(ctx context.Context, kind connection.Kind, file Export) (Imported, error) {
	done := Imported{[]string{}, []string{}, map[string]string{}}
	entries, err := exports.Read(kind, file.Name, file.Text)
	if err != nil {
		return done, Invalid(err)
	}
	for _, entry := range entries {
		if err := CheckName(string(kind), entry.Key); err != nil {
			return done, fmt.Errorf("%s: line %d: %w", file.Name, entry.Line, err)
		}
		done.Stored = append(done.Stored, entry.Key)
	}
	stored, err := w.Store(ctx)
	if err != nil {
		return done, err
	}
	existing, err := stored.ImportSecrets(ctx, kind, entries, file.Overwrite)
	if errors.Is(err, store.ErrConflict) {
		return done, Invalidf("nothing was imported, as the store already has %s; add --overwrite to replace what it has", strings.Join(existing, ", "))
	} else if err != nil {
		return done, err
	}
	done.Replaced = append(done.Replaced, existing...)
	w.LearnSecrets(context.WithoutCancel(ctx))
	inForce, _ := w.Connections.List(ctx, kind) // It only adds to the answer.
	for _, entry := range inForce {
		hides := func(key string) bool {
			return key == entry.Key || entry.Source == connection.Environment(nil).Name() && strings.EqualFold(key, entry.Key)
		}
		if i := slices.IndexFunc(done.Stored, hides); i >= 0 && entry.Source != StoreSource {
			done.Hidden[done.Stored[i]] = entry.Source
		}
	}
	return done, nil
}
