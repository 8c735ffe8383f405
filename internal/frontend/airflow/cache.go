package airflow

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/pintail-data/pintail/internal/frontend"
	"github.com/pintail-data/pintail/internal/lib/secret"
)

// An input is something that a file read while it was imported.
type input struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
	// Written is a file's time as Python found it, or 0.
	Written int64 `json:"written"`
	// Digest stands for what it held.
	Digest string `json:"digest"`
}

const (
	fileInput, folderInput = "file", "folder"
	interpreterInput       = "interpreter"
)

// changedSinceRead reports whether a file has been written since Python read it.
func (in input) changedSinceRead() bool {
	if in.Written == 0 {
		return false
	}
	info, err := os.Stat(in.Name)
	return err != nil || info.ModTime().UnixNano() != in.Written
}

func (p *Parser) unchanged(ctx context.Context, inputs []input) bool {
	return !slices.ContainsFunc(inputs, func(in input) bool { return p.measure(ctx, in) != in })
}

// measure gives the input as it is now. Being missing is a state like any other.
func (p *Parser) measure(ctx context.Context, in input) input {
	var state any
	switch in.Kind {
	case fileInput:
		state = contentOf(in.Name)
	case folderInput:
		entries, err := os.ReadDir(in.Name)
		names := []any{err == nil}
		for _, entry := range entries {
			if name := entry.Name(); name != "__pycache__" && !strings.HasPrefix(name, ".") {
				names = append(names, name)
			}
		}
		state = names
	case "env":
		state = fmt.Sprint(os.LookupEnv(in.Name))
	case "variable":
		value, err := p.connections.Variable(ctx, in.Name)
		state = []any{value, err == nil}
	case "connection":
		value, err := p.connections.Get(ctx, in.Name)
		encoded, _ := json.Marshal(value)
		state = []any{string(encoded), err == nil}
	case "deadline":
		deadline, _ := time.Parse(time.RFC3339, in.Name) // Python has written it.
		state = time.Now().Before(deadline)
	case interpreterInput:
		state = p.environment()
	}
	in.Digest = digestOf(fmt.Sprint(state))
	return in
}

func digestOf(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

// contentOf stands for a file: its text or, for a large one, its size and time.
func contentOf(path string) string {
	const large = 1 << 20
	info, err := os.Stat(path)
	if err != nil {
		return "\xff"
	}
	if info.Mode().IsRegular() && info.Size() <= large {
		text, _ := os.ReadFile(path)
		return string(text)
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano())
}

// environment changes with the interpreter, its packages, Airflow's settings
// in the environment, and the program that does the parsing.
func (p *Parser) environment() []string {
	parent, err := p.runtime.parent()
	if err != nil {
		return []string{err.Error()}
	}
	python := parent.Args[0]
	state := []string{python, programDigest(), fmt.Sprint(p.runtime.Settings().AirflowVersion), os.Getenv("AIRFLOW_HOME")}
	packages, _ := filepath.Glob(filepath.Join(filepath.Dir(python), "..", "lib", "python3*", "site-packages"))
	for _, path := range append(packages, python) {
		if info, err := os.Stat(path); err == nil {
			state = append(state, fmt.Sprint(info.ModTime().UnixNano()))
		}
	}
	for _, entry := range slices.Sorted(slices.Values(os.Environ())) {
		if strings.HasPrefix(entry, "AIRFLOW__") || strings.HasPrefix(entry, "PYTHONPATH=") {
			state = append(state, entry)
		}
	}
	return state
}

var programDigest = sync.OnceValue(func() string { return digestOf(string(modules())) })

func (p *Parser) cacheFolder() string { return filepath.Join(p.project.Home, "parsed") }

func (p *Parser) cachePath(name string) string {
	return filepath.Join(p.cacheFolder(), digestOf(filepath.Join(p.project.Dir, name)))
}

// cipher encrypts the cache, since a file or its DAGs may hold secrets. It has
// a key file of its own, as only the store knows when making the project's is safe.
func (p *Parser) cipher() *secret.Cipher {
	return secret.NewCipher(filepath.Join(p.cacheFolder(), "key"), os.Getenv(secret.KeyVariable))
}

// Cached gives what Refresh last saved for a file, however old, or nil.
func (p *Parser) Cached(name string) *frontend.Parsed {
	sealed, err := os.ReadFile(p.cachePath(name))
	if err != nil {
		return nil
	}
	plain, err := p.cipher().Open(sealed)
	var r result
	if err != nil || json.Unmarshal(plain, &r) != nil {
		return nil
	}
	return p.parsed(name, r)
}

// Forget removes what was saved for a file.
func (p *Parser) Forget(name string) { _ = os.Remove(p.cachePath(name)) }

func (p *Parser) save(name string, r result) {
	if err := p.write(name, r); err != nil {
		slog.Warn("cannot keep a parsed DAG file, so it will be parsed again", "file", name, "error", err)
	}
}

func (p *Parser) write(name string, r result) error {
	plain, err := json.Marshal(r)
	if err = errors.Join(err, os.MkdirAll(p.cacheFolder(), 0o700)); err != nil {
		return err
	}
	sealed, err := p.cipher().Seal(plain)
	if err != nil {
		return err
	}
	// A write that is cut short fails to open, and so counts as nothing saved.
	return os.WriteFile(p.cachePath(name), sealed, 0o600)
}
