package view

import (
	"fmt"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/store"
)

// A Meter shows how many of a set of runs have ended: as a bar on a terminal,
// and elsewhere as a line for each change.
type Meter struct {
	bar  *Bar
	last string
}

// Meter starts a meter.
func (s *Screen) Meter(label string) *Meter { return &Meter{bar: s.Bar(label)} }

// Update takes the number of runs in each state.
func (m *Meter) Update(runs map[dag.State]int) {
	s, tally := m.bar.screen, Tally(runs)
	ended := runs[dag.Success] + runs[dag.Failed]
	total := ended + runs[store.Cancelled] + runs[dag.Queued] + runs[dag.Running]
	if s.terminal {
		m.bar.draw(s.fit(fmt.Sprintf("%s  %s%s", s.gauge(int64(ended), int64(max(total, 1))), tally,
			s.paint(faint, "  "+Duration(time.Since(m.bar.began))+"  "+m.bar.label))))
	} else if tally != m.last {
		s.Note("%s: %s", m.bar.label, tally)
	}
	m.last = tally
}

// Close takes the meter off the screen, until its next update.
func (m *Meter) Close() { m.bar.Close() }
