package gateway

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db/duckdb"
	"github.com/pintail-data/pintail/internal/db/gateway/pgcatalog"
	"github.com/pintail-data/pintail/internal/db/gateway/pgvalue"
	"github.com/pintail-data/pintail/internal/db/readgate"
)

// A statement is what Parse makes. It holds nothing of DuckDB's, so it outlasts the file's being open.
type statement struct {
	text string
	// command has the tokens of one that the session answers itself, and setting the name that SHOW asks for.
	command sqltext.Tokens
	setting string
	// cursor is set for DECLARE, whose text is then its query, and for FETCH and MOVE.
	cursor cursorUse
	// parameters has each one's type, or 0 if that is not known.
	parameters []uint32
	// described has the columns that the client was told of, if it was.
	described []duckdb.Column
}

func (s *session) newStatement(text string) (*statement, error) {
	switch tokens := sqltext.Significant(text); {
	case tokens.At(0).Is(commands...):
		return &statement{text: text, command: tokens}, nil
	case tokens.At(0).Is("DECLARE"):
		return s.newDeclare(text, tokens)
	case tokens.At(0).Is("FETCH", "MOVE"):
		return newFetch(text, tokens)
	case tokens.At(0).Is("SHOW"):
		if query, isKnown := showQuery(tokens); isKnown {
			text = query
		} else if _, isSetting := s.settings.values[settingName(tokens[1:])]; isSetting {
			return &statement{text: text, setting: settingName(tokens[1:])}, nil
		}
	}
	return &statement{text: pgcatalog.Translate(text, s.Database)}, nil
}

// isQuery says that DuckDB is given the text.
func (st *statement) isQuery() bool { return st.text != "" && st.command == nil && st.cursor.rows == 0 }

func (st *statement) hasRows() bool {
	return st.isQuery() && st.cursor.verb == "" || st.cursor.verb == "FETCH"
}

// sql gives what to run, with each parameter in a form. As text only the placeholder is ever written.
func (s *session) sql(st *statement, form func(index int, isList bool) string) string {
	if st.setting != "" {
		return "SELECT " + sqltext.Quote(s.settings.values[st.setting]) + " AS " + sqltext.QuoteName(st.setting)
	}
	if form == nil {
		return st.text
	}
	var out strings.Builder
	tokens, copied := sqltext.Significant(st.text), 0
	for i, token := range tokens {
		if number := numberOf(token); number > 0 {
			isList := tokens.At(i-2).Is("ANY", "ALL", "SOME") && tokens.At(i-1).Is("(") && tokens.At(i+1).Is(")")
			start := token.Offset
			written := form(number-1, isList)
			if written == asItem {
				start, written = tokens[i-2].Offset, "(%s"
			}
			out.WriteString(st.text[copied:start] + strings.ReplaceAll(written, "%s", token.Text))
			copied = token.Offset + len(token.Text)
		}
	}
	return out.String() + st.text[copied:]
}

// asItem is the form that turns ANY($1) into ($1), as DuckDB can infer an item's type but not a list's.
const asItem = "item"

// numberOf gives n for $n, and else 0.
func numberOf(token sqltext.Token) int {
	if token.Kind != sqltext.Parameter || token.Text[0] != '$' {
		return 0
	}
	number, _ := strconv.ParseUint(token.Text[1:], 10, 16) // One that is too large gives the largest.
	return int(number)
}

func (s *session) parse(message *pgproto3.Parse) (err error) {
	if message.Name != "" && s.statements[message.Name] != nil {
		return Errorf(duplicate, "prepared statement %q already exists", message.Name)
	}
	s.closeStatement(message.Name)
	st := &statement{}
	if parts := sqltext.DuckDB.Split(message.Query); len(parts) > 1 {
		return Errorf(syntaxError, "cannot insert multiple commands into a prepared statement")
	} else if len(parts) == 1 {
		if st, err = s.newStatement(parts[0].Text); err != nil {
			return err
		}
	}
	count := len(message.ParameterOIDs)
	for _, token := range sqltext.Significant(st.text) {
		count = max(count, numberOf(token))
	}
	st.parameters = make([]uint32, count)
	for i, oid := range message.ParameterOIDs {
		if oid != pgtype.UnknownOID {
			st.parameters[i] = oid
		}
	}
	if st.isQuery() && slices.Contains(st.parameters, 0) {
		if err := s.inferParameters(st); err != nil {
			return err
		}
	}
	if err := s.keep(st.size(message.Name)); err != nil {
		return err
	}
	s.statements[message.Name] = st
	s.send(&pgproto3.ParseComplete{})
	return nil
}

func (st *statement) size(name string) int { return len(name) + len(st.text) + 4*len(st.parameters) }

func (s *session) closeStatement(name string) {
	if st := s.statements[name]; st != nil {
		s.kept -= st.size(name)
		delete(s.statements, name)
	}
}

func (s *session) signature(text string) (duckdb.Signature, error) {
	tx, err := s.work()
	if err != nil {
		return duckdb.Signature{}, err
	}
	conn, err := s.admit(tx, text)
	if err != nil {
		return duckdb.Signature{}, err
	}
	found, err := conn.Signature(tx.ctx, text)
	return found, tx.explain(readgate.Hide(err))
}

// inferParameters asks DuckDB for the types that the client left out.
func (s *session) inferParameters(st *statement) error {
	lists := map[int]bool{}
	found, err := s.signature(s.sql(st, func(i int, isList bool) string {
		if isList && st.parameters[i] == 0 {
			lists[i] = true
			return asItem
		}
		return pgvalue.FormOf(st.parameters[i])
	}))
	for i, oid := range st.parameters {
		if kind, isKnown := found.Parameters[strconv.Itoa(i+1)]; isKnown && oid == 0 {
			st.parameters[i] = pgvalue.TypeOf(kind).OID
		}
		if lists[i] {
			st.parameters[i] = cmp.Or(pgvalue.ArrayOf(st.parameters[i]), pgtype.TextArrayOID)
		}
	}
	return err
}

