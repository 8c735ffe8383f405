package connection

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/pintail-data/pintail/internal/lib/connstate"
	"github.com/pintail-data/pintail/internal/lib/redact"
	"github.com/pintail-data/pintail/internal/lib/secret"
	"github.com/pintail-data/pintail/internal/lib/suggest"
)

// ErrNotFound is wrapped by the error for a connection or variable that no
// source defines.
var ErrNotFound = errors.New("not defined")

// A Resolver looks connections and variables up. Whatever it hands out has had
// its secrets added to the masker. It is safe for concurrent use.
type Resolver struct {
	// State is that of the connections that it hands out.
	State *connstate.State

	// masker is told of secrets, and scope is asked about them.
	masker, scope *secret.Masker
	sources       []Source

	mu *sync.Mutex
	// searched has the digest of each definition as it was when its secrets were
	// last looked for. Every run and many requests look them all up.
	searched map[definition][sha256.Size]byte
}

// A definition names a connection or variable in the source of that index.
type definition struct {
	source int
	kind   Kind
	key    string
}

// An Entry is one definition, secrets included.
type Entry struct {
	Key, Source, Text string
	// Err says why the source could not give the text.
	Err error
}

// NewResolver returns a resolver in which the first source to define a key wins.
func NewResolver(masker *secret.Masker, sources ...Source) *Resolver {
	return &Resolver{
		State:  &connstate.State{Mask: masker.Add},
		masker: masker, scope: masker, sources: sources, mu: &sync.Mutex{}, searched: map[definition][sha256.Size]byte{},
	}
}

// Within returns a resolver that also knows the secrets in a scope of its masker.
func (r *Resolver) Within(scope *secret.Masker) *Resolver {
	scoped := *r
	scoped.scope = scope
	return &scoped
}

// Get returns the connection with the given id.
func (r *Resolver) Get(ctx context.Context, id string) (Connection, error) {
	entry, err := r.find(ctx, Connections, id)
	if err != nil {
		return Connection{}, err
	}
	c, err := Parse(id, entry.Text)
	if err != nil {
		return Connection{}, fmt.Errorf("%s: %w", entry.Source, err)
	}
	return c.WithState(r.State), nil
}

// Variable returns the text of a variable.
func (r *Resolver) Variable(ctx context.Context, key string) (string, error) {
	entry, err := r.find(ctx, Variables, key)
	return entry.Text, err
}

// List returns the definitions in force, sorted by key. One that cannot be
// read has its Err set, and does not hide the others.
func (r *Resolver) List(ctx context.Context, kind Kind) ([]Entry, error) {
	keys, err := r.keys(ctx, kind)
	if err != nil {
		return nil, err
	}
	entries := make([]Entry, len(keys))
	for i, key := range keys {
		entries[i], entries[i].Err = r.find(ctx, kind, key)
	}
	return entries, nil
}

// MaskAll tells the masker every secret of every source, shadowed or not, since
// a task may print its environment or a file, and has it forget those that are
// gone. A definition that cannot be read is passed over, and fails only what uses it.
func (r *Resolver) MaskAll(ctx context.Context) error {
	r.mu.Lock()
	all := maps.Clone(r.searched)
	r.mu.Unlock()
	for i, source := range r.sources {
		for _, kind := range []Kind{Connections, Variables} {
			keys, err := source.Keys(ctx, kind)
			if err != nil {
				return err
			}
			for _, key := range keys {
				_, _, _ = r.lookup(ctx, definition{i, kind, key})
				delete(all, definition{i, kind, key})
			}
		}
	}
	for unlisted := range all {
		_, _, _ = r.lookup(ctx, unlisted)
	}
	return ctx.Err()
}

// Mask tells the masker the secrets in a named value.
func (r *Resolver) Mask(name string, value any) {
	r.masker.Add(redact.SecretsOf(name, value)...)
}

// Masked returns text with its secrets hidden. Call it before text is shortened,
// since part of a secret would not be recognised later.
func (r *Resolver) Masked(text string) string { return r.masker.Mask(text) }

// MaskRow hides the secrets in a row of users' data, and lists the columns that had one.
func (r *Resolver) MaskRow(cells []any) (masked []any, columns []int) { return r.scope.Row(cells) }

// HasSecret reports whether text holds something that would be masked.
func (r *Resolver) HasSecret(text string) bool {
	return r.scope.Holds(text)
}

func (r *Resolver) find(ctx context.Context, kind Kind, key string) (Entry, error) {
	for i, source := range r.sources {
		if text, found, err := r.lookup(ctx, definition{i, kind, key}); found || err != nil {
			return Entry{Key: key, Source: source.Name(), Text: text}, err
		}
	}
	keys, _ := r.keys(ctx, kind) // The error stands without a hint.
	hint := suggest.Hint(key, keys)
	if !strings.HasSuffix(hint, "?") {
		hint += "."
	}
	return Entry{Key: key}, fmt.Errorf("%s %q is %w%s Define it with %s, in pintail.yaml, or with `pintail %ss add`",
		kind, key, ErrNotFound, hint, variableName(kind, key), kind)
}

// lookup reads a definition, and brings the masker up to date with it.
func (r *Resolver) lookup(ctx context.Context, d definition) (string, bool, error) {
	text, found, err := r.sources[d.source].Lookup(ctx, d.kind, d.key)
	if err != nil {
		return "", false, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	last, known := r.searched[d]
	switch digest := sha256.Sum256([]byte(text)); {
	case found && digest != last:
		r.masker.Set(fmt.Sprint(d), d.secrets(text)...)
		r.searched[d] = digest
	case !found && known:
		r.masker.Set(fmt.Sprint(d))
		delete(r.searched, d)
	}
	return text, found, nil
}

func (d definition) secrets(text string) []string {
	if d.kind == Connections {
		return secretsOfDefinition(d.key, text)
	}
	return redact.SecretsOf(d.key, text)
}

func (r *Resolver) keys(ctx context.Context, kind Kind) ([]string, error) {
	var all []string
	for _, source := range r.sources {
		keys, err := source.Keys(ctx, kind)
		if err != nil {
			return nil, err
		}
		all = append(all, keys...)
	}
	slices.Sort(all)
	return slices.Compact(all), nil
}
