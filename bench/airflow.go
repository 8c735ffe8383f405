package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/pintail-data/pintail/bench/internal/request"
)

const taskFlowChain = `from airflow.sdk import DAG, task

@task
def step(n):
    return n + 1

with DAG("d0", is_paused_upon_creation=False):
    n = 0
    for _ in range(100):
        n = step(n)
`

// A showing is what one service did with taskFlowChain.
type showing struct {
	chain time.Duration
	// idleKiB is the PSS of all its processes after the runs.
	idleKiB float64
	load    string
}

// reportAirflow needs an interpreter that has Airflow and psycopg2.
func reportAirflow(name, root string, rounds int) error {
	python := peer(name, "PINTAIL_AIRFLOW_PYTHON")
	if python == "" {
		return nil
	}
	for _, floor := range []struct{ name, idleSleep, goal string }{{"Airflow", "1", "10"}, {"Airflow, tuned", "0.05", "2"}} {
		theirs, err := showAirflow(root, python, floor.idleSleep, min(rounds, 3))
		if err != nil {
			return err
		}
		ours, err := showPintail(root, min(rounds, 3))
		if err != nil {
			return err
		}
		fmt.Printf("| %s (load %s) | %s (load %s) | %.1f s | %.1f s | %.1f× as fast | ≥ %s× |\n", name, ours.load, floor.name, theirs.load,
			ours.chain.Seconds(), theirs.chain.Seconds(), theirs.chain.Seconds()/ours.chain.Seconds(), floor.goal)
		fmt.Printf("| Idle private memory | %s | %.0f MiB | %.0f MiB | %.2f× | ≤ 0.33× |\n", floor.name, ours.idleKiB/1024, theirs.idleKiB/1024, ours.idleKiB/theirs.idleKiB)
	}
	return nil
}

func chainProject(root string) (string, error) {
	dir, err := os.MkdirTemp(root, "")
	if err != nil {
		return "", err
	}
	return dir, errors.Join(os.Mkdir(filepath.Join(dir, "dags"), 0o755), os.WriteFile(filepath.Join(dir, "dags/d0.py"), []byte(taskFlowChain), 0o644))
}

func showPintail(root string, rounds int) (showing, error) {
	dir, err := chainProject(root)
	s := &daemon{program: []string{"pintail"}, dir: dir}
	if err == nil {
		err = s.launch()
	}
	if err != nil {
		return showing{}, err
	}
	defer s.stop()
	return s.show(rounds, s.process)
}

// showAirflow runs the least that a DAG needs, so there is no triggerer. PostgreSQL's memory is not counted.
func showAirflow(root, python, idleSleep string, rounds int) (shown showing, _ error) {
	dir, err := chainProject(root)
	if err != nil {
		return shown, err
	}
	s := &daemon{}
	if s.address, err = request.FreeAddress(); err != nil {
		return shown, err
	}
	err = withPostgres(func(url string) error {
		airflow := func(args ...string) *exec.Cmd {
			c := exec.Command(python, append([]string{"-m", "airflow"}, args...)...)
			c.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
			c.Env = append(os.Environ(), "AIRFLOW_HOME="+dir, "AIRFLOW__CORE__LOAD_EXAMPLES=False", "AIRFLOW__CORE__EXECUTOR=LocalExecutor",
				"AIRFLOW__DATABASE__SQL_ALCHEMY_CONN="+strings.Replace(url, "postgres:", "postgresql+psycopg2:", 1),
				"AIRFLOW__DATABASE__SQL_ALCHEMY_CONN_ASYNC=sqlite+aiosqlite://", // No route uses it, and so asyncpg is not needed.
				"AIRFLOW__API__BASE_URL=http://"+s.address, "AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_ALL_ADMINS=True",
				"AIRFLOW__SCHEDULER__SCHEDULER_IDLE_SLEEP_TIME="+idleSleep)
			return c
		}
		if output, err := airflow("db", "migrate").CombinedOutput(); err != nil {
			return fmt.Errorf("%w\n%s", err, output)
		}
		host, port, _ := strings.Cut(s.address, ":")
		parts := []*exec.Cmd{airflow("api-server", "--host", host, "--port", port, "--workers", "1"), airflow("scheduler", "--skip-serve-logs"), airflow("dag-processor")}
		for _, part := range parts {
			if err := part.Start(); err != nil {
				return err
			}
			defer func() { _, _ = syscall.Kill(-part.Process.Pid, syscall.SIGKILL), part.Wait() }()
		}
		if err := s.awaitAnswer(healthPath, 3*time.Minute, time.Second); err != nil {
			return err
		}
		shown, err = s.show(rounds, parts...)
		return err
	})
	return shown, err
}

// show times runs from their triggering to their end, through the API that both services have.
func (s *daemon) show(rounds int, processes ...*exec.Cmd) (shown showing, err error) {
	if err := s.logIn(1, time.Second); err != nil {
		return shown, err
	}
	times := make([]time.Duration, rounds)
	for i := range times {
		began := time.Now()
		if _, err := s.call("/api/v2/dags/d0/dagRuns", `{"logical_date": null}`); err != nil {
			return shown, err
		}
		if times[i], err = s.timeRunsEvery(2*time.Second, began, i+1); err != nil {
			return shown, err
		}
	}
	load, err := os.ReadFile("/proc/loadavg")
	shown.chain = median(times)
	shown.load, _, _ = strings.Cut(string(load), " ")
	time.Sleep(10 * time.Second)
	for _, process := range processes {
		shown.idleKiB += privateKiB(fmt.Sprint(process.Process.Pid))
	}
	return shown, err
}

// privateKiB adds up the memory of a process and its descendants that no file backs, so
// the pages of their programs are left out. A page that forks share counts once.
func privateKiB(pid string) float64 {
	total := sumOf("/proc/"+pid+"/smaps_rollup", "\nPss_Anon:")
	lists, _ := filepath.Glob("/proc/" + pid + "/task/*/children")
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			total += privateKiB(child)
		}
	}
	return total
}
