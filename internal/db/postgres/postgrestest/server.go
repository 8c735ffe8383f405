// Package postgrestest starts real PostgreSQL servers for tests and benchmarks.
package postgrestest

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/pintail-data/pintail/internal/lib/porttest"
)

// What every server lets in. The login is a superuser.
const (
	Login    = "pintail"
	Password = "pg-test-s3cret"
	Database = "postgres"
)

// ErrNotInstalled says that PostgreSQL's programs were not found, or are not to be used.
var ErrNotInstalled = errors.New("initdb is neither on the PATH nor in `pg_config --bindir`, or -short is set")

// Start starts a server that ends with the test, and returns a connection to
// it as JSON. It skips the test if PostgreSQL is not installed.
func Start(t testing.TB) (connJSON string) {
	t.Helper()
	server, err := Launch("", "fsync=off", "shared_buffers=16MB")
	if errors.Is(err, ErrNotInstalled) {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Stop)
	return server.JSON()
}

// A Server listens on a loopback port, and on a Unix socket in its folder.
type Server struct {
	Port int
	Dir  string
	// Bin is the folder of PostgreSQL's programs.
	Bin string

	settings []string
	owner    *syscall.Credential
	process  *os.Process
	ended    chan struct{}
}

// Launch starts a server in a new folder under parent, or else under the
// temporary folder. Settings are name=value.
func Launch(parent string, settings ...string) (*Server, error) {
	bin, err := findPrograms()
	if err != nil {
		return nil, err
	}
	s := &Server{Bin: bin, settings: settings}
	if s.Dir, err = os.MkdirTemp(parent, "pg-"); err != nil {
		return nil, err
	}
	if err = s.makeCluster(); err == nil {
		s.Port, err = porttest.Reserve()
	}
	if err == nil {
		err = s.Resume()
	}
	if err != nil {
		s.Stop()
		return nil, err
	}
	return s, nil
}

// JSON returns a connection to the server.
func (s *Server) JSON() string {
	return fmt.Sprintf(`{"conn_type": "postgres", "host": "127.0.0.1", "port": %d, "login": %q, "password": %q, "schema": %q}`,
		s.Port, Login, Password, Database)
}

// Stop ends the server, and removes its data.
func (s *Server) Stop() {
	s.Crash()
	_ = os.RemoveAll(s.Dir)
}

// Crash ends the server without a checkpoint, and keeps its data for Resume.
func (s *Server) Crash() {
	if s.process != nil {
		_ = s.process.Signal(syscall.SIGQUIT) // It fails if the server has already ended.
		<-s.ended
	}
}

func findPrograms() (string, error) {
	initdb, err := exec.LookPath("initdb")
	if err != nil {
		dir, _ := exec.Command("pg_config", "--bindir").Output()
		initdb = filepath.Join(strings.TrimSpace(string(dir)), "initdb")
	}
	if initdb, err = filepath.EvalSymlinks(initdb); err != nil || testing.Testing() && testing.Short() {
		return "", ErrNotInstalled
	}
	return filepath.Dir(initdb), nil
}

func (s *Server) makeCluster() error {
	if err := os.WriteFile(filepath.Join(s.Dir, "password"), []byte(Password), 0o644); err != nil {
		return err
	}
	if os.Geteuid() == 0 { // PostgreSQL refuses to run as root.
		nobody, err := user.Lookup("nobody")
		if err != nil {
			return err
		}
		uid, _ := strconv.Atoi(nobody.Uid)
		gid, _ := strconv.Atoi(nobody.Gid)
		s.owner = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
		if err := os.Chown(s.Dir, uid, gid); err != nil {
			return err
		}
	}
	output, err := s.command("initdb", "--pgdata=data", "--username="+Login, "--pwfile=password",
		"--auth=scram-sha-256", "--encoding=UTF8", "--locale=C", "--no-sync").CombinedOutput()
	if err != nil {
		return fmt.Errorf("initdb: %w\n%s", err, output)
	}
	return nil
}

// Resume starts the server, on the port that it had before.
func (s *Server) Resume() error {
	log, err := os.Create(filepath.Join(s.Dir, "log"))
	if err != nil {
		return err
	}
	defer log.Close()
	server := s.command("postgres", "-D", "data", "-h", "127.0.0.1", "-p", strconv.Itoa(s.Port), "-k", s.Dir)
	for _, setting := range s.settings {
		server.Args = append(server.Args, "-c", setting)
	}
	server.Stderr = log
	if err := server.Start(); err != nil {
		return err
	}
	s.process, s.ended = server.Process, make(chan struct{})
	go func() {
		_ = server.Wait() // The log says why.
		close(s.ended)
	}()
	return s.awaitReady()
}

// awaitReady watches the status line of the file that pg_ctl watches.
func (s *Server) awaitReady() error {
	for {
		if status, _ := os.ReadFile(filepath.Join(s.Dir, "data", "postmaster.pid")); strings.Contains(string(status), "\nready") {
			return nil
		}
		select {
		case <-s.ended:
			log, _ := os.ReadFile(filepath.Join(s.Dir, "log"))
			return fmt.Errorf("postgres ended as it started:\n%s", log)
		case <-time.After(5 * time.Millisecond):
		}
	}
}

func (s *Server) command(program string, args ...string) *exec.Cmd {
	c := exec.Command(filepath.Join(s.Bin, program), args...)
	c.Dir, c.SysProcAttr = s.Dir, &syscall.SysProcAttr{Credential: s.owner}
	return c
}
