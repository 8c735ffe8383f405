package duckdb_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/db/duckdb"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
	"github.com/pintail-data/pintail/internal/db/tablewrite"
	"github.com/pintail-data/pintail/internal/lib/secret"
)

// TestMain lets a test start this binary as another process, which runs a
// script on connection a, says so, and holds the file until its input closes.
func TestMain(m *testing.M) {
	script := os.Getenv("CHILD_SCRIPT")
	if script == "" {
		os.Exit(m.Run())
	}
	ctx, manager := context.Background(), newManager(".")
	session, err := manager.Open(ctx, db.Request{ConnID: "a"})
	if err == nil {
		_, err = session.Execute(ctx, sqlbuild.Script{SQL: sqlbuild.Text(script)})
	}
	fmt.Println(err)
	_, _ = io.Copy(io.Discard, os.Stdin)
	if errors.Join(session.Close(), manager.Close()) != nil {
		os.Exit(1)
	}
}

func newManager(home string) *db.Manager {
	connections := connection.NewResolver(new(secret.Masker), connection.Environment([]string{
		"AIRFLOW_CONN_A=duckdb:///data/a.duckdb",
		"AIRFLOW_CONN_B=duckdb://./b.duckdb",
		"AIRFLOW_CONN_LINK=duckdb:///link.duckdb",
		`AIRFLOW_CONN_MEMORY={"conn_type": "duckdb"}`,
	}))
	return db.NewManager(connections, map[string]database.Driver{"duckdb": duckdb.NewDriver(duckdb.Options{Home: home})})
}

type fixture struct {
	*testing.T
	manager *db.Manager
	scratch string
}

func setUp(t *testing.T) fixture {
	t.Chdir(t.TempDir())
	f := fixture{t, newManager(t.TempDir()), filepath.Join(t.TempDir(), "k=[v]")}
	t.Cleanup(func() { f.ok(f.manager.Close()) })
	return f
}

func (f fixture) ok(err error) {
	f.Helper()
	if err != nil {
		f.Error(err)
	}
}

func (f fixture) fails(err error, want string) {
	f.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		f.Errorf("error is %v, want %q", err, want)
	}
}

func (f fixture) open(request db.Request) *db.Session {
	request.Scratch = f.scratch
	session, err := f.manager.Open(f.Context(), request)
	if err != nil {
		f.Fatal(err)
	}
	return session
}

// execute returns a script's rows as JSON.
func (f fixture) execute(connID string, script sqlbuild.Script) (string, error) {
	session := f.open(db.Request{ConnID: connID})
	rows, err := session.Execute(f.Context(), script)
	if err = errors.Join(err, session.Close()); err != nil {
		return "", err
	}
	return string(dag.AppendJSON(nil, rows)), nil
}

func (f fixture) try(connID, format string, args ...any) error {
	_, err := f.execute(connID, sqlbuild.Script{SQL: sqlbuild.Format(format, args...)})
	return err
}

func (f fixture) gives(want, connID, format string, args ...any) {
	f.Helper()
	if got, err := f.execute(connID, sqlbuild.Script{SQL: sqlbuild.Format(format, args...)}); got != want {
		f.Errorf("%s\n got %s, %v\nwant %s", format, got, err, want)
	}
}

func (f fixture) write(connID, table string, mode database.Mode, task, query string, args ...any) (dag.Table, error) {
	session := f.open(db.Request{ConnID: connID})
	written, err := tablewrite.Run(f.Context(), session, tablewrite.Write{
		Query: sqlbuild.Format(query, args...), Table: table, IfExists: mode, By: db.Writer{RunKey: "run", TaskID: task},
	})
	return written, errors.Join(err, session.Close())
}

func (f fixture) together(count int, work func(int) error) {
	var group sync.WaitGroup
	for i := range count {
		group.Go(func() { f.ok(work(i)) })
	}
	group.Wait()
}

// A child is another process that uses connection a.
type child struct {
	*exec.Cmd
	input  io.Closer
	output *bufio.Reader
}

func (f fixture) start(script string) child {
	binary, err := os.Executable()
	f.ok(err)
	command := exec.CommandContext(f.Context(), binary)
	command.Env = append(os.Environ(), "CHILD_SCRIPT="+script)
	input, inputErr := command.StdinPipe()
	output, outputErr := command.StdoutPipe()
	f.ok(errors.Join(inputErr, outputErr, command.Start()))
	return child{command, input, bufio.NewReader(output)}
}

func (c child) ran() error {
	if line, err := c.output.ReadString('\n'); line != "<nil>\n" {
		return errors.Join(errors.New("child said: "+line), err)
	}
	return nil
}

func (c child) stop() error { return errors.Join(c.input.Close(), c.Wait()) }
