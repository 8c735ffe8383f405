package view

import (
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
)

const (
	mostFailuresShown = 5
	logLinesShown     = 12
	longestLogLine    = 400
)

// Failures prints why each task failed and where, the end of its log, and how
// to go on.
func (s *Screen) Failures(summary Summary) {
	run := summary.Run
	var failed []*model.Instance
	for _, instance := range summary.Instances {
		if instance.State != dag.Failed || instance.Error == nil {
			continue
		}
		// A failed item says more than the task that it belongs to.
		if last := len(failed) - 1; last >= 0 && failed[last].TaskID == instance.TaskID && failed[last].MapIndex == model.NotMapped {
			failed = failed[:last]
		}
		failed = append(failed, instance)
	}
	for _, instance := range failed[:min(len(failed), mostFailuresShown)] {
		s.failure(instance, summary.LogTail(instance, logLinesShown))
	}
	if hidden := len(failed) - mostFailuresShown; hidden > 0 {
		s.Line("\n…and %s.", Count(hidden, "more failure"))
	}
	if run.Error != "" {
		s.Line("\n%s %s", s.paint(bad, "The run was stopped:"), run.Error)
	}
	if run.State != dag.Failed {
		return
	}
	s.Line("")
	if len(failed) > 0 {
		s.advise("See the whole log:", summary.Command("logs", summary.Name, failed[0].Name()))
	}
	s.advise("Go on from here:", summary.Command("retry", summary.Name))
	if run.Error == "" {
		s.advise("Or, after an edit:", summary.Command("retry", summary.Name, "--latest"))
	}
}

func (s *Screen) failure(instance *model.Instance, log []string) {
	cause := strings.ReplaceAll(printableLines(instance.Error.Message), "\n", "\n  ")
	s.Line("\n%s%s %s", s.mark(dag.Failed), s.paint(strong, instance.Name()+" failed:"), cause)
	if at := instance.Error.At; at.File != "" {
		s.Line("  at %s", at)
		s.pointer(instance.Error, "")
	}
	if len(log) > 0 {
		s.Line("  %s", s.paint(faint, "The log ends:"))
	}
	for _, line := range log {
		s.Line("    %s", clip(logLine(line), longestLogLine))
	}
}

func (s *Screen) advise(purpose, command string) {
	s.Line("%s %s", padRight(purpose, 18), s.paint(busy, command))
}
