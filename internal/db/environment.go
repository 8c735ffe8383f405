package db

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
	"github.com/pintail-data/pintail/internal/db/sqlparse"
)

// An Environment is a separate home that reads the main one's data, and never changes it.
type Environment struct {
	Name string
	// Home is the environment's own folder, and Dir the project's.
	Home, Dir string
	// Defines reports whether a connection is the environment's own.
	Defines func(ctx context.Context, connID string) bool
	// Main has the connections as the main environment knows them.
	Main *connection.Resolver
}

// An OverlaySource can show the tables of another database file behind its own.
type OverlaySource interface {
	// Overlay has a query that names a missing table read that of the file.
	Overlay(path string)
}

// An OverlayConn is a connection to an OverlaySource.
type OverlayConn interface {
	// Inherits reports whether a name stands for a table or view of the file behind.
	Inherits(ctx context.Context, table sqltext.Name) (bool, error)
	// CopyUp gives the database its own copy of a table that it inherits, if it does.
	CopyUp(ctx context.Context, table sqltext.Name) error
}

// SetEnvironment keeps sessions within an environment. Call it before the manager is used.
func (m *Manager) SetEnvironment(e *Environment) { m.environment = e }

// Environment is nil in the main one.
func (m *Manager) Environment() *Environment {
	if m == nil {
		return nil
	}
	return m.environment
}

// Refusal is the error for a write to something that the environment does not define.
func (e *Environment) Refusal(what string) error {
	return fmt.Errorf("the environment %s does not define %s, so it may not write there; "+
		"give it one of its own under environments.%[1]s.connections in pintail.yaml", e.Name, what)
}

func (e *Environment) holds(path string) bool {
	home, _ := RealPath(e.Home) // It is absolute, so cannot fail.
	path, err := RealPath(path)
	return err == nil && strings.HasPrefix(path, home+"/")
}

// OwnPath gives the place in the environment's folder that stands for a local path.
func (e *Environment) OwnPath(local string) string {
	if e.holds(local) {
		return local
	}
	dir, _ := RealPath(e.Dir) // It is absolute, so cannot fail.
	path := local
	if !filepath.IsAbs(path) && !strings.HasPrefix(path, "~/") {
		path = dir + "/" + path
	}
	path, _ = RealPath(path) // At worst the file is named for the folder itself.
	inner, within := strings.CutPrefix(path, dir+"/")
	if !within {
		inner = filepath.Join("_outside", path)
	}
	own := filepath.Join(e.Home, "files", inner)
	if strings.HasSuffix(local, "/") {
		own += "/"
	}
	return own
}

// enter opens a session that reads through to the main environment's file, if
// the database is the environment's own, and that can only read if it is not.
func (m *Manager) enter(ctx context.Context, driver database.Driver, conn connection.Connection, request Request) (*Session, error) {
	s, err := m.open(driver, conn, request)
	if err != nil || s.InMemory() {
		return s, err
	}
	e := m.environment
	if plain, err := driver.Resolve(conn, nil); err == nil && plain.Location() == s.source.Location() && request.Connection == nil && e.Defines(ctx, request.ConnID) {
		return s, s.overlayMain(ctx)
	}
	if file, isFile := s.file(); isFile && e.holds(file.Path) {
		return s, nil
	}
	s.request.isForeign = true
	if _, opensFiles := s.source.(database.FileSource); opensFiles {
		keys := &dag.Object{}
		for key, value := range request.HookParams.All() {
			keys.Set(key, value)
		}
		s.source, err = driver.Resolve(conn, keys.Set("read_only", true))
	} else if conn.Type == "postgres" {
		s.source = readOnlyPostgres{s.source}
	}
	return s, err
}

// readOnlyPostgres has the server refuse writes.
type readOnlyPostgres struct{ database.Source }

func (p readOnlyPostgres) Connect(ctx context.Context, access database.Access) (database.Conn, error) {
	conn, err := p.Source.Connect(ctx, access)
	if err == nil {
		if err := conn.Run(ctx, "SET default_transaction_read_only = on", nil, nil); err != nil {
			return nil, errors.Join(err, conn.Close())
		}
	}
	return conn, err
}

// CheckWritable fails if the session's environment may not change its database.
func (s *Session) CheckWritable() error {
	switch {
	case !s.request.isForeign:
		return nil
	case s.request.HookParams.Len() > 0:
		return s.manager.environment.Refusal("the database " + s.source.Location())
	}
	return s.manager.environment.Refusal("the connection " + s.request.ConnID)
}

