package process

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// descendants prints, on one line, the ids of processes that stay in the group,
// leave it, leave the session, and drop their environment.
const descendants = `sleep 60 & a=$!; timeout 60 sleep 60 & b=$!; setsid sleep 60 & c=$!; env -i sleep 60 & d=$!
sleep 0.05; echo $a $b $c $d $$; `

func supervisor(t testing.TB) *Supervisor {
	s := new(Supervisor)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func expectGone(t *testing.T, ids string) {
	t.Helper()
	if len(strings.Fields(ids)) != 5 {
		t.Fatalf("got ids %q", ids)
	}
	for id := range strings.FieldsSeq(ids) {
		for deadline := time.Now().Add(20 * time.Second); ; time.Sleep(5 * time.Millisecond) {
			if stat, err := os.ReadFile("/proc/" + id + "/stat"); err != nil || bytes.Contains(stat, []byte(") Z")) {
				break
			} else if time.Now().After(deadline) {
				t.Fatalf("still running: %s", stat)
			}
		}
	}
}

func TestOutputAndStatus(t *testing.T) {
	t.Setenv("PINTAIL_SECRET_KEY", "key")
	s := supervisor(t)
	for _, test := range []struct{ script, stdout, stderr, err string }{
		{script: `echo a; printf b >&2; cat; echo "$ADDED ${PINTAIL_SECRET_KEY-unset} $PWD"`, stdout: "a\nyes unset /\n", stderr: "b"},
		{script: "\necho $LINENO; false | true; echo no", stdout: "2\n", err: "exit status 1"},
		{script: "kill -KILL $$", err: "ended by signal SIGKILL (killed)"},
		{script: "exec > >(sleep 0.05; cat); echo late", stdout: "late\n"},
		{script: "echo big #" + strings.Repeat("x", 1<<20), stdout: "big\n"},
		{script: "seq 100000 | tail -n 99999 | wc -l; head -c 300000 /dev/zero", stdout: "99999\n" + strings.Repeat("\x00", 300000)},
	} {
		for _, private := range []bool{false, true} {
			var stdout, stderr bytes.Buffer
			err := s.RunBash(t.Context(), Script{test.script, private}, Command{Env: []string{"ADDED=yes"}, Dir: "/", Stdout: &stdout, Stderr: &stderr})
			if stdout.String() != test.stdout || stderr.String() != test.stderr || err == nil && test.err != "" || err != nil && err.Error() != test.err {
				t.Errorf("%.60q gave %.60q, %q, %v", test.script, &stdout, &stderr, err)
			}
		}
	}
}

func TestBackgroundJobsEndWithTheScript(t *testing.T) {
	t.Parallel()
	var ids bytes.Buffer
	if err := supervisor(t).RunBash(t.Context(), Script{Text: descendants}, Command{Stdout: &ids, Stderr: io.Discard}); err != nil {
		t.Fatal(err)
	}
	expectGone(t, ids.String())
}

func TestCancellingEndsEvenThoseThatIgnoreIt(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	reader, writer := io.Pipe()
	s, ended := supervisor(t), make(chan error)
	go func() {
		ended <- s.RunBash(ctx, Script{Text: "trap '' TERM; " + descendants + "wait"}, Command{Stdout: writer, Stderr: io.Discard})
	}()
	ids, _ := bufio.NewReader(reader).ReadString('\n')
	cancel()
	if err := <-ended; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	expectGone(t, ids)
}

func TestNothingOutlivesAKilledParent(t *testing.T) {
	if os.Getenv("BE_THE_PARENT") != "" {
		t.Fatal(supervisor(t).RunBash(t.Context(), Script{Text: descendants + "wait"}, Command{Stdout: os.Stdout, Stderr: os.Stderr}))
	}
	t.Parallel()
	parent := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	parent.Env, parent.SysProcAttr = append(os.Environ(), "BE_THE_PARENT=1"), &syscall.SysProcAttr{Setpgid: true}
	stdout, _ := parent.StdoutPipe()
	if err := parent.Start(); err != nil {
		t.Fatal(err)
	}
	ids, _ := bufio.NewReader(stdout).ReadString('\n')
	_ = syscall.Kill(-parent.Process.Pid, syscall.SIGKILL)
	_ = parent.Wait()
	expectGone(t, ids)
}

func TestALeaseEndsTheChildrenOfAFrozenParent(t *testing.T) {
	if os.Getenv("BE_THE_PARENT") != "" {
		s := supervisor(t)
		go func() {
			for ; ; time.Sleep(100 * time.Millisecond) {
				s.Lease(time.Now().Add(2 * time.Second))
			}
		}()
		// Each outlasts a lease that is renewed.
		for range 2 {
			_ = s.RunBash(t.Context(), Script{Text: "sleep 2.5; " + descendants + "wait"}, Command{Stdout: os.Stdout, Stderr: io.Discard})
			time.Sleep(time.Second)
		}
		return
	}
	t.Parallel()
	parent := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	parent.Env = append(os.Environ(), "BE_THE_PARENT=1")
	stdout, _ := parent.StdoutPipe()
	if err := parent.Start(); err != nil {
		t.Fatal(err)
	}
	lines := bufio.NewReader(stdout)
	for range 2 {
		ids, _ := lines.ReadString('\n')
		_ = parent.Process.Signal(syscall.SIGSTOP)
		expectGone(t, ids)
		_ = parent.Process.Signal(syscall.SIGCONT)
	}
	if err := parent.Wait(); err != nil {
		t.Fatal(err)
	}
}

func TestALiftedLeaseEndsNothing(t *testing.T) {
	t.Parallel()
	s := supervisor(t)
	run := func(script string) error {
		return s.RunBash(t.Context(), Script{Text: script}, Command{Stdout: io.Discard, Stderr: io.Discard})
	}
	err := run("true")
	s.Lease(time.Now().Add(time.Second))
	s.Lease(time.Time{})
	if err = errors.Join(err, run("sleep 2")); err != nil {
		t.Fatal(err)
	}
}

// BenchmarkAgainstBash reports the cost of a command as a multiple of its cost
// in a bash loop, and under xargs.
func BenchmarkAgainstBash(b *testing.B) {
	for _, test := range []struct {
		name, floor string
		workers     int
	}{
		{"chain", "for ((i = 0; i < 160; i++)); do bash -c /bin/true; done", 1},
		{"parallel", "seq 160 | xargs -P 16 -n 1 bash -c /bin/true", 16},
	} {
		b.Run(test.name, func(b *testing.B) {
			s := supervisor(b)
			var ours, floor time.Duration
			for b.Loop() {
				start := time.Now()
				runTrue(b, s, test.workers, 160/test.workers)
				ours += time.Since(start)
				start = time.Now()
				if err := exec.Command("bash", "-c", test.floor).Run(); err != nil {
					b.Fatal(err)
				}
				floor += time.Since(start)
			}
			b.ReportMetric(float64(ours)/float64(floor), "×floor")
		})
	}
}

func runTrue(b *testing.B, s *Supervisor, workers, each int) {
	var group sync.WaitGroup
	for range workers {
		group.Go(func() {
			for range each {
				if err := s.RunBash(b.Context(), Script{Text: "/bin/true"}, Command{Stdout: io.Discard, Stderr: io.Discard}); err != nil {
					b.Error(err)
				}
			}
		})
	}
	group.Wait()
}
