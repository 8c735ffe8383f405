package main

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/pintail-data/pintail/bench/internal/request"
)

const prefectChain = `from prefect import flow, task

@task
def step(n):
    return n + 1

@flow
def chain():
    n = 0
    for _ in range(100):
        n = step(n)
    assert n == 100

chain()
`

// peer gives the program that a variable names, or says that the row is left out.
func peer(name, variable string) string {
	program := os.Getenv(variable)
	if program == "" {
		fmt.Printf("| %s | Left out, as %s is not set | | | | |\n", name, variable)
	}
	return program
}

// reportPrefect runs the chain as a script, with Prefect's server already up.
func reportPrefect(name, root string, rounds int) error {
	python := peer(name, "PINTAIL_PREFECT_PYTHON")
	if python == "" {
		return nil
	}
	dir, err := os.MkdirTemp(root, "")
	address, addressErr := request.FreeAddress()
	if err = errors.Join(err, addressErr); err != nil {
		return err
	}
	prefect := []string{"env", "PREFECT_HOME=" + dir, "PREFECT_API_URL=http://" + address + "/api", "PREFECT_SERVER_ANALYTICS_ENABLED=false",
		"DO_NOT_TRACK=1", "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY=false", "PREFECT_SERVER_UI_ENABLED=false", python}
	host, port, _ := net.SplitHostPort(address)
	server := exec.Command("env", append(prefect[1:], "-m", "prefect", "server", "start", "--host", host, "--port", port)...)
	server.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := server.Start(); err != nil {
		return err
	}
	defer func() { _, _ = syscall.Kill(-server.Process.Pid, syscall.SIGKILL), server.Wait() }()
	if err := (&daemon{address: address}).awaitAnswer("/api/health", 2*time.Minute, time.Second); err != nil {
		return err
	}
	return compareWith(name, "Prefect", root, rounds, func(dir string) ([]string, []string, error) {
		var dag strings.Builder
		dag.WriteString("tasks:\n  t0: {python: 'work.py:step', args: {n: 0}}\n")
		for i := 1; i < 100; i++ {
			fmt.Fprintf(&dag, "  t%d: {python: 'work.py:step', args: {n: \"{{ ref('t%d') }}\"}}\n", i, i-1)
		}
		pintail, err := writeDAG(dir, "work", dag.String())
		return pintail, append(prefect, "-c", prefectChain), errors.Join(err, os.WriteFile(filepath.Join(dir, "work.py"), []byte("def step(n): return n + 1\n"), 0o644))
	})
}

func reportDagu(name, root string, rounds int) error {
	dagu := peer(name, "PINTAIL_DAGU")
	if dagu == "" {
		return nil
	}
	var steps strings.Builder
	steps.WriteString("type: graph\nsteps:\n  - {name: t0, command: /bin/true}\n")
	for i := 1; i < 100; i++ {
		fmt.Fprintf(&steps, "  - {name: t%d, command: /bin/true, depends: [t%d]}\n", i, i-1)
	}
	return compareWith(name, "Dagu", root, rounds, func(dir string) ([]string, []string, error) {
		pintail, err := writeDAG(dir, "work", manyTasks(100, trueTask, true))
		_, daguErr := writeDAG(dir, "dagu", steps.String())
		return pintail, []string{"env", "DAGU_HOME=" + filepath.Join(dir, "floor"), dagu, "start", "./dagu.yaml"}, errors.Join(err, daguErr)
	})
}

func compareWith(name, peerName, root string, rounds int, prepare func(string) ([]string, []string, error)) error {
	ours, theirs, err := workload{prepare: prepare}.measure(root, rounds)
	if err == nil {
		record(figure{name, peerName, ours, theirs, 0})
	}
	return err
}