func (s *session) describeStatement(st *statement) error {
	if st.cursor.verb == "FETCH" {
		cursor, err := s.cursor(st.cursor.name)
		if err != nil {
			return err
		}
		st.described = cursor.encoder.Columns
	} else if st.hasRows() {
		found, err := s.signature(s.sql(st, func(i int, _ bool) string { return pgvalue.FormOf(st.parameters[i]) }))
		if err == nil && found.Columns == nil { // They depend on values, so try with some.
			found, err = s.signature(s.sql(st, func(i int, _ bool) string {
				return strings.ReplaceAll(pgvalue.FormOf(st.parameters[i]), "%s", sampleOf(st.parameters[i]))
			}))
		}
		if err != nil {
			return err
		}
		st.described = found.Columns
	}
	s.send(&pgproto3.ParameterDescription{ParameterOIDs: st.parameters})
	if !st.hasRows() {
		s.send(&pgproto3.NoData{})
		return nil
	}
	s.send(rowDescription(st.described, make([]bool, len(st.described))))
	return nil
}

// sampleOf is a value with which to bind a query. NULL would make some results' types unknown.
func sampleOf(oid uint32) string {
	switch oid {
	case 0, pgtype.TextOID, pgtype.VarcharOID, pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID, pgtype.NumericOID, pgtype.Float8OID:
		return "'1'"
	}
	return "NULL"
}

func rowDescription(columns []duckdb.Column, binary []bool) *pgproto3.RowDescription {
	fields := make([]pgproto3.FieldDescription, len(columns))
	for i, column := range columns {
		kind, name := pgvalue.TypeOf(column.Type), column.Name
		if function, _, isCall := strings.Cut(name, "("); isCall && pgcatalog.Provides(strings.Trim(function, `"`), true) {
			name = strings.Trim(function, `"`)
		}
		fields[i] = pgproto3.FieldDescription{Name: []byte(name), DataTypeOID: kind.OID, DataTypeSize: kind.Size, TypeModifier: kind.Modifier}
		if binary[i] {
			fields[i].Format = pgtype.BinaryFormatCode
		}
	}
	return &pgproto3.RowDescription{Fields: fields}
}

// binaryAmong reads format codes, of which there may be none, one for all, or one for each.
func binaryAmong(codes []int16, count int) ([]bool, error) {
	if len(codes) > 1 && len(codes) != count {
		return nil, Errorf(protocolViolation, "there are %d formats for %d values", len(codes), count)
	}
	binary := make([]bool, count)
	for i := 0; i < count && len(codes) > 0; i++ {
		binary[i] = codes[i%len(codes)] == pgtype.BinaryFormatCode
	}
	return binary, nil
}

func (s *session) bind(message *pgproto3.Bind) error {
	st := s.statements[message.PreparedStatement]
	if st == nil {
		return Errorf(noStatement, "prepared statement %q does not exist", message.PreparedStatement)
	}
	if len(message.Parameters) != len(st.parameters) {
		return Errorf(protocolViolation, "%d parameters were given, but the statement has %d", len(message.Parameters), len(st.parameters))
	}
	binary, err := binaryAmong(message.ParameterFormatCodes, len(st.parameters))
	if err != nil {
		return err
	}
	p := &portal{statement: st, formats: slices.Clone(message.ResultFormatCodes), size: len(message.DestinationPortal)}
	forms := make([]string, len(binary))
	for i, data := range message.Parameters {
		parameter, err := pgvalue.ReadParameter(s.types, st.parameters[i], binary[i], slices.Clip(data))
		if err != nil {
			return Errorf(badData, "parameter $%d: %v", i+1, err)
		}
		p.args, forms[i], p.size = append(p.args, parameter.Value), parameter.Form, p.size+len(data)+16
	}
	p.text = s.sql(st, func(i int, _ bool) string { return forms[i] })
	p.size += len(p.text)
	s.closePortal(message.DestinationPortal)
	if err := s.keep(p.size); err != nil {
		return err
	}
	s.portals[message.DestinationPortal] = p
	s.send(&pgproto3.BindComplete{})
	return nil
}

// extended answers a message of the extended protocol.
func (s *session) extended(message pgproto3.FrontendMessage) error {
	switch message := message.(type) {
	case *pgproto3.Parse:
		return s.parse(message)
	case *pgproto3.Bind:
		return s.bind(message)
	case *pgproto3.Describe:
		if st := s.statements[message.Name]; st != nil && message.ObjectType == 'S' {
			return s.describeStatement(st)
		} else if p := s.portals[message.Name]; p != nil && message.ObjectType == 'P' {
			return s.describePortal(p, true)
		}
		return Errorf(noStatement, "statement or portal %q does not exist", message.Name)
	case *pgproto3.Execute:
		if p := s.portals[message.Portal]; p != nil {
			return s.execute(p, cmp.Or(int(message.MaxRows), allRows))
		}
		return Errorf(noPortal, "portal %q does not exist", message.Portal)
	case *pgproto3.Close:
		if message.ObjectType == 'S' {
			s.closeStatement(message.Name)
		} else {
			s.closePortal(message.Name)
		}
		s.send(&pgproto3.CloseComplete{})
		return nil
	}
	s.end(Errorf(protocolViolation, "the SQL port does not take the message %s", strings.TrimPrefix(fmt.Sprintf("%T", message), "*pgproto3.")))
	return nil
}
