package gateway

import (
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db/gateway/pgcatalog"
)

// A cursorUse is what DECLARE, FETCH or MOVE does with a cursor, which is a portal that SQL names.
type cursorUse struct {
	verb, name string
	// binary is for DECLARE, and rows for the others.
	binary bool
	rows   int
}

const allRows = math.MaxInt

var errForwardOnly = Errorf(unsupported, "a cursor only goes forward, by NEXT, ALL or a number of rows")

func cursorName(token sqltext.Token) string {
	if token.Kind == sqltext.Word {
		return strings.ToLower(token.Text)
	}
	return token.Unquoted()
}

func (s *session) newDeclare(text string, tokens sqltext.Tokens) (*statement, error) {
	end := slices.IndexFunc(tokens, func(token sqltext.Token) bool { return token.Is("FOR") })
	if end < 3 || end == len(tokens)-1 || !tokens[1].IsName() || cursorName(tokens[1]) == "" || !tokens[2:end].Has("CURSOR") {
		return nil, Errorf(syntaxError, "a cursor is made with DECLARE name CURSOR FOR query")
	}
	switch options := tokens[2:end]; {
	case options.Has("SCROLL") && !options.Has("NO"):
		return nil, errForwardOnly
	case options.Has("WITH"):
		return nil, Errorf(unsupported, "a cursor ends with its transaction, so it cannot be WITH HOLD")
	default:
		use := cursorUse{verb: "DECLARE", name: cursorName(tokens[1]), binary: options.Has("BINARY")}
		return &statement{text: pgcatalog.Translate(text[tokens[end+1].Offset:], s.Database), cursor: use}, nil
	}
}

// newFetch reads FETCH or MOVE.
func newFetch(text string, tokens sqltext.Tokens) (*statement, error) {
	last := len(tokens) - 1
	if last == 0 || !tokens[last].IsName() {
		return nil, Errorf(syntaxError, "%s needs a cursor's name", tokens[0].Text)
	}
	use := cursorUse{verb: strings.ToUpper(tokens[0].Text), name: cursorName(tokens[last]), rows: 1}
	for _, token := range tokens[1:last] {
		if rows, err := strconv.Atoi(token.Text); err == nil && rows > 0 {
			use.rows = rows
		} else if token.Is("ALL") {
			use.rows = allRows
		} else if !token.Is("NEXT", "FORWARD", "FROM", "IN") {
			return nil, errForwardOnly
		}
	}
	return &statement{text: text, cursor: use}, nil
}

// declare opens a cursor on the query and parameters of a portal.
func (s *session) declare(p *portal) error {
	use := p.statement.cursor
	if s.state == idle {
		return Errorf(noTransaction, "DECLARE CURSOR can only be used in transaction blocks")
	} else if s.portals[use.name] != nil {
		return Errorf(duplicateCursor, "cursor %q already exists", use.name)
	}
	cursor := &portal{statement: &statement{text: p.text}, text: p.text, args: p.args, size: max(p.size, len(use.name)+len(p.text))}
	if use.binary {
		cursor.formats = []int16{pgtype.BinaryFormatCode}
	}
	if err := s.keep(cursor.size); err != nil {
		return err
	}
	s.portals[use.name] = cursor
	if err := s.start(cursor); err != nil {
		s.closePortal(use.name)
		return err
	}
	s.complete("DECLARE CURSOR")
	return nil
}

// cursor returns a portal that has rows, and has started.
func (s *session) cursor(name string) (*portal, error) {
	p := s.portals[name]
	if p == nil || !p.statement.isQuery() || !p.statement.hasRows() {
		return nil, Errorf(noPortal, "cursor %q does not exist", name)
	}
	return p, s.start(p)
}

// cursorFor returns the cursor that a FETCH reads, set to the formats that it asks for.
func (s *session) cursorFor(fetch *portal) (*portal, error) {
	cursor, err := s.cursor(fetch.statement.cursor.name)
	if err == nil {
		err = fetch.statement.expect(cursor.encoder.Columns)
	}
	if err != nil || len(fetch.formats) == 0 {
		return cursor, err
	}
	binary, err := binaryAmong(fetch.formats, len(cursor.encoder.Columns))
	if err != nil {
		return nil, err
	}
	if cursor.hasEncoded && !slices.Equal(binary, cursor.encoder.Binary) {
		return nil, Errorf(unsupported, "the cursor has begun to read in another format; keep to one, or declare it BINARY")
	}
	cursor.encoder.Binary = binary
	return cursor, nil
}

// fetch runs FETCH or MOVE, and stops at limit rows if the statement asks for more.
func (s *session) fetch(p *portal, limit int) error {
	cursor, err := s.cursorFor(p)
	if err != nil {
		return err
	}
	use, out := p.statement.cursor, io.Writer(s.out)
	if use.verb == "MOVE" {
		out, limit = io.Discard, allRows
	}
	sent, err := s.sendRows(cursor, min(limit, use.rows-p.fetched), out)
	if p.fetched += sent; err == nil {
		s.finish(use.verb, sent, sent == limit && p.fetched < use.rows)
	}
	return err
}

// closeCursor runs CLOSE.
func (s *session) closeCursor(token sqltext.Token) (tag string, err error) {
	if token.Is("ALL") {
		s.closePortals()
		return "CLOSE CURSOR ALL", nil
	}
	name := cursorName(token)
	if s.portals[name] == nil {
		return "", Errorf(noPortal, "cursor %q does not exist", name)
	}
	s.closePortal(name)
	return "CLOSE CURSOR", nil
}
