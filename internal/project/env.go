package project

import (
	"os"
	"sync"
)

// An Env is a set of environment variables. A project reads its settings from
// one, and adds the entries of .env to it.
type Env interface {
	Environ() []string
	LookupEnv(name string) (string, bool)
	Setenv(name, value string) error
	Unsetenv(name string) error
}

// ProcessEnv gives the process's own environment. Only through that one does .env
// reach Go tasks, child processes and the cloud libraries.
func ProcessEnv() Env { return processEnv{} }

type processEnv struct{}

func (processEnv) Environ() []string                    { return os.Environ() }
func (processEnv) LookupEnv(name string) (string, bool) { return os.LookupEnv(name) }
func (processEnv) Setenv(name, value string) error      { return os.Setenv(name, value) }
func (processEnv) Unsetenv(name string) error           { return os.Unsetenv(name) }

// NewEnv gives an environment in memory, which lets tests run in parallel.
func NewEnv(values map[string]string) Env {
	env := &memoryEnv{}
	for name, value := range values {
		env.values.Store(name, value)
	}
	return env
}

type memoryEnv struct{ values sync.Map }

func (e *memoryEnv) Environ() (entries []string) {
	for name, value := range e.values.Range {
		entries = append(entries, name.(string)+"="+value.(string))
	}
	return entries
}

func (e *memoryEnv) LookupEnv(name string) (string, bool) {
	value, set := e.values.Load(name)
	text, _ := value.(string)
	return text, set
}

func (e *memoryEnv) Setenv(name, value string) error { e.values.Store(name, value); return nil }
func (e *memoryEnv) Unsetenv(name string) error      { e.values.Delete(name); return nil }
