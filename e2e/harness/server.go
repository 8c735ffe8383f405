package harness

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

// AdminPassword is the password of every server's admin.
const AdminPassword = "a long test password"

// A Server is a running `pintail serve`, with a login as admin.
type Server struct {
	*Project
	Process    *Process
	URL, Token string
}

// Serve starts a server on the project. It is killed when the test ends.
func (p *Project) Serve(args ...string) *Server {
	p.T.Helper()
	s := p.Service(append([]string{"serve", "--listen", "127.0.0.1:0"}, args...)...)
	s.Process.AwaitMessage("msg=serving")
	s.URL = regexp.MustCompile(`url=(\S+)`).FindStringSubmatch(s.Process.Stderr.String())[1]
	s.Token = s.Call(http.StatusCreated, "POST", "/auth/token", `{"username": "admin", "password": "`+AdminPassword+`"}`)["access_token"].(string)
	return s
}

// Service starts a server or a worker, whose log is shown if the test fails.
func (p *Project) Service(args ...string) *Server {
	p.T.Helper()
	s := &Server{Project: p, Process: p.Command(p.Program, args...)}
	s.Process.Env = append(s.Process.Env, "PINTAIL_ADMIN_PASSWORD="+AdminPassword)
	s.Process.Begin()
	p.T.Cleanup(func() {
		s.Kill()
		if log := s.Process.Stderr.String(); p.T.Failed() || strings.Contains(log, "DATA RACE") {
			p.T.Errorf("%s, process %d, logged:\n%s", args[0], s.Process.Process.Pid, log[max(len(log)-6000, 0):])
		}
	})
	return s
}

// Signal sends the process a signal.
func (s *Server) Signal(signal syscall.Signal) { _ = s.Process.Process.Signal(signal) }

// SignalAll sends a signal to a server's or a worker's two processes.
func (s *Server) SignalAll(signal syscall.Signal) {
	s.Signal(signal)
	for _, pid := range s.Children() {
		_ = syscall.Kill(pid, signal)
	}
}

// Children lists the processes that the one which the test started has started.
func (s *Server) Children() (pids []int) {
	table, err := exec.Command("ps", "-A", "-o", "pid=,ppid=").Output()
	if err != nil {
		s.T.Fatal(err)
	}
	for line := range strings.Lines(string(table)) {
		var pid, parent int
		if _, _ = fmt.Sscan(line, &pid, &parent); parent == s.Process.Process.Pid {
			pids = append(pids, pid)
		}
	}
	return pids
}

// Kill ends the process as kill -9 does, and waits for it.
func (s *Server) Kill() {
	_ = s.Process.Process.Kill()
	_ = s.Process.Wait()
}

// Call makes a request that must get the given status, and decodes the answer.
func (s *Server) Call(status int, method, path, body string) (answer map[string]any) {
	s.T.Helper()
	request, _ := http.NewRequest(method, s.URL+path, strings.NewReader(body))
	request.Header.Set("Content-Type", "application/json")
	if s.Token != "" {
		request.Header.Set("Authorization", "Bearer "+s.Token)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		s.T.Fatal(err)
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	if response.StatusCode != status {
		s.T.Fatalf("%s %s gave %d, want %d: %s", method, path, response.StatusCode, status, text)
	}
	_ = json.NewDecoder(bytes.NewReader(text)).Decode(&answer)
	return answer
}

// RunPath is a run's path in Airflow's API.
func RunPath(dagID, runID string) string {
	return "/api/v2/dags/" + dagID + "/dagRuns/" + url.PathEscape(runID)
}

// Trigger starts a run, and returns its id.
func (s *Server) Trigger(dagID string) string {
	s.T.Helper()
	return s.Call(http.StatusOK, "POST", "/api/v2/dags/"+dagID+"/dagRuns", `{"logical_date": null}`)["dag_run_id"].(string)
}

// AwaitRun waits until a run is in a state.
func (s *Server) AwaitRun(dagID, runID, state string) {
	s.T.Helper()
	Eventually(s.T, dagID+" to be "+state, func() bool { return s.Call(http.StatusOK, "GET", RunPath(dagID, runID), "")["state"] == state })
}

// AwaitTask waits until a task is in a state.
func (s *Server) AwaitTask(dagID, runID, taskID, state string) {
	s.T.Helper()
	Eventually(s.T, taskID+" to be "+state, func() bool {
		return s.Call(http.StatusOK, "GET", RunPath(dagID, runID)+"/taskInstances/"+taskID, "")["state"] == state
	})
}

// AwaitSuccesses waits until a DAG has at least n successful runs.
func (s *Server) AwaitSuccesses(dagID string, n int) {
	s.T.Helper()
	Eventually(s.T, fmt.Sprint(n, " runs of ", dagID), func() bool {
		return int(s.Call(http.StatusOK, "GET", "/api/v2/dags/"+dagID+"/dagRuns?state=success", "")["total_entries"].(float64)) >= n
	})
}

// Remote gives an empty folder whose commands go to the server. It must stay empty.
func (s *Server) Remote() *Project {
	p := NewProject(s.T)
	p.DatabaseURL = ""
	p.Env = append(p.Env, "PINTAIL_URL="+s.URL, "PINTAIL_TOKEN="+s.Token)
	s.T.Cleanup(func() {
		if _, err := os.Stat(p.Path(".pintail")); err == nil {
			s.T.Error("a remote command made a local home")
		}
	})
	return p
}

// InEachSetting runs a test with no server, beside one, and against a remote one.
// Commands go to at, and the files are in p.
func InEachSetting(t *testing.T, files []string, test func(t *testing.T, p, at *Project)) {
	for name, prepare := range map[string]func(*Project) *Project{
		"alone":  func(p *Project) *Project { return p },
		"served": func(p *Project) *Project { return p.Serve().Project },
		"remote": func(p *Project) *Project { return p.Serve().Remote() },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := NewProject(t, files...)
			test(t, p, prepare(p))
		})
	}
}

// AwaitAnswer waits until the answer to a GET has every part. JSON's keys come sorted.
func (s *Server) AwaitAnswer(path string, parts ...string) {
	s.T.Helper()
	for _, part := range parts {
		Eventually(s.T, path+" to have "+part, func() bool { return strings.Contains(s.Fetch(path), part) })
	}
}

// Fetch gives the body of the answer to a GET. JSON's keys come sorted.
func (s *Server) Fetch(path string) string {
	request, _ := http.NewRequest(http.MethodGet, s.URL+path, nil)
	request.Header.Set("Authorization", "Bearer "+s.Token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		s.T.Fatal(err)
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	var document any
	if json.Unmarshal(text, &document) == nil {
		text, _ = json.Marshal(document)
	}
	return string(text)
}

// Finish waits for a run to end in a state, and reports on it.
func (s *Server) Finish(dagID, runID, state string) (run Report) {
	s.T.Helper()
	Eventually(s.T, dagID+" to end", func() bool {
		now := s.Call(http.StatusOK, "GET", RunPath(dagID, runID), "")["state"]
		return now == "success" || now == "failed"
	})
	shown := s.Start("runs", runID, "--json")
	_ = shown.Wait()
	if run = Decode[Report](shown); run.State != state {
		s.T.Fatalf("%s is %s, want %s: %s", dagID, run.State, state, &shown.Stdout)
	}
	return run
}
