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

// markerTables returns the tables of markers that the session may use, or else the name for a new one.
func (s *Session) markerTables(ctx context.Context) (usable []sqltext.Name, toMake sqltext.Name, err error) {
	if login, ok := s.conn.(database.Login); ok {
		return login.MarkerTables(ctx)
	}
	markers := s.dialect.Markers()
	if found, err := s.conn.HasTable(ctx, markers); !found {
		return nil, markers, err
	}
	return []sqltext.Name{markers}, nil, nil
}

func (s *Session) makeMarkers(ctx context.Context) error {
	return s.manager.locks.hold(ctx, []lockKey{{s.source.Location(), "markers"}}, exclusive, func() error {
		_, toMake, err := s.markerTables(ctx)
		if toMake == nil || err != nil {
			return err
		}
		if err := s.conn.MakeSchema(ctx, toMake); err != nil {
			return err
		}
		return s.transact(ctx, toMake, func() (err error) {
			// Another process, perhaps with another login, may have just made it.
			if _, toMake, err = s.markerTables(ctx); toMake == nil || err != nil {
				return err
			}
			return s.exec(ctx, "CREATE TABLE IF NOT EXISTS "+toMake.String()+" (run_key TEXT, task_id TEXT, map_index BIGINT, table_name TEXT)")
		})
	})
}

// mark records a write, and reports whether this is the first time.
func (s *Session) mark(ctx context.Context, by Writer, table sqltext.Name) (bool, error) {
	args := []any{by.RunKey, by.markedAs(), int64(by.MapIndex), table.String()}
	marks := make([]string, len(args))
	for i, arg := range args {
		marks[i] = s.dialect.Placeholder(i+1, arg)
	}
	row := "(" + strings.Join(marks, ", ") + ")"
	usable, toMake, err := s.markerTables(ctx)
	if err != nil {
		return false, err
	}
	for _, markers := range usable {
		if earlier, err := s.count(ctx, markers.String()+" WHERE (run_key, task_id, map_index, table_name) = "+row, args...); err != nil || earlier > 0 {
			return false, err
		}
	}
	// With none usable, the database says which is missing.
	return true, s.exec(ctx, "INSERT INTO "+append(slices.Clip(usable), toMake)[0].String()+" VALUES "+row, args...)
}

func (s *Session) dropMarkers(ctx context.Context, runKey string) error {
	usable, _, err := s.markerTables(ctx)
	for _, markers := range usable {
		if err == nil {
			err = s.exec(ctx, "DELETE FROM "+markers.String()+" WHERE run_key = "+s.dialect.Placeholder(1, runKey), runKey)
		}
	}
	return err
}
