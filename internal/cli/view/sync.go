package view

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/charmbracelet/x/ansi"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/connectors/cloudquery"
)

// A SyncBoard prints a sync's log, and on a terminal keeps a row for each table
// below it. It is safe for concurrent use.
type SyncBoard struct {
	screen *Screen

	mu sync.Mutex
	// unended is the start of a line of the log.
	unended string
	rows    []string
	drawn   int
}

// SyncBoard starts an empty board.
func (s *Screen) SyncBoard() *SyncBoard { return &SyncBoard{screen: s} }

// IsLive reports whether the board can show tables.
func (b *SyncBoard) IsLive() bool { return b.screen.terminal }

// Write takes the log.
func (b *SyncBoard) Write(data []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	lines := strings.Split(b.unended+string(data), "\n")
	b.unended = lines[len(lines)-1]
	b.draw(lines[:len(lines)-1])
	return len(data), nil
}

// Show redraws the tables. When they do not all fit, the busy ones come first.
func (b *SyncBoard) Show(reports []cloudquery.TableReport, mask func(string) string) {
	s := b.screen
	_, height := s.size()
	hidden := max(len(reports)-(height-2), 0)
	if hidden > 0 {
		reports = slices.Clone(reports)
		slices.SortStableFunc(reports, func(a, b cloudquery.TableReport) int { return urgency(b) - urgency(a) })
		reports = reports[:height-2]
	}
	width := 0
	for _, report := range reports {
		width = max(width, len(report.Table))
	}
	var rows []string
	for _, report := range reports {
		state, detail := dag.Running, padLeft(Count(report.Rows, "row"), len("1,000,000 rows"))
		if report.Errors > 0 {
			state, detail = dag.Failed, detail+"  "+s.paint(bad, Count(report.Errors, "error"))
		} else if report.Done {
			state = dag.Success
		}
		rows = append(rows, s.fit(fmt.Sprintf("  %s%s  %s", s.mark(state), padRight(printable(mask(report.Table)), width), detail)))
	}
	if hidden > 0 {
		rows = append(rows, s.paint(faint, "  and "+Count(hidden, "other")))
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.rows = rows
	b.draw(nil)
}

func urgency(report cloudquery.TableReport) int {
	switch {
	case report.Errors > 0:
		return 2
	case !report.Done && report.Rows > 0:
		return 1
	}
	return 0
}

// Close ends the log, and takes the tables off the screen.
func (b *SyncBoard) Close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.rows = nil
	b.draw(slices.Collect(strings.Lines(b.unended)))
}

// draw prints lines of the log where the rows were, and the rows below them.
func (b *SyncBoard) draw(log []string) {
	s := b.screen
	if b.drawn > 0 {
		_, _ = fmt.Fprint(s, "\r", ansi.CursorUp(b.drawn), ansi.EraseScreenBelow)
	}
	for _, line := range log {
		s.Line("%s", logLine(line))
	}
	for _, row := range b.rows {
		s.Line("%s", row)
	}
	b.drawn = len(b.rows)
	_ = s.Flush() // Progress that nobody sees is no reason to stop.
}
