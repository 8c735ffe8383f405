package render

import (
	"cmp"
	"slices"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/template/jinja"
)

// A Use is a name, and where a template has it.
type Use struct {
	Name string
	At   dag.Position
}

// Uses is what a template needs, as far as can be told before it runs.
type Uses struct {
	// Refs and LastResults are the task names given to ref and last_result.
	Refs, LastResults []Use
	// DynamicRefs are the calls of ref whose task is not known before the run.
	DynamicRefs []dag.Position
	// Names are the top-level names that must be defined, and Params the params.
	Names, Params []Use
	// Unknown are the names, guarded or not, that the context lacks. They may be the project's macros.
	Unknown []string
}

// Inspect parses t and lists what it uses. Its errors are *model.Problem.
func Inspect(t model.Template) (Uses, error) {
	var uses Uses
	if _, ok := jinja.PlainText(t.Source); ok {
		return uses, nil
	}
	template, err := Parse(t)
	if err != nil {
		return uses, err
	}
	found, err := template.Inspect(jinja.Host{Filters: filters()})
	if err != nil {
		return uses, locate(t, err)
	}
	locator := newLocator(t)
	slices.SortStableFunc(found.Uses, func(a, b jinja.Use) int { return cmp.Compare(a.Offset, b.Offset) })
	for _, use := range found.Uses {
		uses.addName(use, locator.at(use.Offset))
	}
	slices.SortStableFunc(found.Calls, func(a, b jinja.CallSite) int { return cmp.Compare(a.Offset, b.Offset) })
	for _, call := range found.Calls {
		uses.addCall(call, locator.at(call.Offset))
	}
	return uses, nil
}

func (u *Uses) addName(use jinja.Use, at dag.Position) {
	if !slices.Contains(Names(), use.Name) && !slices.Contains(u.Unknown, use.Name) {
		u.Unknown = append(u.Unknown, use.Name)
	}
	switch {
	case use.Guarded:
	case use.Member == "":
		u.Names = append(u.Names, Use{use.Name, at})
	case use.Name == "params":
		u.Params = append(u.Params, Use{use.Member, at})
	}
}

func (u *Uses) addCall(call jinja.CallSite, at dag.Position) {
	if !call.Known {
		if call.Name == "ref" {
			u.DynamicRefs = append(u.DynamicRefs, at)
		}
		return
	}
	for _, task := range call.First {
		switch call.Name {
		case "ref":
			u.Refs = append(u.Refs, Use{task, at})
		case "last_result":
			u.LastResults = append(u.LastResults, Use{task, at})
		}
	}
}
