package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/pintail-data/pintail/bench/internal/request"
	"github.com/pintail-data/pintail/internal/connectors/mail/mailtest"
)

// A server is a running `pintail serve`.
type server struct {
	project, address, sqlAddress, password, token string
	process                                       *exec.Cmd
	post                                          *mailtest.Server
	requests, sessions                            atomic.Int64
}

func serve(ctx context.Context, program, dir string, retention time.Duration) (*server, error) {
	s := &server{project: filepath.Join(dir, "project"), password: rand.Text()}
	program, err := exec.LookPath(program)
	if err != nil {
		return nil, err
	}
	if program, err = filepath.Abs(program); err != nil {
		return nil, err
	}
	if s.address, err = request.FreeAddress(); err != nil {
		return nil, err
	}
	if s.sqlAddress, err = request.FreeAddress(); err != nil {
		return nil, err
	}
	if s.post, err = mailtest.Start(nil); err != nil {
		return nil, err
	}
	output, err := os.Create(filepath.Join(dir, "serve.log"))
	if err = errors.Join(err, s.writeProject(retention)); err != nil {
		return nil, err
	}
	defer output.Close()
	s.process = exec.Command(program, "serve", "--listen", s.address, "--sql", s.sqlAddress)
	s.process.Dir, s.process.Stderr = s.project, output
	s.process.Env = append(os.Environ(), "PINTAIL_ADMIN_PASSWORD="+s.password, "PINTAIL_HOME="+filepath.Join(s.project, ".pintail"),
		"AIRFLOW_CONN_SMTP_DEFAULT="+s.post.URI(), "AIRFLOW_CONN_APP=sqlite:///app.sqlite")
	if err := s.process.Start(); err != nil {
		return nil, err
	}
	for began := time.Now(); time.Since(began) < 30*time.Second; time.Sleep(100 * time.Millisecond) {
		if err = s.logIn(ctx); err == nil {
			return s, nil
		}
	}
	return nil, errors.Join(err, s.stop())
}

// logIn succeeds once the DAGs are loaded.
func (s *server) logIn(ctx context.Context) error {
	text, err := s.call(ctx, "POST /auth/token", fmt.Sprintf(`{"username": "admin", "password": %q}`, s.password))
	if err != nil {
		return err
	}
	var login struct {
		Token string `json:"access_token"`
	}
	if err := json.Unmarshal(text, &login); err != nil {
		return err
	}
	s.token = login.Token
	_, err = s.call(ctx, "GET /api/v2/dags/daily", "")
	return err
}

func (s *server) stop() error {
	return errors.Join(s.process.Process.Signal(syscall.SIGTERM), s.process.Wait(), s.post.Close())
}

// call sends a request such as "GET /metrics". Anything but success is an error.
func (s *server) call(ctx context.Context, line, body string) ([]byte, error) {
	s.requests.Add(1)
	method, path, _ := strings.Cut(line, " ")
	response, err := request.Send(ctx, method, "http://"+s.address+path, s.token, body)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return io.ReadAll(response.Body)
}
