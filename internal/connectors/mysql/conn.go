package mysql

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"

	gomysql "github.com/go-sql-driver/mysql"

	"github.com/pintail-data/pintail/connection"
)

// setUp makes the server quote as standard SQL does, give times in UTC, and wait for a reader that pauses.
const setUp = `SET NAMES utf8mb4, sql_mode = 'ANSI_QUOTES,NO_BACKSLASH_ESCAPES', time_zone = '+00:00',
	net_write_timeout = 86400, wait_timeout = 86400, sql_select_limit = 18446744073709551615`

// A Conn is one connection, for one goroutine at a time. It goes straight to
// the driver, as database/sql would copy every value once more.
type Conn struct {
	raw driver.Conn
	// NullZeroDates has dates such as 0000-00-00 read as NULL. Otherwise they are errors.
	NullZeroDates bool
}

// Connect opens a connection.
func Connect(ctx context.Context, conn connection.Connection) (*Conn, error) {
	config, settings, err := configure(conn)
	if err != nil {
		return nil, err
	}
	connector, err := gomysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	// The driver's own limit ends once the socket is open.
	ctx, cancel := context.WithTimeout(ctx, config.Timeout)
	defer cancel()
	c := &Conn{}
	if c.raw, err = connector.Connect(ctx); err != nil {
		return nil, fmt.Errorf("cannot connect to %s: %w", config.Addr, err)
	}
	if command := settings["init_command"]; command != "" {
		err = c.Exec(ctx, command)
	}
	if err = cmp.Or(err, c.Exec(ctx, setUp)); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

// Test logs in, and reads nothing.
func Test(ctx context.Context, conn connection.Connection) error {
	c, err := Connect(ctx, conn)
	if err != nil {
		return err
	}
	return c.Close()
}

// Close ends the connection, and any transaction.
func (c *Conn) Close() error {
	_ = c.raw.Close() // The socket is closed whatever happens.
	return nil
}

// Exec runs a statement.
func (c *Conn) Exec(ctx context.Context, statement string) error {
	return c.each(ctx, statement, func([]driver.Value) error { return nil })
}

// Texts runs a query, and returns its rows as text, in which NULL is empty.
func (c *Conn) Texts(ctx context.Context, query string) (rows [][]string, err error) {
	err = c.each(ctx, query, func(values []driver.Value) error {
		row := make([]string, len(values))
		for i, value := range values {
			if text, isText := value.([]byte); isText {
				row[i] = string(text)
			} else if value != nil {
				row[i] = fmt.Sprint(value)
			}
		}
		rows = append(rows, row)
		return nil
	})
	return rows, err
}

// each streams a query's rows, each of which is valid until the next.
func (c *Conn) each(ctx context.Context, query string, take func([]driver.Value) error) error {
	rows, err := c.raw.(driver.QueryerContext).QueryContext(ctx, query, nil)
	if err != nil {
		return err
	}
	for row := make([]driver.Value, len(rows.Columns())); err == nil; {
		if err = rows.Next(row); errors.Is(err, io.EOF) {
			return rows.Close()
		} else if err == nil {
			err = take(row)
		}
	}
	return errors.Join(err, c.Close()) // Closing the rows would read them to their end.
}
