package db

import (
	"context"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
)

// A marker records a write that must not happen twice. It commits with its
// write, so after a crash it tells whether that did.

// markerTables returns the tables of markers that the connection may use, or else the name for a new one.
func (c *Conn) markerTables(ctx context.Context) (usable []sqltext.Name, toMake sqltext.Name, err error) {
	if login, ok := c.Conn.(database.Login); ok {
		return login.MarkerTables(ctx)
	}
	markers := c.markers
	if markers == nil {
		markers = c.Markers()
	}
	if found, err := c.HasTable(ctx, markers); !found {
		return nil, markers, err
	}
	return []sqltext.Name{markers}, nil, nil
}

// MarkingBeside returns the connection with its markers in the schema of an attached
// database's table, since a transaction can write to only one database. Nothing removes them.
func (c *Conn) MarkingBeside(table sqltext.Name) *Conn {
	beside := *c
	beside.markers = append(slices.Clone(table[:len(table)-1]), "_pintail_writes")
	return &beside
}

// MakeMarkers makes the table of markers if it is missing. It runs outside any transaction.
func (c *Conn) MakeMarkers(ctx context.Context) error {
	return c.session.manager.locks.hold(ctx, []lockKey{{c.session.source.Location(), "markers"}}, exclusive, func() error {
		_, toMake, err := c.markerTables(ctx)
		if toMake == nil || err != nil {
			return err
		}
		if err := c.MakeSchema(ctx, toMake); err != nil {
			return err
		}
		return c.Transact(ctx, toMake, func() (err error) {
			// Another process, perhaps with another login, may have just made it.
			if _, toMake, err = c.markerTables(ctx); toMake == nil || err != nil {
				return err
			}
			return c.Exec(ctx, "CREATE TABLE IF NOT EXISTS "+toMake.String()+" (run_key TEXT, task_id TEXT, map_index BIGINT, table_name TEXT)")
		})
	})
}

// marker gives the placeholders and the values of a write's marker.
func (c *Conn) marker(by Writer, table sqltext.Name) (row string, args []any) {
	args = []any{by.RunKey, by.markedAs(), int64(by.MapIndex), table.String()}
	marks := make([]string, len(args))
	for i, arg := range args {
		marks[i] = c.Placeholder(i+1, arg)
	}
	return "(" + strings.Join(marks, ", ") + ")", args
}

// findMarker reports whether a write has been recorded, and if not, where to record it.
func (c *Conn) findMarker(ctx context.Context, by Writer, table sqltext.Name) (found bool, place sqltext.Name, err error) {
	row, args := c.marker(by, table)
	usable, toMake, err := c.markerTables(ctx)
	if err != nil {
		return false, nil, err
	}
	for _, markers := range usable {
		if earlier, err := c.Count(ctx, markers.String()+" WHERE (run_key, task_id, map_index, table_name) = "+row, args...); err != nil || earlier > 0 {
			return earlier > 0, nil, err
		}
	}
	// With none usable, the database says which is missing.
	return false, append(slices.Clip(usable), toMake)[0], nil
}

// IsMarked reports whether a write has been recorded.
func (c *Conn) IsMarked(ctx context.Context, by Writer, table sqltext.Name) (bool, error) {
	found, _, err := c.findMarker(ctx, by, table)
	return found, err
}

// Mark records a write, and reports whether this is the first time.
func (c *Conn) Mark(ctx context.Context, by Writer, table sqltext.Name) (bool, error) {
	found, markers, err := c.findMarker(ctx, by, table)
	if found || err != nil {
		return false, err
	}
	row, args := c.marker(by, table)
	return true, c.Exec(ctx, "INSERT INTO "+markers.String()+" VALUES "+row, args...)
}

func (c *Conn) dropMarkers(ctx context.Context, runKey string) error {
	usable, _, err := c.markerTables(ctx)
	for _, markers := range usable {
		if err == nil {
			err = c.Exec(ctx, "DELETE FROM "+markers.String()+" WHERE run_key = "+c.Placeholder(1, runKey), runKey)
		}
	}
	return err
}

// MakeShared makes a table of Pintail's own records, if it is missing. It runs outside any transaction.
func (c *Conn) MakeShared(ctx context.Context, table sqltext.Name, columns string) error {
	return c.session.manager.locks.hold(ctx, []lockKey{{c.session.source.Location(), "markers"}}, exclusive, func() error {
		if found, err := c.HasTable(ctx, table); found || err != nil {
			return err
		}
		if err := c.MakeSchema(ctx, table); err != nil {
			return err
		}
		return c.Transact(ctx, table, func() error {
			return c.Exec(ctx, "CREATE TABLE IF NOT EXISTS "+table.String()+" ("+columns+")")
		})
	})
}
