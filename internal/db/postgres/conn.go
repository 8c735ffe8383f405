package postgres

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
)

// maxNameBytes is the length at which PostgreSQL would cut a name.
const maxNameBytes = 63

type conn struct {
	server *pgconn.PgConn
	notify func(message string)
	// types has the built-in types, and the others that have been met.
	types map[uint32]valueType
	// emptied is the table that the last call made or emptied, in a transaction.
	emptied string
	// refreshes fill the materialized views that were made again, once their table has its rows.
	refreshes []string
}

func (c *conn) Run(ctx context.Context, statement string, args []any, sink database.RowSink) error {
	c.emptied = ""
	if strings.Contains(statement, tryCastName) {
		if err := c.script(ctx, defineTryCast); err != nil {
			return err
		}
	}
	if sink == nil {
		_, err := c.exec(ctx, statement, args...)
		return err
	}
	fields, err := c.describe(ctx, statement, args)
	if err != nil {
		return err
	}
	result := newResult(fields, sink)
	if _, err := c.stream(ctx, statement, args, result.add); err != nil {
		return err
	}
	return result.flush()
}

func (c *conn) Begin(ctx context.Context, table sqltext.Name) error {
	c.emptied, c.refreshes = "", nil
	if table == nil {
		return c.script(ctx, "BEGIN")
	}
	if err := c.allowUpdates(ctx, table); err != nil {
		return err
	}
	// Keep-alive probes wait while an answer is unacknowledged. This limit would
	// also end a reader that pauses, so it holds for writes alone.
	if err := c.script(ctx, "BEGIN ISOLATION LEVEL READ COMMITTED", "SET LOCAL tcp_user_timeout = '20s'"); err != nil {
		return err
	}
	return c.lock(ctx, table)
}

// lock takes an advisory lock on a table's whole name until the transaction ends.
func (c *conn) lock(ctx context.Context, table sqltext.Name) error {
	const key = `(hashtext(concat(coalesce(nullif($1, ''), (SELECT nspname FROM pg_namespace n JOIN pg_class c ON n.oid = relnamespace
		WHERE c.oid = to_regclass($3)), current_schema()))), hashtext($2))`
	args := []any{schemaOf(table), table.Last(), table.String()}
	rows, err := c.fetch(ctx, "SELECT pg_try_advisory_xact_lock"+key, args...)
	if err != nil || rows[0][0] == "t" {
		return err
	}
	c.notify(fmt.Sprintf("waiting for another process to finish writing table %s", strings.Join(table, ".")))
	_, err = c.exec(ctx, "SELECT pg_advisory_xact_lock"+key, args...)
	return err
}

func (c *conn) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	_ = c.server.Close(ctx) // The socket is closed whatever happens, and the server then rolls back.
	return nil
}

// A field is a column of a result.
type field struct {
	name string
	valueType
}

func columnsOf(fields []field) []dag.Column {
	columns := make([]dag.Column, len(fields))
	for i, field := range fields {
		columns[i] = dag.Column{Name: field.name, Type: field.kind()}
	}
	database.MakeDistinct(columns)
	return columns
}

// describe returns a statement's fields without running it.
func (c *conn) describe(ctx context.Context, statement string, args []any) ([]field, error) {
	bound, err := bind(statement, args)
	if err != nil {
		return nil, err
	}
	description, err := c.server.Prepare(ctx, "", bound.text, bound.types)
	if err != nil {
		return nil, explain(ctx, err, bound.text)
	}
	fields := make([]field, len(description.Fields))
	for i, described := range description.Fields {
		fields[i].name = described.Name
		if fields[i].valueType, err = c.typeOf(ctx, described.DataTypeOID, described.TypeModifier); err != nil {
			return nil, err
		}
	}
	return fields, nil
}

// stream runs a statement, gives each row to take as text that is valid until
// the next, and counts the rows that the statement affected.
func (c *conn) stream(ctx context.Context, statement string, args []any, take func(row [][]byte) error) (int64, error) {
	bound, err := bind(statement, args)
	if err != nil {
		return 0, err
	}
	running, stop := context.WithCancel(ctx)
	defer stop()
	reader := c.server.ExecParams(running, bound.text, bound.values, bound.types, nil, nil)
	for reader.NextRow() {
		if err := take(reader.Values()); err != nil {
			stop()
			_, _ = reader.Close() // It would only say that it was cancelled.
			return 0, err
		}
	}
	tag, err := reader.Close()
	return tag.RowsAffected(), explain(ctx, err, bound.text)
}

