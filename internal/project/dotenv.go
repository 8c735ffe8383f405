package project

import (
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/joho/godotenv"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
)

// An environment is the project's real one, with .env beneath it.
type environment struct {
	Env
	// overrides has the real values of the names that dotEnv could not set.
	dotEnv, overrides map[string]string
	// exported has the names that an earlier .env put into Env, and which
	// are no part of the real environment.
	exported map[string]bool
}

func (p *Project) readDotEnv(old environment) (environment, error) {
	env := environment{Env: p.Env, overrides: map[string]string{}, exported: map[string]bool{}}
	for name := range old.dotEnv {
		_, overridden := old.overrides[name]
		env.exported[name] = !overridden
	}
	text, err := p.readOptional(dotEnvFile)
	if err != nil || text == "" {
		return env, err
	}
	// The library's own errors quote the file, secrets and all.
	if env.dotEnv, err = godotenv.Unmarshal(text + "\n"); err != nil {
		at := dag.Position{File: dotEnvFile, Line: firstBadLine(text)}
		return env, model.Problems{model.Problemf(at, "expected NAME=value, with any quote closed")}
	}
	for name, value := range env.dotEnv {
		if name == "" || strings.Contains(name+value, "\x00") {
			return env, model.Problems{model.Problemf(dag.Position{File: dotEnvFile}, "an entry has no name, or holds a NUL byte")}
		}
		if inForce, set := env.LookupEnv(name); set && !env.exported[name] {
			env.overrides[name] = inForce
		}
	}
	return env, env.checkReferences(text)
}

// checkReferences refuses a $NAME that is no earlier entry, which the library
// would drop in silence. With every name defined, such an entry's value changes.
func (e environment) checkReferences(text string) error {
	var defined strings.Builder
	for _, match := range regexp.MustCompile(`\$\{?([A-Z0-9_]+)`).FindAllStringSubmatch(text, -1) {
		defined.WriteString(match[1] + "=undefined\n")
	}
	values, _ := godotenv.Unmarshal(defined.String() + text + "\n")
	for _, name := range slices.Sorted(maps.Keys(e.dotEnv)) {
		if _, overridden := e.overrides[name]; !overridden && values[name] != e.dotEnv[name] {
			// The name after the $ may be part of a password.
			return model.Problems{model.Problemf(dag.Position{File: dotEnvFile},
				"%s has a $NAME that is not an earlier entry of this file; to keep a $ as it is, put the value in single quotes", name)}
		}
	}
	return nil
}

func (e environment) lookup(name string) (string, bool) {
	if value, set := e.LookupEnv(name); set && !e.exported[name] {
		return value, true
	}
	value, set := e.dotEnv[name]
	return value, set
}

// export puts the entries of .env into Env, and takes
// out those that .env no longer has.
func (e environment) export() (err error) {
	for name, exported := range e.exported {
		if _, kept := e.dotEnv[name]; exported && !kept {
			err = errors.Join(err, e.Unsetenv(name))
		}
	}
	for name, value := range e.dotEnv {
		if _, overridden := e.overrides[name]; !overridden {
			err = errors.Join(err, e.Setenv(name, value))
		}
	}
	return err
}

// firstBadLine returns the line that starts the first entry that does not parse.
func firstBadLine(text string) int {
	const longestEntry = 200 // In lines. It keeps the search linear.
	lines := strings.SplitAfter(text+"\n", "\n")
	start := 0
	for end := 1; end <= len(lines) && end-start <= longestEntry; end++ {
		if _, err := godotenv.Unmarshal(strings.Join(lines[start:end], "")); err == nil {
			start = end
		}
	}
	return start + 1
}
