package main

import (
	"errors"
	"fmt"
	"regexp"
	"time"
)

const (
	manyDAGs      = 1000
	adminPassword = "a password for the benchmark"
	trueTask      = "bash: /bin/true"
)

// reportServe prints rows for the server, whose work is not a whole process.
func reportServe(root string, rounds int, only *regexp.Regexp) error {
	for _, w := range []struct {
		name   string
		report func(name, root string, rounds int) error
	}{
		{"`serve` with 1,000 DAG files", reportLaunch},
		{"`serve`: 100 shell tasks in a chain, through the API", compare("`pintail run`", 1.2, triggeredAndRun)},
		{"`serve`: 1,000 one-task DAGs due at once", compare("One DAG of 1,000 tasks", 2, manyAndOneDue)},
		{"`serve`: a backfill of 10,000 runs", compare("1,000 runs", 12, longAndShortBackfills)},
		{"`query` of a small table during a long task", compare("With nothing running", 2, queriesBusyAndAlone)},
		{"SQL port", reportSQLPort},
		{"Workers: from one task's end to the next one's start", reportHandOver},
		{"Workers: 10,000 empty tasks", compare("Bare River jobs", 2, emptyTasksAndJobs)},
		{"Workers: 128 tasks that sleep, on eight", compare("On one", 0.143, eightWorkersAndOne)},
		{"Every command and route", reportSites},
		{"Prefect: 100 Python tasks in a chain", reportPrefect},
		{"Dagu: 100 shell tasks in a chain", reportDagu},
		{"Airflow's files: 100 Python tasks in a chain", reportAirflow},
	} {
		if only.MatchString(w.name) {
			if err := w.report(w.name, root, rounds); err != nil {
				return fmt.Errorf("%s: %w", w.name, err)
			}
		}
	}
	return nil
}

func compare(floorName string, goal float64, round func(root string) (pintail, floor time.Duration, err error)) func(string, string, int) error {
	return func(name, root string, rounds int) (err error) {
		pintail, floor := make([]time.Duration, rounds), make([]time.Duration, rounds)
		for i := range rounds {
			if pintail[i], floor[i], err = round(root); err != nil {
				return err
			}
		}
		record(figure{name, floorName, median(pintail), median(floor), goal})
		return nil
	}
}

// reportLaunch times restarts. The first start also makes the store and a password.
func reportLaunch(name, root string, rounds int) error {
	s, err := serveCopies(root, manyDAGs, "schedule: 0 3 * * *\nstart_date: 2100-01-01\n"+manyTasks(3, trueTask, true))
	if err != nil {
		return err
	}
	defer s.stop()
	first := s.answered
	var answered, listed []time.Duration
	for range rounds {
		s.stop()
		if err := s.launch(); err != nil {
			return err
		}
		if _, err := s.await("/api/v2/dags?limit=1", manyDAGs, time.Millisecond); err != nil {
			return err
		}
		answered, listed = append(answered, s.answered), append(listed, time.Since(s.launched))
	}
	const idle = 10 * time.Second
	time.Sleep(idle / 2)
	busy := -s.sum("task/*/schedstat", "")
	time.Sleep(idle)
	busy += s.sum("task/*/schedstat", "")
	row := func(what, goal, format string, value any) {
		fmt.Printf("| %s: %s | | %s | | | %s |\n", name, what, fmt.Sprintf(format, value), goal)
	}
	row("first answer of a new home", "", "%d ms", first.Milliseconds())
	row("first answer", "≤ 90 ms", "%d ms", median(answered).Milliseconds())
	row("all listed", "", "%d ms", median(listed).Milliseconds())
	row("idle private memory", "≤ 46 MiB", "%.1f MiB", privateKiB(fmt.Sprint(s.process.Process.Pid))/1024)
	row("idle share of a core", "None", "%.3f%%", 100*busy/float64(idle))
	return nil
}

func triggeredAndRun(root string) (triggered, run time.Duration, err error) {
	s, err := serveCopies(root, 1, manyTasks(100, trueTask, true))
	if err != nil {
		return 0, 0, err
	}
	began := time.Now()
	if _, err = s.call("/api/v2/dags/d0/dagRuns", `{"logical_date": null}`); err == nil {
		triggered, err = s.timeRuns(began, 1)
	}
	s.stop()
	began = time.Now()
	err = errors.Join(err, command(s.dir, "pintail", "run", "dags/d0.yaml"))
	return triggered, time.Since(began), err
}

func manyAndOneDue(root string) (many, one time.Duration, err error) {
	many, err = timeDue(root, manyDAGs, 1)
	one, oneErr := timeDue(root, 1, manyDAGs)
	return many, one, errors.Join(err, oneErr)
}

func timeDue(root string, dags, tasks int) (time.Duration, error) {
	due := time.Now().Add(3 * time.Second).Truncate(time.Second)
	s, err := serveCopies(root, dags, "schedule: '@once'\nstart_date: "+due.Format(time.RFC3339)+"\n"+manyTasks(tasks, trueTask, false))
	if err != nil {
		return 0, err
	}
	defer s.stop()
	if time.Now().After(due) {
		return 0, errors.New("the server was not ready before its DAGs were due")
	}
	return s.timeRuns(due, dags)
}
