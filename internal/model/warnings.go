package model

import (
	"slices"
	"strings"

	"github.com/pintail-data/pintail/dag"
)

// WarningsOf lists the checks that failed without failing a task, each once.
// Its result has them: on a table, or among the outcomes of checks.
func WarningsOf(result any) []string { return appendWarnings(nil, result) }

func appendWarnings(warnings []string, result any) []string {
	const most = 100
	text := ""
	switch result := result.(type) {
	case dag.Table:
		text = result.Warning
	case []any:
		for _, item := range result {
			warnings = appendWarnings(warnings, item)
		}
	case *dag.Object:
		if passed, _ := result.Get("passed"); passed == false {
			warning, _ := result.Get("warning")
			text, _ = warning.(string)
			break
		}
		for _, value := range result.All() {
			warnings = appendWarnings(warnings, value)
		}
	}
	for line := range strings.SplitSeq(text, "\n") {
		if line != "" && len(warnings) < most && !slices.Contains(warnings, line) {
			warnings = append(warnings, line)
		}
	}
	return warnings
}
