package db

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database/sqltext"
	sharing "github.com/pintail-data/pintail/internal/connectors/shared"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
	"github.com/pintail-data/pintail/internal/lib/fsync"
	"github.com/pintail-data/pintail/storage"
)

// SpillTo has the tables of in-memory databases spilled below root, in a folder with
// the name of each session's scratch folder. Call it before the manager is used.
func (m *Manager) SpillTo(root dag.Path, files *storage.Client) {
	m.spillDir = sharing.Path{Path: root, Files: files}
}

// IsSpilled reports whether a file has the name of a spilled table.
func IsSpilled(file dag.Path) bool {
	return strings.HasPrefix(file.Name(), temporaryPrefix) && file.Suffix() == ".parquet"
}

// locateFile finds a spilled table from this machine, where the shared path may
// have another name than it had for the table's maker.
func (m *Manager) locateFile(file string) sharing.Path {
	path := dag.Path{URL: file}
	if m.spillDir.URL == "" || !IsSpilled(path) {
		return sharing.Path{Path: path, Files: m.spillDir.Files}
	}
	return m.spillDir.Join(path.Parent().Name(), path.Name())
}

func (m *Manager) fileExists(ctx context.Context, file string) (bool, error) {
	at := m.locateFile(file)
	if !at.IsLocal() {
		return at.Files.Exists(ctx, at.Path)
	}
	_, err := os.Stat(at.URL)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// importSpilled makes a spilled table readable. One in a bucket is copied here first,
// since this session's own credentials may be for another.
func (s *Session) importSpilled(ctx context.Context, table dag.Table) (sqltext.Name, error) {
	at := s.manager.locateFile(table.File)
	if at.IsLocal() || s.previewOnly {
		return s.importFile(ctx, table.Name, at.URL)
	}
	if err := s.makeTransferDir(); err != nil {
		return nil, err
	}
	local := filepath.Join(s.transferDir, shortHash(at.URL)+".parquet")
	err := sharing.Retry(ctx, func() error {
		_, err := at.Files.Copy(ctx, at.Path, dag.Path{URL: local}, nil)
		return err
	})
	if err != nil {
		return nil, err
	}
	return s.importFile(ctx, table.Name, local)
}

// Spill saves a table of an in-memory database as a file, which is whole and
// durable, or not there.
func (s *Session) Spill(ctx context.Context, name sqltext.Name, by Writer) (string, error) {
	if s.request.Scratch == "" {
		return "", errors.New("a table of an in-memory database needs a scratch folder to be kept in")
	}
	if err := s.makeTransferDir(); err != nil {
		return "", err
	}
	draft := filepath.Join(s.transferDir, "result.parquet")
	if err := s.export(ctx, sqlbuild.Statement{Text: selectAll(name)}, draft); err != nil {
		return "", err
	}
	beside := filepath.Join(s.request.Scratch, by.TemporaryName()+"_"+shortHash(name.String())+".parquet")
	file := s.manager.locateFile(beside)
	if file.URL != beside {
		return file.URL, send(ctx, draft, file)
	}
	if err := fsync.Path(draft); err != nil {
		return "", err
	}
	if err := os.Rename(draft, beside); err != nil {
		return "", err
	}
	// The scratch folder may itself be new.
	return beside, errors.Join(fsync.Path(s.request.Scratch), fsync.Path(filepath.Dir(s.request.Scratch)))
}

func send(ctx context.Context, draft string, to sharing.Path) error {
	write := func() error {
		content, err := os.Open(draft)
		if err != nil {
			return err
		}
		return errors.Join(to.Files.Write(ctx, to.Path, content), content.Close())
	}
	if !to.IsLocal() {
		return sharing.Retry(ctx, write)
	}
	if err := os.MkdirAll(to.Parent().URL, 0o700); err != nil {
		return err
	}
	return write()
}
