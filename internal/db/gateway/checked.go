package gateway

import (
	"slices"

	"github.com/pintail-data/pintail/internal/db/duckdb"
	"github.com/pintail-data/pintail/internal/db/gateway/pgcatalog"
	"github.com/pintail-data/pintail/internal/db/readgate"
)

// A session remembers this many queries, and answers, of this many bytes.
const mostChecked, longestChecked = 200, 4096

// A checked query has passed the gate.
type checked struct {
	*readgate.Query
	// answer is kept only for a query of literals, with which pools test a session before each use.
	answer *answer
}

type answer struct {
	formats []int16
	columns []duckdb.Column
	rows    []byte
}

// check remembers the gate's verdict on short queries, which tools repeat.
func (s *session) check(text string) (*checked, error) {
	if known := s.checked[text]; known != nil {
		return known, nil
	}
	query, err := readgate.Check(text, pgcatalog.Provides)
	if err != nil {
		return nil, err
	}
	if len(s.checked) == mostChecked {
		clear(s.checked)
	}
	passed := &checked{Query: query}
	if len(text) <= longestChecked {
		s.checked[text] = passed
	}
	return passed, nil
}

// recall gives a portal its rows if they are known. Cursors, whose formats come later, are only in transactions.
func (s *session) recall(p *portal) bool {
	known := s.checked[p.text]
	if known == nil || known.answer == nil || s.state != idle || !slices.Equal(known.answer.formats, p.formats) ||
		p.setColumns(known.answer.columns) != nil {
		return false
	}
	p.pending, p.hasEncoded = known.answer.rows, true
	p.next = func() ([]byte, bool) { return nil, false }
	return true
}

// remember keeps the answer of a portal that has just started, if it can never change.
func (s *session) remember(p *portal) {
	known := s.checked[p.text]
	if known == nil || !known.Literal || s.state != idle {
		return
	}
	if s.spool(p); p.err == nil && len(p.pending) <= longestChecked {
		known.answer = &answer{p.formats, p.encoder.Columns, p.pending}
	}
}
