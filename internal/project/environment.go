package project

import (
	"path/filepath"
	"strings"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/lib/yamldoc"
	"github.com/pintail-data/pintail/internal/model"
)

// EnvironmentVariable names the environment that commands work in. Without it they work in the main one.
const EnvironmentVariable = "PINTAIL_ENV"

const environmentRule = "an environment's name has up to 64 lower-case letters, digits, _ and -"

func isEnvironmentName(name string) bool {
	return name != "" && len(name) <= 64 && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789_-") == ""
}

// enterEnvironment gives the project a home within the main one, if an environment is named.
func (p *Project) enterEnvironment() error {
	p.MainHome, p.Environment = p.Home, p.Getenv(EnvironmentVariable)
	if p.Environment == "" {
		return nil
	}
	if !isEnvironmentName(p.Environment) {
		return model.Invalidf("%q cannot be used: %s", p.Environment, environmentRule)
	}
	p.Home = filepath.Join(p.MainHome, "envs", p.Environment)
	p.Shared = dag.Path{URL: p.Home}
	return nil
}

// EnvironmentSource returns the connections and variables that pintail.yaml gives the environment.
func (p *Project) EnvironmentSource() connection.Source { return source{p, p.Environment} }

func (r *configReader) readEnvironment(entry yamldoc.Entry) {
	if !isEnvironmentName(entry.Key) {
		r.report(entry.At, environmentRule)
		return
	}
	s := &section{reader: r, name: "environment " + entry.Key, node: entry.Value}
	r.readDefinitions(entry.Key, s)
	s.close()
}
