// Package secret keeps secrets out of what is shown, and encrypts what is kept.
package secret

import (
	"cmp"
	"slices"
	"strings"
	"sync"
)

// Hidden is what is shown in place of a secret.
const Hidden = "***"

// A Masker hides the secrets that it has been told of, those that are attached
// to a text, and tokens and passwords that their context gives away. The zero
// value is ready, and is safe for concurrent use.
type Masker struct {
	// parent is set in a scope, which hides the parent's secrets too.
	parent *Masker

	mu      sync.RWMutex
	added   map[string]bool
	needles needles
	// origins maps each needle to the secret that it stands for.
	origins map[string]string
	// owned has the secrets that Set was given for each owner.
	owned  map[string][]string
	scopes map[*Masker]bool
}

// Add makes the masker hide each secret, however it is quoted or escaped.
func (m *Masker) Add(secrets ...string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.add(secrets)
}

func (m *Masker) add(secrets []string) {
	for _, secret := range secrets {
		if m.added[secret] {
			continue
		}
		if m.added == nil {
			m.added, m.origins = map[string]bool{}, map[string]string{}
		}
		m.added[secret] = true
		for _, form := range formsOf(secret) {
			m.needles.add(form)
			m.origins[form] = secret
		}
	}
}

// Set replaces the secrets of an owner, such as a variable. One that no owner
// has any more is forgotten, except by the scopes that are open.
func (m *Masker) Set(owner string, secrets ...string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	gone := m.owned[owner]
	if m.owned == nil {
		m.owned = map[string][]string{}
	}
	if m.owned[owner] = slices.Clone(secrets); len(secrets) == 0 {
		delete(m.owned, owner)
	}
	m.add(secrets)
	for _, kept := range m.owned {
		gone = slices.DeleteFunc(gone, func(secret string) bool { return slices.Contains(kept, secret) })
	}
	if len(gone) > 0 {
		m.forget(gone)
	}
}

func (m *Masker) forget(gone []string) {
	for scope := range m.scopes {
		scope.Add(gone...)
	}
	var kept []string
	for secret := range m.added {
		if !slices.Contains(gone, secret) {
			kept = append(kept, secret)
		}
	}
	m.added, m.origins, m.needles = nil, nil, needles{}
	m.add(kept)
}

// Scope returns a masker for one piece of work. It hides whatever m hides at any
// time until end is called, and what is added to it stays out of m.
func (m *Masker) Scope() (scope *Masker, end func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.scopes == nil {
		m.scopes = map[*Masker]bool{}
	}
	scope = &Masker{parent: m}
	m.scopes[scope] = true
	return scope, func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		delete(m.scopes, scope)
	}
}

// Mask returns text with its secrets hidden.
func (m *Masker) Mask(text string) string {
	spans := m.findAll(text)
	if len(spans) == 0 {
		return text
	}
	var masked strings.Builder
	done := 0
	for _, found := range spans {
		if found.start >= done {
			masked.WriteString(text[done:found.start])
			masked.WriteString(Hidden)
		}
		done = max(done, found.end)
	}
	masked.WriteString(text[done:])
	return masked.String()
}

// Holds reports whether there is a secret in text.
func (m *Masker) Holds(text string) bool { return len(m.findAll(text)) > 0 }

// In lists the added secrets that are in text, to tell another masker of.
func (m *Masker) In(text string) []string {
	var secrets []string
	m.each(func(m *Masker) {
		for _, found := range m.needles.find([]byte(text), nil) {
			secrets = append(secrets, m.origins[text[found.start:found.end]])
		}
	})
	slices.Sort(secrets)
	return slices.Compact(secrets)
}

// Error returns err with the secrets in its message hidden. errors.Is and
// errors.As still reach the original, whose text is not masked.
func (m *Masker) Error(err error) error {
	if err == nil || !m.Holds(err.Error()) {
		return err
	}
	return &maskedError{message: m.Mask(err.Error()), cause: err}
}

type maskedError struct {
	message string
	cause   error
}

func (e *maskedError) Error() string { return e.message }
func (e *maskedError) Unwrap() error { return e.cause }

// each lets read look at the masker's parents and then at the masker. That is
// the way in which a forgotten secret moves, so none is missed on its way.
func (m *Masker) each(read func(*Masker)) {
	if m.parent != nil {
		m.parent.each(read)
	}
	m.mu.RLock()
	defer m.mu.RUnlock()
	read(m)
}

// A span is a stretch of text to hide.
type span struct{ start, end int }

// findAll is find, with the secrets that are attached to the text.
func (m *Masker) findAll(text string) []span {
	spans := m.find([]byte(text))
	if attached := attachedTo(text); attached != nil {
		return byStart(append(spans, attached.find([]byte(text))...))
	}
	return spans
}

// find returns the secrets in a whole text.
func (m *Masker) find(text []byte) []span {
	spans, _ := findInStrings(text)
	m.each(func(m *Masker) { spans = m.needles.find(text, spans) })
	return byStart(spans)
}

// findSoFar returns the secrets in a text that may go on, and how much of the
// text is settled whatever follows it.
func (m *Masker) findSoFar(text []byte) (spans []span, settled int) {
	spans, settled = findInStrings(text)
	m.each(func(m *Masker) { spans, settled = m.needles.find(text, spans), min(settled, m.needles.settled(text)) })
	return byStart(spans), settled
}

func byStart(spans []span) []span {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	return spans
}
