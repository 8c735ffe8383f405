package gateway

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db/duckdb"
	"github.com/pintail-data/pintail/internal/db/gateway/pgvalue"
	"github.com/pintail-data/pintail/internal/db/readgate"
)

// batchBytes of rows are encoded before they are sent.
const batchBytes = 64 << 10

// A portal is a statement with its parameters, and then its rows, which a client may take a few at a time.
type portal struct {
	statement *statement
	text      string
	args      []any
	formats   []int16
	// size is what it adds to the session's kept bytes.
	size int
	// fetched counts the rows that a FETCH has given.
	fetched int

	// These are set once it has started. next gives batches of DataRow messages, and then err says why it ended.
	encoder pgvalue.Encoder
	next    func() ([]byte, bool)
	stop    func()
	pending []byte
	err     error
	// hasEncoded says that it is too late to change the formats.
	hasEncoded bool
}

func (s *session) closePortal(name string) {
	p := s.portals[name]
	if p == nil {
		return
	}
	if p.stop != nil {
		p.stop()
	}
	s.kept -= p.size
	delete(s.portals, name)
}

func (s *session) closePortals() {
	for name := range s.portals {
		s.closePortal(name)
	}
}

// start runs a portal's query as far as its columns, unless that has been done.
func (s *session) start(p *portal) error {
	tx, err := s.work()
	if err != nil || p.next != nil || s.recall(p) {
		return err
	}
	conn, err := s.admit(tx, p.text)
	if err != nil {
		return err
	}
	p.encoder.Zone, tx.streaming = s.settings.zone, p
	p.next, p.stop = iter.Pull(func(yield func([]byte) bool) {
		if p.err = p.scan(tx, conn, p.text, yield); errors.Is(p.err, errUnreadable) {
			p.err = p.scan(tx, conn, castUnreadable(p.text, p.encoder.Columns), yield)
		}
		p.err = tx.explain(p.err)
	})
	if _, hasStarted := p.next(); !hasStarted {
		p.encoder.Columns = nil // After ROLLBACK TO it can be described again.
		return p.err
	}
	s.remember(p)
	return nil
}

var (
	errUnreadable = errors.New("a column has a type that cannot be sent; cast it to VARCHAR")
	errClosed     = errors.New("the portal was closed")
)

// scan yields nothing once it has the columns, and then batches, each of which lasts until the next.
func (p *portal) scan(tx *transaction, conn duckdb.Scanner, text string, yield func([]byte) bool) error {
	var batch []byte
	var own error // It needs no hiding, as DuckDB's errors may.
	flush := func() error {
		if !yield(batch) {
			own = errClosed
		}
		batch = batch[:0]
		return own
	}
	err := conn.Run(tx.ctx, text, p.args, &duckdb.VectorSink{
		Start: func(columns []duckdb.Column) error {
			if own = p.setColumns(columns); own != nil {
				return own
			}
			return flush()
		},
		Chunk: func(vectors []duckdb.Vector, rows uint64) error {
			p.encoder.Load(vectors)
			p.hasEncoded = true
			for row := uint64(0); row < rows && own == nil; row++ {
				if batch, own = p.encoder.AppendRow(batch, row); own == nil && len(batch) >= batchBytes {
					own = flush()
				}
			}
			return own
		},
	})
	if err != nil {
		return cmp.Or(own, readgate.Hide(err))
	}
	return flush()
}

func (p *portal) setColumns(columns []duckdb.Column) (err error) {
	p.encoder.Columns = columns
	if slices.ContainsFunc(columns, func(c duckdb.Column) bool { return c.Unreadable }) {
		return errUnreadable
	}
	if err := p.statement.expect(columns); err != nil {
		return err
	}
	p.encoder.Binary, err = binaryAmong(p.formats, len(columns))
	return err
}

