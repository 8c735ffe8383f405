package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"
)

const longTask = `tasks: {long: {sql: "COPY (SELECT 1) TO 'begun.csv'; SELECT sleep_ms(100) FROM range(100000)"}}`

// queriesBusyAndAlone times `pintail query` while a task has the file, and before.
func queriesBusyAndAlone(root string) (busy, alone time.Duration, err error) {
	dir, err := os.MkdirTemp(root, "")
	if err != nil {
		return 0, 0, err
	}
	timeQueries := func() (time.Duration, error) {
		times := make([]time.Duration, 11)
		for i := range times {
			began := time.Now()
			if err := command(dir, "pintail", "query", "FROM small"); err != nil {
				return 0, err
			}
			times[i] = time.Since(began)
		}
		return median(times), nil
	}
	args, err := writeDAG(dir, "long", longTask)
	if err = errors.Join(err, command(dir, "pintail", "query", "CREATE TABLE small AS FROM range(10)")); err != nil {
		return 0, 0, err
	}
	if alone, err = timeQueries(); err != nil {
		return 0, 0, err
	}
	run := exec.Command(args[0], args[1:]...)
	run.Dir = dir
	if err := run.Start(); err != nil {
		return 0, 0, err
	}
	defer func() { _, _ = run.Process.Signal(syscall.SIGTERM), run.Wait() }() // A cancelled run fails.
	for began := time.Now(); time.Since(began) < time.Minute; time.Sleep(time.Millisecond) {
		if _, err := os.Stat(filepath.Join(dir, "begun.csv")); err == nil {
			busy, err = timeQueries()
			return busy, alone, err
		}
	}
	return 0, 0, errors.New("the long task did not begin")
}
