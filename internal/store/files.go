package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
)

// A FileClaim says which disk has a database file. A file that has been written
// in several ways has one for each, with the same Token.
type FileClaim struct {
	Name string
	// Token is also in a marker beside the file.
	Token string
	// Host and Path are the file's when it was claimed, for people to read.
	Host, Path string
}

// FileQueuePrefix and a claim's name make the queue of the file's attempts.
const FileQueuePrefix = "file:"

const fileClaims = "SELECT name, token, host, path FROM database_files"

func scanFileClaim(rows *sql.Rows) (c FileClaim, err error) {
	err = rows.Scan(&c.Name, &c.Token, &c.Host, &c.Path)
	return c, err
}

// FileClaims lists by name the claims on these names, or with none given, all.
func (s *Store) FileClaims(ctx context.Context, names ...string) ([]FileClaim, error) {
	where, marks, args := "", make([]string, len(names)), make([]any, len(names))
	for i, name := range names {
		marks[i], args[i] = fmt.Sprintf("$%d", i+1), name
	}
	if len(names) > 0 {
		where = " WHERE name IN (" + strings.Join(marks, ", ") + ")"
	}
	return list(ctx, s, scanFileClaim, fileClaims+where+" ORDER BY name", args...)
}

// ClaimFile records a file's names for the disk that stake describes. That is
// told the token in force, if any, and no other claim is made while it runs.
// If it gives no token, nothing changes.
func (s *Store) ClaimFile(ctx context.Context, names []string, stake func(token string) (FileClaim, error)) error {
	return s.Update(ctx, func(tx *Tx) error {
		old := ""
		for i := 0; i < len(names) && old == ""; i++ {
			err := tx.sql.QueryRowContext(tx.ctx, "SELECT token FROM database_files WHERE name = $1", names[i]).Scan(&old)
			if err != nil && !errors.Is(err, sql.ErrNoRows) {
				return err
			}
		}
		claim, err := stake(old)
		if err != nil || claim.Token == "" {
			return err
		}
		if old != "" && old != claim.Token {
			_, err = tx.exec("UPDATE database_files SET token = $1, host = $2, path = $3 WHERE token = $4", claim.Token, claim.Host, claim.Path, old)
		}
		for i := 0; i < len(names) && err == nil; i++ {
			_, err = tx.exec(`INSERT INTO database_files (name, token, host, path) VALUES ($1, $2, $3, $4)
				ON CONFLICT (name) DO UPDATE SET token = $2, host = $3, path = $4`, names[i], claim.Token, claim.Host, claim.Path)
		}
		return err
	})
}

// ForgetFile ends the claims that have a token. The attempts that wait for the
// file end with no worker, so their runs route them again.
func (s *Store) ForgetFile(ctx context.Context, token string) error {
	return s.Update(ctx, func(tx *Tx) error {
		_, err := tx.exec(`UPDATE attempts SET ended_at = $1 WHERE worker IS NULL AND ended_at IS NULL
			AND queue IN (SELECT '`+FileQueuePrefix+`' || name FROM database_files WHERE token = $2)`, timestamp(model.Now()), token)
		if err == nil {
			_, err = tx.exec("DELETE FROM database_files WHERE token = $1", token)
		}
		if err == nil && s.IsClustered() {
			err = tx.publish(AttemptsTopic, "")
		}
		return err
	})
}

// ExactRows go through JSON with their values' types, as an RPC reply must.
type ExactRows struct{ dag.Rows }

// MarshalJSON writes the rows as a result is stored.
func (r ExactRows) MarshalJSON() ([]byte, error) { return dag.AppendJSON(nil, tag(&r.Rows)), nil }

// UnmarshalJSON reads what MarshalJSON wrote.
func (r *ExactRows) UnmarshalJSON(data []byte) error {
	value, err := dag.ParseJSON(data)
	if err == nil {
		value, err = untag(value)
	}
	if rows, isRows := value.(*dag.Rows); isRows && err == nil {
		r.Rows = *rows
	}
	return err
}