// expect fails if the client was told of other types than these, and would misread them.
func (st *statement) expect(columns []duckdb.Column) error {
	sameType := func(a, b duckdb.Column) bool { return pgvalue.TypeOf(a.Type).OID == pgvalue.TypeOf(b.Type).OID }
	if st.described != nil && !slices.EqualFunc(st.described, columns, sameType) {
		return Errorf(unsupported, "cached plan must not change result type")
	}
	return nil
}

// castUnreadable has DuckDB turn into text the columns that its C API cannot give.
func castUnreadable(query string, columns []duckdb.Column) string {
	casts := map[uint32]string{pgtype.TextOID: "VARCHAR", pgtype.TextArrayOID: "VARCHAR[]", pgtype.JSONArrayOID: "JSON[]"}
	list := make([]string, len(columns))
	for i, column := range columns {
		value := fmt.Sprintf("#%d", i+1)
		if column.Unreadable {
			value = "CAST(" + value + " AS " + cmp.Or(casts[pgvalue.TypeOf(column.Type).OID], "JSON") + ")"
		}
		list[i] = value + " AS " + sqltext.QuoteName(column.Name)
	}
	return "SELECT " + strings.Join(list, ", ") + " FROM (" + query + "\n)"
}

// describePortal sends a portal's columns. Only the extended protocol says so if there are none.
func (s *session) describePortal(p *portal, isExtended bool) (err error) {
	if !p.statement.hasRows() {
		if isExtended {
			s.send(&pgproto3.NoData{})
		}
		return nil
	}
	if p.statement.isQuery() {
		err = s.start(p)
	} else {
		p, err = s.cursorFor(p)
	}
	if err == nil {
		s.send(rowDescription(p.encoder.Columns, p.encoder.Binary))
	}
	return err
}

// execute runs a portal to its end, or for limit rows.
func (s *session) execute(p *portal, limit int) error {
	switch st := p.statement; {
	case st.text == "":
		s.send(&pgproto3.EmptyQueryResponse{})
		return nil
	case st.command != nil:
		tag, err := s.command(st.command)
		if err == nil {
			s.complete(tag)
		}
		return err
	case st.cursor.verb == "DECLARE":
		return s.declare(p)
	case st.cursor.verb != "":
		return s.fetch(p, limit)
	}
	if err := s.start(p); err != nil {
		return err
	}
	sent, err := s.sendRows(p, limit, s.out)
	if err == nil {
		s.finish("SELECT", sent, sent == limit)
	}
	return err
}

// sendRows writes up to limit rows of a portal that has started.
func (s *session) sendRows(p *portal, limit int, out io.Writer) (sent int, err error) {
	for more := true; more; p.pending, more = p.next() {
		length := 0
		for ; length < len(p.pending) && sent < limit; sent++ {
			length += 1 + int(binary.BigEndian.Uint32(p.pending[length+1:]))
		}
		if _, err := out.Write(p.pending[:length]); err != nil {
			s.end(err)
			return sent, err
		}
		if p.pending = p.pending[length:]; sent == limit {
			return sent, nil
		}
	}
	return sent, p.err
}

// finish follows the rows of one Execute.
func (s *session) finish(verb string, rows int, isSuspended bool) {
	if isSuspended {
		s.send(&pgproto3.PortalSuspended{})
	} else {
		s.complete(verb + " " + strconv.Itoa(rows))
	}
}

func (s *session) complete(tag string) { s.send(&pgproto3.CommandComplete{CommandTag: []byte(tag)}) }

// spool takes in the rest of a portal's rows, as the next query would end them. If
// they are too many, that portal fails when it is next read.
func (s *session) spool(p *portal) {
	p.pending = slices.Clone(p.pending)
	for batch, more := p.next(); more; batch, more = p.next() {
		if err := s.keepBytes(len(batch)); err != nil {
			p.stop()
			p.pending, p.err = nil, err
			return
		}
		p.pending, p.size = append(p.pending, batch...), p.size+len(batch)
	}
}
