// Package project finds a project's folder, and reads its pintail.yaml and .env.
package project

import (
	"cmp"
	"errors"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/lib/yamldoc"
	"github.com/pintail-data/pintail/internal/model"
)

const (
	configFile = "pintail.yaml"
	dotEnvFile = ".env"
	dagsFolder = "dags"
)

// A Project is a folder of DAGs, and its settings.
type Project struct {
	// Dir is the project's folder, and Home that of its state. Both are absolute.
	Dir, Home string
	// Environment is empty in the main one, whose home is MainHome.
	Environment, MainHome string
	// Shared holds logs and scratch tables: a bucket's folder, or an absolute one.
	Shared dag.Path
	// Env includes the entries of .env, as of the last Reload.
	Env Env

	reloading sync.Mutex
	current   atomic.Pointer[contents]
}

// contents are what the project's files held at one time.
type contents struct {
	settings Settings
	// definitions are by environment, and the main one has no name.
	definitions map[string]definitions
	environment
}

// Find returns the project that a DAG file or a folder belongs to: the nearest
// folder at or above it that holds pintail.yaml, or else the parent of the
// nearest one called dags, or else its own folder.
func Find(start string) (dir string, err error) {
	if start, err = filepath.Abs(start); err != nil {
		return "", err
	}
	info, err := os.Stat(start)
	if err != nil {
		return "", err
	}
	if !info.IsDir() {
		start = filepath.Dir(start)
	}
	aboveDags := ""
	for dir = start; ; dir = filepath.Dir(dir) {
		if info, err := os.Stat(filepath.Join(dir, configFile)); err == nil && !info.IsDir() {
			return dir, nil
		}
		if aboveDags == "" && filepath.Base(dir) == dagsFolder {
			aboveDags = filepath.Dir(dir)
		}
		if dir == filepath.Dir(dir) {
			return cmp.Or(aboveDags, start), nil
		}
	}
}

// Open reads the project in dir, and creates nothing. It adds the entries of
// .env that are not already set to env, so that tasks inherit them.
// Mistakes in the project's files are returned as model.Problems.
func Open(dir string, env Env) (*Project, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	p := &Project{Dir: dir, Env: env}
	p.current.Store(&contents{})
	// A relative PINTAIL_HOME means the current folder in the real environment,
	// and the project in .env.
	if home := p.Getenv("PINTAIL_HOME"); home != "" {
		if p.Home, err = filepath.Abs(home); err != nil {
			return nil, err
		}
	}
	if err := p.Reload(); err != nil {
		return nil, err
	}
	if p.Home = cmp.Or(p.Home, p.Getenv("PINTAIL_HOME"), ".pintail"); !filepath.IsAbs(p.Home) {
		p.Home = filepath.Join(dir, p.Home)
	}
	p.Shared = dag.Path{URL: cmp.Or(p.Settings().SharedPath, p.Home)}.Clean()
	if place := p.Shared.Location(); place.IsLocal() {
		if p.Shared.URL = place.Key; !filepath.IsAbs(place.Key) {
			p.Shared.URL = filepath.Join(dir, place.Key)
		}
	}
	return p, p.enterEnvironment()
}

// Getenv gives a variable of Env, or "".
func (p *Project) Getenv(name string) string {
	value, _ := p.Env.LookupEnv(name)
	return value
}

// Files lists the paths that Reload reads.
func (p *Project) Files() []string {
	return []string{filepath.Join(p.Dir, configFile), filepath.Join(p.Dir, dotEnvFile)}
}

// Reload reads pintail.yaml and .env again. If either has a mistake, which is
// returned as model.Problems, nothing changes. Home and Shared never do.
func (p *Project) Reload() error {
	p.reloading.Lock()
	defer p.reloading.Unlock()
	env, err := p.readDotEnv(p.current.Load().environment)
	if err != nil {
		return err
	}
	next, err := p.readConfig(env)
	if err != nil {
		return err
	}
	err = env.export()
	p.current.Store(next)
	return err
}

// Settings returns the settings in force, which must not be changed.
func (p *Project) Settings() *Settings { return &p.current.Load().settings }

// Source returns the connections and variables of pintail.yaml. It follows Reload.
func (p *Project) Source() connection.Source { return source{project: p} }

// DotEnv yields the entries of .env, and then those of the environment that won
// over them, so that the sensitive ones can be masked.
func (p *Project) DotEnv() iter.Seq2[string, string] {
	return func(yield func(name, value string) bool) {
		env := p.current.Load().environment
		for _, entries := range []map[string]string{env.dotEnv, env.overrides} {
			for name, value := range entries {
				if !yield(name, value) {
					return
				}
			}
		}
	}
}

// readOptional returns the text of a file in the project, or "" if there is none.
func (p *Project) readOptional(name string) (string, error) {
	path := filepath.Join(p.Dir, name)
	// A folder called .env is a Python environment.
	if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) || err == nil && info.IsDir() {
		return "", nil
	}
	text, err := yamldoc.ReadFile(path, name)
	if err != nil {
		return "", model.Problems{yamldoc.AsProblem(name, err)}
	}
	return text, nil
}
