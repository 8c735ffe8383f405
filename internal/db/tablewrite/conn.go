package tablewrite

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
)

// A conn adds to a connection the queries that a write asks of its tables.
type conn struct{ *db.Conn }

// example returns a query's first row for a message, or nothing if it has none.
// It shows no part of a value, since part of a secret would not be masked.
func (c conn) example(ctx context.Context, query string) (string, error) {
	const longestValue = 200
	rows, err := c.Query(ctx, query+" LIMIT 1")
	if err != nil || len(rows.Values) == 0 {
		return "", err
	}
	fields := make([]string, len(rows.Columns))
	for i, value := range rows.Values[0] {
		text := "NULL"
		if value != nil {
			text = sqlbuild.PlainText(value)
		}
		if len(text) > longestValue {
			text = "…"
		}
		fields[i] = rows.Columns[i].Name + " = " + text
	}
	return "(" + strings.Join(fields, ", ") + ")", nil
}

func (c conn) hasRows(ctx context.Context, from string) (bool, error) {
	rows, err := c.Query(ctx, "SELECT 1 FROM "+from+" LIMIT 1")
	return len(rows.Values) > 0, err
}

// explainDenial adds to a refused write all that its login lacks, so that one visit to an administrator is enough.
func (c conn) explainDenial(ctx context.Context, err error, table sqltext.Name, mode database.Mode) error {
	login, ok := c.Conn.Conn.(database.Login)
	if !ok || !errors.Is(err, database.ErrDenied) {
		return err
	}
	grants, _ := login.MissingGrants(ctx, table, mode) // The refusal is the error that matters.
	if len(grants) == 0 {
		return err
	}
	return fmt.Errorf("%w\nHint: Have an administrator run: %s;", err, strings.Join(grants, "; "))
}

func (c conn) execEach(ctx context.Context, statements ...string) error {
	for _, statement := range statements {
		if err := c.Exec(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}
