package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"

	"github.com/pintail-data/pintail"
	"github.com/pintail-data/pintail/internal/db/postgres/postgrestest"
	"github.com/pintail-data/pintail/operator"
)

const (
	emptyTasks = 10_000
	// manyAtOnce is the concurrency of a worker, and of bare River, with empty tasks.
	manyAtOnce = 256
)

// nap is an operator that does nothing, for as long as it is told to.
type nap struct {
	For   time.Duration `key:"nap" doc:"How long to sleep."`
	Stamp bool          `key:"stamp" doc:"Whether the result is the time."`
}

func (n *nap) Run(context.Context, *operator.Task) (any, error) {
	if time.Sleep(n.For); n.Stamp {
		return time.Now().UnixMicro(), nil
	}
	return nil, nil
}

// beAppAndExit makes this program a Pintail that has nap, with the arguments after -app.
func beAppAndExit(string) error {
	app := pintail.New()
	app.RegisterOperator(&nap{})
	os.Exit(app.Execute(os.Args[2:]))
	return nil
}

func reportHandOver(name, root string, _ int) error {
	var gaps []time.Duration
	_, err := timeOnWorkers(root, manyTasks(500, "nap: 0\n    stamp: true", true), 2, 16, func(s *daemon) error {
		run, err := s.call("/api/pintail/dags/d0/runs/r", "")
		var stamps []int64
		for _, task := range run.Tasks {
			stamps = append(stamps, task.Result)
		}
		slices.Sort(stamps)
		for i := 1; i < len(stamps); i++ {
			gaps = append(gaps, time.Duration(stamps[i]-stamps[i-1])*time.Microsecond)
		}
		return err
	})
	if err == nil {
		fmt.Printf("| %s | | %.1f ms | | | ≤ 10 ms |\n", name, median(gaps).Seconds()*1000)
	}
	return err
}

func emptyTasksAndJobs(root string) (tasks, jobs time.Duration, err error) {
	if tasks, err = timeOnWorkers(root, manyTasks(emptyTasks, "nap: 0", false), 1, manyAtOnce, nil); err == nil {
		err = withPostgres(func(url string) (err error) { jobs, err = timeBareRiver(url); return err })
	}
	return tasks, jobs, err
}

func eightWorkersAndOne(root string) (eight, one time.Duration, err error) {
	tasks := manyTasks(128, "nap: 0.5s", false)
	if eight, err = timeOnWorkers(root, tasks, 8, 4, nil); err == nil {
		one, err = timeOnWorkers(root, tasks, 1, 4, nil)
	}
	return eight, one, err
}

// withPostgres gives work a new server. It may run as another user, who can reach /var/tmp.
func withPostgres(work func(url string) error) error {
	server, err := postgrestest.Launch("/var/tmp")
	if err != nil {
		return err
	}
	defer server.Stop()
	return work(fmt.Sprintf("postgres://%s:%s@127.0.0.1:%d/%s", postgrestest.Login, postgrestest.Password, server.Port, postgrestest.Database))
}

// timeOnWorkers times one run on a new cluster, from its trigger to its end. Look may then ask more of the server.
func timeOnWorkers(root, tasks string, workers, concurrency int, look func(*daemon) error) (took time.Duration, err error) {
	self, err := os.Executable()
	if err != nil {
		return 0, err
	}
	err = withPostgres(func(url string) error {
		s := &daemon{program: []string{self, "-app"}, env: []string{"PINTAIL_DATABASE_URL=" + url, "PINTAIL_PARALLELISM=1000"}}
		if err := s.serveCopies(root, 1, "max_active_tasks: 1000\n"+tasks); err != nil {
			return err
		}
		defer s.stop()
		for range workers {
			stop, err := s.startWorker(concurrency)
			if err != nil {
				return err
			}
			defer stop()
		}
		time.Sleep(2 * time.Second) // For the workers to start.
		began := time.Now()
		if _, err = s.call("/api/v2/dags/d0/dagRuns", `{"logical_date": null, "dag_run_id": "r"}`); err == nil {
			took, err = s.timeRuns(began, 1)
		}
		if err == nil && look != nil {
			err = look(s)
		}
		return err
	})
	return took, err
}

func (s *daemon) startWorker(concurrency int) (stop func(), err error) {
	log, err := os.CreateTemp(s.dir, "worker*.log")
	if err != nil {
		return nil, err
	}
	worker := exec.Command(s.program[0], slices.Concat(s.program[1:], []string{"worker", "--concurrency", strconv.Itoa(concurrency)})...)
	worker.Dir, worker.Env, worker.Stderr = s.dir, append(os.Environ(), s.env...), log
	return func() { _ = worker.Process.Signal(syscall.SIGTERM); _ = worker.Wait() }, errors.Join(worker.Start(), log.Close())
}

type emptyJob struct{}

func (emptyJob) Kind() string { return "empty" }

// timeBareRiver inserts jobs in one call, and times them until all are on record as complete.
func timeBareRiver(url string) (time.Duration, error) {
	ctx, quiet := context.Background(), slog.New(slog.DiscardHandler)
	pool, err := pgxpool.New(ctx, url)
	if err != nil {
		return 0, err
	}
	defer pool.Close()
	migrator, err := rivermigrate.New(riverpgxv5.New(pool), &rivermigrate.Config{Logger: quiet})
	if err == nil {
		_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
	}
	if err != nil {
		return 0, err
	}
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(func(context.Context, *river.Job[emptyJob]) error { return nil }))
	client, err := river.NewClient(riverpgxv5.New(pool), &river.Config{
		Workers: workers, Queues: map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: manyAtOnce}},
		FetchCooldown: time.Millisecond, FetchPollInterval: 20 * time.Millisecond, Logger: quiet,
	})
	if err != nil {
		return 0, err
	}
	completed, _ := client.SubscribeConfig(&river.SubscribeConfig{ChanSize: emptyTasks, Kinds: []river.EventKind{river.EventKindJobCompleted}})
	if err := client.Start(ctx); err != nil {
		return 0, err
	}
	defer func() { _ = client.Stop(ctx) }()
	began := time.Now()
	if _, err := client.InsertMany(ctx, slices.Repeat([]river.InsertManyParams{{Args: emptyJob{}}}, emptyTasks)); err != nil {
		return 0, err
	}
	for range emptyTasks {
		<-completed
	}
	return time.Since(began), nil
}
