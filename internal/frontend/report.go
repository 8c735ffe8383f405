package frontend

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"unicode"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/lib/secret"
	"github.com/pintail-data/pintail/internal/lib/suggest"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/project/registry"
	"github.com/pintail-data/pintail/internal/template/render"
)

// A Reporter collects the problems of one DAG.
type Reporter struct {
	Problems model.Problems
	// compared counts the names that hints have looked at.
	compared int
}

// Report adds a problem.
func (r *Reporter) Report(at dag.Position, format string, args ...any) {
	r.Problems = append(r.Problems, model.Problemf(at, format, args...))
}

// Hint is suggest.Hint within a budget, so that thousands of wrong names among
// thousands of right ones do not take quadratic time.
func (r *Reporter) Hint(name string, valid []string) string {
	const budget, fewNames = 200_000, 50
	if len(valid) > fewNames {
		if r.compared > budget {
			return ""
		}
		r.compared += len(valid) * (1 + len(name)/16)
	}
	return suggest.Hint(name, valid)
}

// Inspect parses each template in a value, and returns what they refer to.
func (r *Reporter) Inspect(value any) (found []render.Uses) {
	for _, template := range model.Leaves[model.Template](value) {
		if !registry.HasMarkup(template) {
			continue
		}
		uses, err := render.Inspect(template)
		if problem, ok := errors.AsType[*model.Problem](err); ok {
			r.Problems = append(r.Problems, problem)
		} else if err != nil {
			r.Report(template.At, "%v", err)
		}
		found = append(found, uses)
	}
	return found
}

// Sorted returns the problems in file order, each once, with their excerpts.
func (r *Reporter) Sorted(source model.Source) model.Problems {
	compare := func(a, b *model.Problem) int {
		return cmp.Or(cmp.Compare(a.At.File, b.At.File), a.At.Line-b.At.Line, a.At.Column-b.At.Column, cmp.Compare(a.Message, b.Message))
	}
	slices.SortFunc(r.Problems, compare)
	problems := slices.CompactFunc(r.Problems, func(a, b *model.Problem) bool { return compare(a, b) == 0 })
	source.Quote(problems...)
	return problems
}

// Outcome gives d if nothing was reported, and otherwise its problems, with its secrets masked.
func (r *Reporter) Outcome(d *model.DAG) Outcome {
	if len(r.Problems) == 0 {
		return Outcome{ID: d.ID, DAG: d}
	}
	var masker secret.Masker
	masker.Add(Secrets(d)...)
	problems := r.Sorted(d.Source)
	for _, problem := range problems {
		problem.Message, problem.Excerpt = masker.Mask(problem.Message), masker.Mask(problem.Excerpt)
	}
	return Outcome{ID: d.ID, Problems: problems}
}

// MaxIDBytes is the length of the longest id.
const MaxIDBytes = 250

// IDFault says which rule an id breaks, if any. Ids become file names.
func IDFault(id string) string {
	forbidden := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsNumber(r) && !strings.ContainsRune("_-.", r)
	}
	switch {
	case id == "":
		return "cannot be empty"
	case len(id) > MaxIDBytes:
		return "has at most 250 bytes, its groups included"
	case strings.ContainsFunc(id, forbidden):
		return `has only letters, digits, "_", "-" and "."`
	case id[0] == '.' || id[len(id)-1] == '.' || strings.Contains(id, ".."):
		return "cannot start or end with a dot, or have two in a row"
	}
	return ""
}
