// Command soak keeps `pintail serve` busy, and fails unless its memory,
// goroutines, open files and disk use level off. It needs Linux.
//
//	go run ./bench/soak -pintail ./pintail -for 20m
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"
)

const samples = 240

func main() {
	program := flag.String("pintail", "pintail", "the program to soak")
	length := flag.Duration("for", 20*time.Minute, "how long to soak it")
	flag.Parse()
	if err := soak(*program, *length); err != nil {
		log.Fatal(err)
	}
}

func soak(program string, length time.Duration) (err error) {
	dir, err := os.MkdirTemp("", "soak")
	if err != nil {
		return err
	}
	defer func() {
		if err == nil {
			err = os.RemoveAll(dir)
		} else {
			err = fmt.Errorf("%w\nthe project and the server's log are in %s", err, dir)
		}
	}()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// History is full long before the first samples that are judged.
	s, err := serve(ctx, program, dir, length/20)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.stop()) }()

	ctx, cancel := context.WithCancelCause(ctx)
	var users sync.WaitGroup
	for _, u := range s.users() {
		users.Go(func() { cancel(u.repeat(ctx)) })
	}
	taken, err := s.watch(ctx, length)
	cancel(nil)
	users.Wait()
	if err != nil {
		return err
	}
	return errors.Join(s.checkWarehouse(), s.reportWork(taken[len(taken)-1], length), judge(os.Stdout, taken))
}

func (s *server) watch(ctx context.Context, length time.Duration) ([]sample, error) {
	tick := time.NewTicker(length / samples)
	defer tick.Stop()
	var taken []sample
	for len(taken) < samples {
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-tick.C:
		}
		now, err := s.sample(ctx)
		if err != nil {
			return nil, errors.Join(err, context.Cause(ctx))
		}
		if taken = append(taken, now); len(taken)%6 == 0 {
			log.Print(now)
		}
	}
	return taken, nil
}

// reportWork also fails a server that stayed level by doing nothing.
func (s *server) reportWork(last sample, length time.Duration) error {
	succeeded, failed := last[`pintail_runs_ended_total{state="success"}`], last[`pintail_runs_ended_total{state="failed"}`]
	fmt.Printf("%.0f runs succeeded and %.0f failed; %.0f tasks succeeded; %d requests; %d SQL sessions; %d mails; %.0f%% of a core\n\n",
		succeeded, failed, last[`pintail_tasks_ended_total{state="success"}`], s.requests.Load(),
		s.sessions.Load(), len(s.post.Mails()), 100*last["process_cpu_seconds_total"]/length.Seconds())
	if succeeded < length.Seconds()/4 || failed == 0 || len(s.post.Mails()) == 0 {
		return errors.New("too few runs ended")
	}
	return nil
}