func (s *Session) overlayMain(ctx context.Context) error {
	overlay, can := s.source.(OverlaySource)
	if !can {
		return nil
	}
	main, err := s.manager.OpenMain(ctx, s.request.ConnID)
	if errors.Is(err, connection.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	// It never connected, so has nothing to close.
	if file, isFile := main.file(); isFile && main.Syntax() == s.Syntax() && file.Path != s.source.Location() {
		if _, err := os.Stat(file.Path); err == nil {
			overlay.Overlay(file.Path)
			s.request.base = file.Path
		}
	}
	return nil
}

// OpenMain starts a session that reads a connection's database in the main environment.
func (m *Manager) OpenMain(ctx context.Context, connID string) (*Session, error) {
	conn, err := m.environment.Main.Get(ctx, connID)
	if err != nil {
		return nil, err
	}
	return m.Open(ctx, Request{ConnID: connID, Connection: &conn})
}

// CopyUp gives an environment its own copy of a table that it has only read so far.
func (s *Session) CopyUp(ctx context.Context, table dag.Table) error {
	name, err := s.StoredName(table)
	if _, overlays := s.source.(OverlaySource); !overlays || err != nil {
		return err
	}
	return s.Transact(ctx, []sqltext.Name{name}, func(c *Conn) error { return c.Conn.(OverlayConn).CopyUp(ctx, name) })
}

// CanRead reports whether a query would find a table or view, if only in the main environment.
func (c *Conn) CanRead(ctx context.Context, table sqltext.Name) (bool, error) {
	found, err := c.HasTable(ctx, table)
	if overlay, overlays := c.Conn.(OverlayConn); overlays && !found && err == nil {
		return overlay.Inherits(ctx, table)
	}
	return found, err
}

// confine readies a statement to run in an environment, and gives its text: it
// writes files in the environment's folder, and changes copies of inherited tables.
func (c *Conn) confine(ctx context.Context, statement sqlbuild.Statement) (text string, err error) {
	e, text := c.session.manager.environment, statement.Text
	for _, opened := range statement.Parsed.Opens {
		if opened.Attached && !opened.ReadOnly && opened.Path != "" && !strings.HasPrefix(opened.Path, database.InMemory) && (strings.ContainsAny(opened.Path, ":=") || !e.holds(opened.Path)) {
			return "", fmt.Errorf("the environment %s may attach another database only with READ_ONLY", e.Name)
		}
	}
	for _, write := range statement.Parsed.Writes {
		switch {
		case write.IsFile():
			text, err = c.redirect(text, write.Name)
		case write.Temporary:
		case c.session.CheckWritable() != nil:
			err = c.session.CheckWritable()
		default:
			text, err = c.confineWrite(ctx, text, statement.Parsed, write)
		}
		if err != nil {
			return "", err
		}
	}
	return text, nil
}

func (c *Conn) confineWrite(ctx context.Context, text string, parsed sqlparse.Statement, write sqlparse.Write) (string, error) {
	overlay, overlays := c.Conn.(OverlayConn)
	switch {
	case !overlays, write.Kind == sqlparse.Create && !parsed.Tokens[:min(len(parsed.Tokens), 5)].Has("EXISTS"):
		return text, nil
	case write.Kind != sqlparse.Drop:
		return text, overlay.CopyUp(ctx, write.Table)
	}
	return c.confineDrop(ctx, text, parsed)
}

// confineDrop keeps a statement from dropping anything but the environment's own table of that very name.
func (c *Conn) confineDrop(ctx context.Context, text string, parsed sqlparse.Statement) (string, error) {
	if c.session.request.base == "" || len(parsed.Writes) != 1 || !parsed.Tokens.At(1).Is("TABLE", "VIEW") {
		return text, nil
	}
	const nothing = "SELECT NULL LIMIT 0"
	table := parsed.Writes[0].Table
	if inherited, err := c.Conn.(OverlayConn).Inherits(ctx, table); inherited || err != nil {
		return nothing, err
	} else if len(table) > 1 || !parsed.Tokens.Has("EXISTS") {
		return text, nil
	}
	// The search path would find a table of that name in another schema.
	for _, name := range []sqltext.Name{table, c.Temporary(table[0])} {
		if found, err := c.HasTable(ctx, name); found || err != nil {
			return text, err
		}
	}
	return nothing, nil
}

// redirect has a statement write a local file in the environment's folder.
func (c *Conn) redirect(text, path string) (string, error) {
	place := dag.Path{URL: path}.Location()
	if !place.IsLocal() || c.Syntax() == sqltext.PostgreSQL {
		return text, nil // The client of a bucket makes its own check.
	}
	own := c.session.manager.environment.OwnPath(place.Key)
	for _, token := range slices.Backward(c.Syntax().Significant(text)) {
		if token.Unquoted() == path {
			return text[:token.Offset] + sqltext.Quote(own) + text[token.Offset+len(token.Text):], os.MkdirAll(filepath.Dir(own), 0o777)
		}
	}
	return "", fmt.Errorf("an environment cannot tell where to put %s; write the path as one string", path)
}
