package tablewrite

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
)

// FileColumn names the file that each row came from, in a table that keeps a record of its files.
const FileColumn = "_file"

// Files maps the paths of files to their versions.
type Files map[string]string

// fileRecord returns the table that records which files the job's table holds, and that table's name in it.
func (j *job) fileRecord() (record sqltext.Name, name string) {
	const shared = "_pintail_files"
	switch j.Syntax() {
	case sqltext.PostgreSQL: // Beside the table, where any login that writes that will look.
		return append(slices.Clone(j.table[:len(j.table)-1]), shared), j.table.Last()
	case sqltext.DuckDB:
		record = sqltext.Name{"_pintail", "files"}
	default:
		record = sqltext.Name{shared}
	}
	return record, strings.TrimPrefix(strings.ToLower(strings.Join(j.table, ".")), "main.")
}

// LoadedFiles returns the files whose rows a write's table has been given. There
// are none if the table has since been dropped or replaced, or is about to be.
func LoadedFiles(ctx context.Context, session *db.Session, write Write) (Files, error) {
	j, err := newJob(ctx, session, write)
	if err != nil {
		return nil, err
	} else if !j.lasts {
		return nil, errors.New("only: new needs an output_table, and a database that is not in memory")
	}
	loaded := Files{}
	if j.write.Afresh {
		return loaded, nil
	}
	return loaded, session.Use(ctx, func(open *db.Conn) error {
		j.conn = conn{open}
		record, name := j.fileRecord()
		if found, err := j.HasTable(ctx, record); !found {
			return err
		}
		if found, err := j.namesFiles(ctx); !found {
			return err
		}
		rows, err := j.Fetch(ctx, fmt.Sprintf("SELECT path, version FROM %s WHERE table_name = %s", record, sqltext.Quote(name)))
		for _, row := range rows {
			loaded[row[0].(string)] = row[1].(string)
		}
		return err
	})
}

// namesFiles reports whether the table exists, and has the FileColumn.
func (j *job) namesFiles(ctx context.Context) (bool, error) {
	if found, err := j.HasTable(ctx, j.table); !found {
		return false, err
	}
	columns, err := j.Columns(ctx, j.table)
	return sqlbuild.FindColumn(db.PlainColumns(columns), FileColumn) >= 0, err
}

// makeFileRecord runs outside any transaction.
func (j *job) makeFileRecord(ctx context.Context) error {
	record, _ := j.fileRecord()
	return j.MakeShared(ctx, record, "table_name TEXT NOT NULL, path TEXT NOT NULL, version TEXT NOT NULL")
}

// recordFiles puts the write's files on record, and notes whether the
// table has rows of any of them. That is decided here, under the table's lock,
// so two runs that chose the same file still leave its rows there once.
func (j *job) recordFiles(ctx context.Context, isNew bool) error {
	record, name := j.fileRecord()
	known := fmt.Sprintf("%s WHERE table_name = %s", record, sqltext.Quote(name))
	columns := []dag.Column{{Name: "path", Type: "VARCHAR"}, {Name: "version", Type: "VARCHAR"}}
	files := db.Batched(columns, func(yield func([]any, error) bool) {
		for path, version := range j.write.Files {
			if !yield([]any{path, version}, nil) {
				return
			}
		}
	})
	if _, err := j.Fill(ctx, j.stagedFiles(), db.Input{Columns: columns, Rows: files}); err != nil {
		return err
	}
	holds, err := j.recordHolds(ctx, isNew)
	if err != nil {
		return err
	}
	if holds {
		known += " AND path IN (SELECT path FROM " + j.stagedFiles().String() + ")"
	}
	outdated, err := j.hasRows(ctx, known)
	if j.reloadsFiles = outdated && holds; outdated {
		err = j.Exec(ctx, "DELETE FROM "+known)
	}
	if err != nil {
		return err
	}
	return j.Exec(ctx, fmt.Sprintf("INSERT INTO %s SELECT %s, path, version FROM %s", record, sqltext.Quote(name), j.stagedFiles()))
}

func (j *job) stagedFiles() sqltext.Name { return j.Temporary("_pintail_new_files") }

// recordHolds reports whether what is on record is about the table as it now is.
func (j *job) recordHolds(ctx context.Context, isNew bool) (bool, error) {
	if isNew {
		return false, nil
	}
	if found, err := j.namesFiles(ctx); found || err != nil {
		return found, err
	}
	found, err := j.hasRows(ctx, j.table.String())
	if found {
		return false, fmt.Errorf("table %s has rows that do not say which file they came from, so only: new might add them again; run once with --full-refresh, or to keep them, add a text column %s",
			j.result.Name, FileColumn)
	}
	return false, err
}

// dropReloaded deletes the rows of the files that are being loaded again.
func (j *job) dropReloaded(ctx context.Context) error {
	if !j.reloadsFiles {
		return nil
	}
	return j.Exec(ctx, fmt.Sprintf("DELETE FROM %s WHERE %s IN (SELECT path FROM %s)", j.table, FileColumn, j.stagedFiles()))
}
