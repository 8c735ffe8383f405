package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/pintail-data/pintail/bench/internal/request"
)

const healthPath = "/api/v2/monitor/health"

// A daemon is a running `pintail serve`.
type daemon struct {
	// program starts the command line, and env is added to the environment.
	program, env        []string
	dir, address, token string
	process             *exec.Cmd
	log                 bytes.Buffer
	launched            time.Time
	// answered is how long after its launch the server first answered.
	answered time.Duration
}

// An answer has the fields that the benchmarks read, from any endpoint.
type answer struct {
	Token string `json:"access_token"`
	Total int    `json:"total_entries"`
	Runs  []struct {
		End time.Time `json:"end_date"`
	} `json:"dag_runs"`
	Tasks map[string]struct{ Result int64 } `json:"tasks"`
}

func serveCopies(root string, n int, text string) (*daemon, error) {
	s := &daemon{program: []string{"pintail"}}
	return s, s.serveCopies(root, n, text)
}

// serveCopies serves a new project of n DAGs, and logs in once all are listed.
func (s *daemon) serveCopies(root string, n int, text string) error {
	dir, err := os.MkdirTemp(root, "")
	if err != nil {
		return err
	}
	err = os.Mkdir(filepath.Join(dir, "dags"), 0o755)
	for i := 0; i < n && err == nil; i++ {
		_, err = writeDAG(dir, fmt.Sprint("dags/d", i), text)
	}
	if s.dir = dir; err == nil {
		err = s.launch()
	}
	if err != nil {
		return err
	}
	if err = s.logIn(n, time.Millisecond); err != nil {
		s.stop()
	}
	return err
}

// logIn gets a token, and waits until n DAGs are listed.
func (s *daemon) logIn(n int, interval time.Duration) error {
	err := s.signIn()
	if err == nil {
		_, err = s.await("/api/v2/dags?limit=1", n, interval)
	}
	return err
}

func (s *daemon) signIn() error {
	s.token = ""
	got, err := s.call("/auth/token", login)
	s.token = got.Token
	return err
}

func (s *daemon) launch() (err error) {
	if s.address, err = request.FreeAddress(); err != nil {
		return err
	}
	s.process = exec.Command(s.program[0], slices.Concat(s.program[1:], []string{"serve", "--listen", s.address})...)
	s.process.Dir, s.process.Stderr = s.dir, &s.log
	s.process.Env = slices.Concat(os.Environ(), s.env, []string{"PINTAIL_ADMIN_PASSWORD=" + adminPassword})
	s.launched = time.Now()
	if err := s.process.Start(); err != nil {
		return err
	}
	if err := s.awaitAnswer(healthPath, time.Minute, time.Millisecond); err != nil {
		s.stop()
		return fmt.Errorf("%w\n%s", err, &s.log)
	}
	s.answered = time.Since(s.launched)
	return nil
}

func (s *daemon) awaitAnswer(path string, limit, interval time.Duration) error {
	for began := time.Now(); ; time.Sleep(interval) {
		if _, err := s.send(http.MethodGet, path, ""); err == nil || time.Since(began) > limit {
			return err
		}
	}
}

func (s *daemon) stop() {
	if s.process.Process != nil && s.process.Process.Signal(syscall.SIGTERM) == nil {
		_ = s.process.Wait()
	}
}

// call posts body, or with none gets the path.
func (s *daemon) call(path, body string) (got answer, err error) {
	method := http.MethodGet
	if body != "" {
		method = http.MethodPost
	}
	text, err := s.send(method, path, body)
	return got, cmp.Or(err, json.Unmarshal(text, &got))
}

// send gives the body of a successful answer. An event stream has no end, so it is not read.
func (s *daemon) send(method, path, body string) ([]byte, error) {
	response, err := request.Send(context.Background(), method, "http://"+s.address+path, s.token, body)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		return nil, nil
	}
	return io.ReadAll(response.Body)
}

// await asks for a list until it has total entries.
func (s *daemon) await(path string, total int, interval time.Duration) (answer, error) {
	for began := time.Now(); ; time.Sleep(interval) {
		got, err := s.call(path, "")
		if err != nil || got.Total == total {
			return got, err
		}
		if time.Since(began) > max(time.Minute, 300*interval) {
			return got, fmt.Errorf("%s has %d entries, not %d", path, got.Total, total)
		}
	}
}

// timeRuns gives the time from began until n runs have succeeded. It goes by
// their records, so that it can ask too seldom to slow them.
func (s *daemon) timeRuns(began time.Time, n int) (time.Duration, error) {
	return s.timeRunsEvery(250*time.Millisecond, began, n)
}

func (s *daemon) timeRunsEvery(interval time.Duration, began time.Time, n int) (time.Duration, error) {
	got, err := s.await("/api/v2/dags/~/dagRuns?state=success&order_by=-end_date&limit=1", n, interval)
	if err != nil {
		return 0, err
	}
	return got.Runs[0].End.Sub(began), nil
}

// sum adds up the number after label in each of the server's matching files in /proc,
// and in its supervisor's.
func (s *daemon) sum(pattern, label string) float64 {
	supervisor := fmt.Sprint(s.process.Process.Pid)
	served := sumOf("/proc/"+supervisor+"/task/*/children", "") // It has one child.
	return sumOf("/proc/"+supervisor+"/"+pattern, label) + sumOf(fmt.Sprintf("/proc/%.0f/%s", served, pattern), label)
}

func sumOf(pattern, label string) (total float64) {
	paths, _ := filepath.Glob(pattern)
	for _, path := range paths {
		var number float64
		text, _ := os.ReadFile(path)
		_, rest, _ := strings.Cut(string(text), label)
		_, _ = fmt.Sscan(rest, &number)
		total += number
	}
	return total
}
