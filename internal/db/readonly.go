package db

import (
	"context"

	"github.com/pintail-data/pintail/database/sqltext"
)

// IsReadOnly reports whether the session can make no table: its file was opened
// so, its server is a standby, or its login has no right to.
func (s *Session) IsReadOnly(ctx context.Context) (readOnly bool, err error) {
	if s.Syntax() != sqltext.PostgreSQL {
		file, isFile := s.file()
		return isFile && file.ReadOnly, nil
	}
	err = s.Use(ctx, func(conn *Conn) error {
		rows, err := conn.Fetch(ctx, "SELECT current_setting('transaction_read_only') = 'on' OR has_schema_privilege(current_schema(), 'CREATE') IS NOT TRUE")
		readOnly = err == nil && rows[0][0] == true
		return err
	})
	return readOnly, err
}

// OpenMemory starts a session on a DuckDB database of its own, whose tables are
// kept in the same scratch folder. The caller must close it.
func (s *Session) OpenMemory() (*Session, error) { return s.manager.openMemory(s.request) }
