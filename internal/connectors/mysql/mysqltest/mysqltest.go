// Package mysqltest starts real MariaDB servers for tests and benchmarks.
package mysqltest

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	_ "github.com/go-sql-driver/mysql" // For sql.Open.

	"github.com/pintail-data/pintail/internal/lib/porttest"
)

// What every server lets in. The login may only select from the database.
const (
	Login    = "reader"
	Password = "my-test-s3cret"
	Database = "app"
)

// ErrNotInstalled says that MariaDB's programs were not found, or are not to be used.
var ErrNotInstalled = errors.New("mariadbd is not installed, or -short is set")

// A Server listens on a loopback port.
type Server struct {
	Port int
	// Admin may do anything, and send several statements at once.
	Admin *sql.DB

	dir     string
	process *exec.Cmd
}

// Start starts a server that ends with the test. It skips the test if MariaDB is not installed.
func Start(t testing.TB, options ...string) *Server {
	t.Helper()
	server, err := Launch("", append(options, "--innodb-flush-log-at-trx-commit=0")...)
	if errors.Is(err, ErrNotInstalled) {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Stop)
	return server
}

// Launch starts a server in a new folder under parent, or else under the temporary folder.
func Launch(parent string, options ...string) (_ *Server, err error) {
	program, err := exec.LookPath("mariadbd")
	if err != nil {
		program, err = exec.LookPath("/usr/sbin/mariadbd")
	}
	if err != nil || testing.Testing() && testing.Short() {
		return nil, ErrNotInstalled
	}
	s := &Server{}
	if s.dir, err = os.MkdirTemp(parent, "maria-"); err != nil {
		return nil, err
	}
	if err := s.start(program, options); err != nil {
		log, _ := os.ReadFile(filepath.Join(s.dir, "log"))
		s.Stop()
		return nil, fmt.Errorf("starting MariaDB: %w\n%s", err, log)
	}
	return s, nil
}

func (s *Server) start(program string, options []string) error {
	common := []string{"--no-defaults", "--datadir=" + filepath.Join(s.dir, "data"), "--tmpdir=" + s.dir, "--innodb-log-file-size=16M"}
	if os.Geteuid() == 0 {
		common = append(common, "--user=root")
	}
	install := exec.Command("mariadb-install-db", append(common, "--auth-root-authentication-method=normal", "--skip-test-db", "--skip-name-resolve")...)
	if output, err := install.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, output)
	}
	var err error
	if s.Port, err = porttest.Reserve(); err != nil {
		return err
	}
	socket := filepath.Join(s.dir, "socket")
	s.process = exec.Command(program, append(append(common, "--bind-address=127.0.0.1", "--port="+strconv.Itoa(s.Port), "--socket="+socket,
		"--log-error="+filepath.Join(s.dir, "log"), "--character-set-server=utf8mb4", "--skip-name-resolve"), options...)...)
	if err := errors.Join(os.Mkdir(filepath.Join(s.dir, "data", Database), 0o700), s.process.Start()); err != nil {
		return err
	}
	if s.Admin, err = sql.Open("mysql", "root@unix("+socket+")/"+Database+"?multiStatements=true"); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	for s.Admin.PingContext(ctx) != nil && ctx.Err() == nil {
		time.Sleep(20 * time.Millisecond)
	}
	_, err = s.Admin.ExecContext(ctx, fmt.Sprintf("GRANT SELECT ON %s.* TO %s@'127.0.0.1' IDENTIFIED BY '%s'", Database, Login, Password))
	return err
}

// URI returns a connection to the server.
func (s *Server) URI() string {
	return fmt.Sprintf("mysql://%s:%s@127.0.0.1:%d/%s", Login, Password, s.Port, Database)
}

// Stop ends the server, and removes its data.
func (s *Server) Stop() {
	if s.Admin != nil {
		_ = s.Admin.Close()
	}
	if s.process != nil && s.process.Process != nil {
		_ = s.process.Process.Kill()
		_ = s.process.Wait() // It can only say that it was killed.
	}
	_ = os.RemoveAll(s.dir)
}
