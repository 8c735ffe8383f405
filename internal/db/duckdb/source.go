package duckdb

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
	"github.com/pintail-data/pintail/storage"
)

// A source is a database as one session wants it.
type source struct {
	driver *Driver
	config *config
	// met has the files that this session's statements found locked.
	met []string
	// client is nil until Files has made it.
	client *storage.Client
}

func (s *source) Location() string { return s.config.location }

func (s *source) Isolates(statements []sqltext.Tokens) bool {
	return len(s.met) > 0 || slices.ContainsFunc(statements, func(tokens sqltext.Tokens) bool {
		return len(filesOpenedBy(tokens)) > 0 || s.config.location != database.InMemory && changesInstance(tokens)
	})
}

func (s *source) Files(ctx context.Context, notify func(string)) (client *storage.Client, err error) {
	if s.client == nil {
		s.client, err = s.config.files(ctx, s.driver.options, notify)
	}
	return s.client, err
}

func (s *source) Connect(ctx context.Context, access database.Access) (database.Conn, error) {
	if s.config.isFile && access.Inspect && s.config.base == "" {
		// Only the size tells of an unfinished file here, since opening it could drop a task's lock.
		if info, err := os.Stat(s.config.path); errors.Is(err, fs.ErrNotExist) || err == nil && info.Size() == 0 {
			return nil, errors.Join(database.ErrNoDatabase, err)
		}
	}
	client, err := s.Files(ctx, access.Notify)
	if err != nil {
		return nil, err
	}
	files := s.databaseFiles(access.Isolated)
	reader := newReader(access)
	paths := slices.Sorted(maps.Keys(files))
	if len(paths) == 0 && access.Isolated == nil && isMotherDuck(s.config.path) {
		paths = []string{s.config.motherDuckKey()}
	}
	wanted := &request{
		reader:    reader,
		task:      db.TaskOf(ctx),
		paths:     paths,
		signature: s.config.signature(),
		private:   access.Isolated != nil || s.config.location == database.InMemory,
		inspect:   access.Inspect,
		readOnly:  !slices.Contains(slices.Collect(maps.Values(files)), true),
		notify:    withoutRepeats(access.Notify),
		open: func(waiting func(string)) (*instance, error) {
			return whenUnlocked(ctx, files, reader == nil, waiting, func() (*instance, error) { return s.open(ctx, access.Isolated) })
		},
	}
	lease, err := s.driver.pool.acquire(ctx, wanted)
	if err != nil {
		return nil, err
	}
	link, err := lease.instance.connect(ctx, client)
	if err != nil {
		s.driver.pool.release(lease, wanted, true)
		return nil, err
	}
	made := &conn{link: link, source: s, lease: lease, request: wanted, notify: withoutRepeats(access.Notify)}
	if lease.signature != s.config.signature() { // It has joined tasks that have settings of their own.
		zone, _ := s.config.settings.Get("timezone")
		if err := link.exec(ctx, sqlbuild.Format("SET SESSION TimeZone = {}", cmp.Or(zone, any("UTC"))).String()); err != nil {
			return nil, errors.Join(err, made.Close())
		}
	}
	return made, nil
}

func (s *source) open(ctx context.Context, statements []sqltext.Tokens) (*instance, error) {
	for _, path := range s.mayMake(statements) {
		if err := removeAbandoned(ctx, path); err != nil {
			return nil, err
		}
	}
	opened, err := s.start(ctx)
	if err == nil && s.config.base != "" {
		if err := opened.attachBase(ctx, s.config.base, s.config.readOnly); err != nil {
			opened.close()
			return nil, err
		}
	}
	return opened, err
}

// databaseFiles returns the files that a connection opens, and whether it writes each.
func (s *source) databaseFiles(statements []sqltext.Tokens) map[string]bool {
	files := map[string]bool{}
	for _, path := range s.met {
		files[path] = true
	}
	for _, tokens := range statements {
		for _, file := range filesOpenedBy(tokens) {
			files[file.Path] = files[file.Path] || !file.ReadOnly
		}
	}
	if s.config.base != "" {
		files[s.config.base] = false
	}
	if s.config.isFile {
		files[s.config.path] = !s.config.readOnly
	}
	return files
}

func withoutRepeats(notify func(string)) func(string) {
	var said sync.Map
	return func(message string) {
		if _, repeated := said.LoadOrStore(message, true); !repeated && notify != nil {
			notify(message)
		}
	}
}

// changesInstance reports whether a statement's effect outlasts its connection
// without being stored in the database.
func changesInstance(tokens sqltext.Tokens) bool {
	first, second := tokens.At(0), tokens.At(1)
	switch {
	case first.Is("SET", "RESET"):
		return !second.Is("VARIABLE", "SESSION", "TIME", "TimeZone", "Calendar", "schema", "search_path")
	case first.Is("PRAGMA", "CALL"):
		verb, _, _ := strings.Cut(strings.ToLower(second.Text), "_")
		return tokens.At(2).Is("=") || slices.Contains([]string{"enable", "disable", "force", "load", "verify"}, verb)
	case first.Is("CREATE", "DROP"):
		const longestOpening = 5 // CREATE OR REPLACE TEMPORARY SECRET
		return tokens[:min(len(tokens), longestOpening)].Has("SECRET")
	}
	return first.Is("ATTACH", "DETACH", "LOAD")
}
