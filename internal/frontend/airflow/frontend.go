package airflow

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/internal/frontend"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/project/load"
)

var _ frontend.Cacher = (*Parser)(nil)

// Match takes Python files.
func (*Parser) Match(name string) bool { return load.IsPython(name) }

// Parse imports a file.
func (p *Parser) Parse(ctx context.Context, file frontend.File) []frontend.Outcome {
	return p.parsed(file.Name, p.parse(ctx, file.Name, file.Text)).Outcomes
}

// Refresh imports a file, and saves the result for Cached.
func (p *Parser) Refresh(ctx context.Context, file frontend.File) *frontend.Parsed {
	result := p.parse(ctx, file.Name, file.Text)
	if ctx.Err() == nil {
		p.save(file.Name, result)
	}
	return p.parsed(file.Name, result)
}

// Rebuild makes a DAG from what the import found, with no Python.
func (*Parser) Rebuild(source model.Source) (*model.DAG, error) { return build(source).Result() }

// DeclaredID is empty, since only importing a file tells its DAGs.
func (*Parser) DeclaredID(_, _ string) string { return "" }

// MayDefineDAGs applies Airflow's safe-mode rule. A file that mentions Airflow
// without importing it counts only if there is an interpreter, and no YAML task runs the file.
func (p *Parser) MayDefineDAGs(name, text string) bool {
	lower := strings.ToLower(text)
	if !strings.Contains(lower, "airflow") || !strings.Contains(lower, "dag") && !strings.Contains(lower, "asset") {
		return false
	}
	if regexp.MustCompile(`(?m)^\s*(from|import)\s+airflow\b`).MatchString(text) {
		return true
	}
	if _, err := p.runtime.parent(); err != nil {
		return false
	}
	task := regexp.MustCompile(`python["']?:\s*["']?(\S*/)?` + regexp.QuoteMeta(filepath.Base(name)))
	return !slices.ContainsFunc(load.List(load.New(p.project.Dir).Folder()).Files, func(other string) bool {
		yaml, _ := os.ReadFile(other)
		return !load.IsPython(other) && task.Match(yaml)
	})
}
