package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"syscall"

	"github.com/mattn/go-sqlite3"
)

const fileName = "pintail.db"

// Exists reports whether home has a store, so that commands which only read
// need not make one.
func Exists(home string) bool {
	_, err := os.Stat(filepath.Join(home, fileName))
	return !errors.Is(err, fs.ErrNotExist)
}

func openSQLite(ctx context.Context, home string) (*sql.DB, error) {
	if err := os.MkdirAll(home, 0o700); err != nil {
		return nil, err
	}
	source := url.URL{
		Scheme:   "file",
		Path:     filepath.Join(home, fileName),
		RawQuery: "_synchronous=FULL&_txlock=immediate&_busy_timeout=60000&_stmt_cache_size=32",
	}
	db, err := sql.Open("sqlite3", source.String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(8)
	db.SetMaxIdleConns(8)
	if err := migrateSQLite(ctx, db, home); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// explain says what an error of the database or the disk means to the user.
// Other errors pass through.
func (s *Store) explain(err error) error {
	failure, fromSQLite := errors.AsType[sqlite3.Error](err)
	file := filepath.Join(s.home, fileName)
	switch {
	case s.isOutage(err) && !errors.Is(err, ErrUnavailable):
		return fmt.Errorf("%w: %w", ErrUnavailable, err)
	case isDiskFull(err):
		return diskFullError{fmt.Errorf("the disk that holds %s is full; free some space and try again, as all that was recorded is kept (%w)", file, err)}
	case failure.Code == sqlite3.ErrReadonly, failure.Code == sqlite3.ErrCantOpen,
		errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EROFS), errors.Is(err, syscall.ENOTDIR):
		return fmt.Errorf("cannot write to %s; make it a writable folder, or set PINTAIL_HOME to one (%w)", s.home, err)
	case failure.Code == sqlite3.ErrCorrupt, failure.Code == sqlite3.ErrNotADB:
		return fmt.Errorf("the store %s is corrupt, and has been left as it is; restore it from a backup, "+
			"or move it away to start with no history and keep your tables (%w)", file, err)
	case fromSQLite:
		return fmt.Errorf("cannot use the store %s: %w", file, err)
	}
	return err
}
