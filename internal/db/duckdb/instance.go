package duckdb

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"

	api "github.com/duckdb/duckdb-go-bindings"

	"github.com/pintail-data/pintail/internal/db/duckdb/edition"
	"github.com/pintail-data/pintail/internal/db/duckdb/remotefs"
	"github.com/pintail-data/pintail/storage"
)

// An instance is one running DuckDB.
type instance struct {
	db api.Database
	// control is our own connection, for settings.
	control *link
	remote  *remotefs.FileSystem
	// sessionSettings are statements for each new connection.
	sessionSettings []string
	guard           *guard
	budget          *budget
	hints           catalogHints
}

// open starts an instance, and sets it up as a config says.
func (d *Driver) open(ctx context.Context, c *config) (*instance, error) {
	options := edition.Options()
	maps.Copy(options, c.options)
	if c.isFile && !c.readOnly {
		if err := os.MkdirAll(filepath.Dir(c.path), 0o777); err != nil {
			return nil, err
		}
	} else if !c.sets("temp_directory") {
		if err := os.MkdirAll(d.options.Home, 0o700); err != nil {
			return nil, err
		}
		options["temp_directory"] = filepath.Join(d.options.Home, "spill-"+rand.Text())
	}
	unlock := func() {}
	if c.isFile {
		unlock = lockWhileNew(c.path)
	}
	opened, err := start(c.path, options)
	unlock()
	if err != nil {
		return nil, c.hide(err)
	}
	if c.isFile {
		err = opened.checkIsStored(ctx, c.name)
	}
	if err == nil && c.isFile {
		opened.guard, err = newGuard(c.path, c.readOnly)
	}
	if err == nil {
		opened.remote, err = remotefs.Register(opened.control.handle, cmp.Or(c.options["temp_directory"], d.options.Home))
	}
	if err == nil {
		// An extension may be installed from a web address.
		opened.serve(opened.control, d.options.Files)
		err = opened.configure(ctx, c)
	}
	if err != nil {
		opened.close()
		return nil, c.hide(err)
	}
	if !c.sets("memory_limit", "max_memory") {
		opened.budget = &d.budget
		d.budget.join(opened)
	}
	return opened, nil
}

// checkIsStored refuses a file of data, for which DuckDB opens a database in memory with a view of it.
func (i *instance) checkIsStored(ctx context.Context, name string) error {
	if filepath.Ext(name) == ".duckdb" { // DuckDB goes by the ending, so the usual one needs no query.
		return nil
	}
	stored, err := i.control.value(ctx, "SELECT path IS NOT NULL AND path <> ':memory:' FROM duckdb_databases() WHERE database_name = current_database()")
	if err == nil && stored != true {
		err = fmt.Errorf("%s is a file of data, not a database, so nothing written to it would be kept; "+
			"name a file such as lake.duckdb, and read %[1]s with load", name)
	}
	return err
}

func start(path string, options map[string]string) (*instance, error) {
	var config api.Config
	if api.CreateConfig(&config) == api.StateError {
		return nil, errors.New("DuckDB could not start")
	}
	defer api.DestroyConfig(&config)
	for name, value := range options {
		if api.SetConfig(config, name, value) == api.StateError {
			return nil, fmt.Errorf("DuckDB does not accept %q for %s", value, name)
		}
	}
	started := &instance{}
	var message string
	if api.OpenExt(path, &started.db, config, &message) == api.StateError {
		return nil, newStatementError(message)
	}
	var err error
	if started.control, err = newLink(started.db); err != nil {
		api.Close(&started.db)
		return nil, err
	}
	return started, nil
}

func (i *instance) connect(ctx context.Context, files *storage.Client) (*link, error) {
	made, err := newLink(i.db)
	if err != nil {
		return nil, err
	}
	i.serve(made, files)
	for _, statement := range i.sessionSettings {
		if err := made.exec(ctx, statement); err != nil {
			made.close()
			return nil, err
		}
	}
	return made, nil
}

// serve has a client serve the remote paths in a link's statements.
func (i *instance) serve(l *link, files *storage.Client) {
	if files != nil {
		l.remote = i.remote.Connect(l.handle, files)
	}
}

func (i *instance) close() {
	if i.budget != nil {
		i.budget.leave(i)
	}
	i.control.close()
	api.Close(&i.db)
	if i.guard != nil {
		_ = i.guard.close() // Nothing was written through it.
	}
}
