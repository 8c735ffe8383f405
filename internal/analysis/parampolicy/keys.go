package parampolicy

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
	"github.com/pintail-data/pintail/internal/template/jinja"
	"github.com/pintail-data/pintail/operators/shell"
	"github.com/pintail-data/pintail/operators/web"
)

// What an input could choose.
const (
	aPlace      = "any file or host"
	aConnection = "any connection"
	aSetting    = "any setting"
	aTable      = "any table"
	someCode    = "the code that runs"
	aPasted     = "any SQL, as dbt pastes a var into its queries (" + harmlessRule + "),"
	anArgument  = "what a program is given"
)

// hazardIn finds an input that could choose too much in one of the task's keys.
func (t *task) hazardIn(s slot) *hazard {
	inputs := t.inputsOf(s.Segments...)
	pasted := firstHazard(t.inputsOf(jinja.Segment{Reads: s.Unplaced}), someCode+", through | safe, a macro or a set block,", isText)
	switch {
	case s.Type == reflect.TypeFor[dag.Path]():
		return cmp.Or(pasted, t.hazardInPath(s.Segments, true))
	case s.Type == reflect.TypeFor[sqlbuild.SQL]():
		return cmp.Or(pasted, t.hazardInSQL(s.Segments))
	case s.Type == reflect.TypeFor[shell.Script]():
		return cmp.Or(pasted, t.hazardInScript(s.Segments))
	case s.Type == reflect.TypeFor[web.URL]():
		return cmp.Or(pasted, t.hazardInURL(s.Segments))
	case s.Key == "env" && !t.isScriptVariable(s.Inner):
		return firstHazard(inputs, aSetting, isText)
	case s.Key == "vars" && t.Operator == "dbt":
		return firstHazard(inputs, aPasted, func(in input) bool { return isText(in) && !in.isHarmless })
	case s.Key == "output_table":
		if before, inputs := t.start(s.Segments); before == "" {
			return firstHazard(inputs, aTable, anyInput)
		}
	case strings.HasSuffix(s.Key, "conn_id"), s.Key == "hook_params":
		return firstHazard(inputs, aConnection, anyInput)
	case slices.Contains([]string{"python", "interpreter", "sync", "cloudquery_version"}, s.Key):
		return firstHazard(inputs, someCode, anyInput)
	case s.Key == "options", s.Key == "columns":
		return firstHazard(inputs, aSetting, isText)
	}
	return nil
}

// slotsOf gives the slots under one of the task's keys.
func (t *task) slotsOf(key string) []slot {
	return slices.DeleteFunc(slices.Clone(t.slots), func(s slot) bool { return s.Key != key })
}