func (c *conn) exec(ctx context.Context, statement string, args ...any) (int64, error) {
	return c.stream(ctx, statement, args, func([][]byte) error { return nil })
}

// fetch returns the rows of one of our own queries, with NULL as empty text.
func (c *conn) fetch(ctx context.Context, query string, args ...any) (rows [][]string, err error) {
	_, err = c.stream(ctx, query, args, func(values [][]byte) error {
		row := make([]string, len(values))
		for i, value := range values {
			row[i] = string(value)
		}
		rows = append(rows, row)
		return nil
	})
	return rows, err
}

// script runs our own statements in one exchange.
func (c *conn) script(ctx context.Context, statements ...string) error {
	text := strings.Join(statements, "; ")
	if err := checkStatement(text, sqltext.PostgreSQL.Significant(text)); err != nil {
		return err
	}
	return explain(ctx, c.server.Exec(ctx, text).Close(), "")
}

// checkStatement refuses what the server would cut short, or wait on for ever.
func checkStatement(text string, tokens sqltext.Tokens) error {
	if strings.Contains(text, "\x00") {
		return errors.New("a name or value has a NUL character, which PostgreSQL cannot hold; remove it")
	}
	for i, token := range tokens {
		switch {
		case token.IsName() && len(token.Unquoted()) > maxNameBytes:
			return fmt.Errorf("the name %q is longer than PostgreSQL's %d bytes; shorten it", token.Unquoted(), maxNameBytes)
		case tokens[0].Is("COPY") && token.Is("STDIN", "STDOUT") && tokens.At(i-1).Is("FROM", "TO"):
			return fmt.Errorf("a task has no %s to COPY with; use load or export", token.Text)
		}
	}
	return nil
}

// A boundStatement is a statement with its arguments as the protocol has them.
type boundStatement struct {
	text   string
	values [][]byte
	types  []uint32
}

// bind numbers the placeholders afresh. One that stands before IS NULL gets a
// parameter of its own, since the server could infer no type for it there.
func bind(statement string, args []any) (boundStatement, error) {
	tokens := sqltext.PostgreSQL.Significant(statement)
	if err := checkStatement(statement, tokens); err != nil || len(args) == 0 {
		return boundStatement{text: statement}, err
	}
	type use struct {
		position int
		isTested bool
	}
	var bound boundStatement
	var text strings.Builder
	numbers, copied := map[use]int{}, 0
	for i, token := range tokens {
		position, err := strconv.Atoi(token.Text[1:])
		if token.Kind != sqltext.Parameter || err != nil || position < 1 || position > len(args) {
			continue
		}
		this := use{position, tokens.At(i+1).Is("IS") && (tokens.At(i+2).Is("NULL") || tokens.At(i+2).Is("NOT") && tokens.At(i+3).Is("NULL"))}
		if numbers[this] == 0 {
			value, oid := encodeArgument(args[position-1])
			if strings.Contains(string(value), "\x00") {
				return bound, fmt.Errorf("parameter %d has a NUL character, which PostgreSQL cannot hold in text; remove it", position)
			}
			if oid == inferred && this.isTested {
				oid = textOID
			}
			bound.values, bound.types = append(bound.values, value), append(bound.types, oid)
			numbers[this] = len(bound.values)
		}
		fmt.Fprintf(&text, "%s$%d", statement[copied:token.Offset], numbers[this])
		copied = token.Offset + len(token.Text)
	}
	bound.text = text.String() + statement[copied:]
	return bound, nil
}

// encodeArgument types a value much as the server would type it as a literal.
func encodeArgument(arg any) (text []byte, oid uint32) {
	switch arg := arg.(type) {
	case nil:
		return nil, inferred
	case bool:
		oid = boolOID
	case int64:
		if oid = int8OID; math.MinInt32 <= arg && arg <= math.MaxInt32 {
			oid = int4OID
		}
	case float64:
		return appendFloat(nil, arg), float8OID
	}
	return fmt.Append([]byte{}, arg), oid
}
