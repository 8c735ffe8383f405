package restart

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// planVariable names a file with a line of steps for each service in turn.
const planVariable = "RESTART_TEST_PLAN"

func TestMain(m *testing.M) {
	if IsService() {
		followPlan(os.Getenv(planVariable))
	}
	os.Exit(m.Run())
}

func followPlan(path string) {
	done := Begin()
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM)
	plan, _ := os.ReadFile(path)
	mine, rest, _ := strings.Cut(string(plan), "\n")
	_ = os.WriteFile(path, []byte(rest), 0o600)
	for step := range strings.FieldsSeq(mine) {
		switch step {
		case "ready":
			Ready()
		case "stop":
			_ = syscall.Kill(PID(), syscall.SIGUSR1)
			<-stop
		case "done":
			done()
		}
	}
	os.Exit(3)
}

func TestSupervise(t *testing.T) {
	for plan, want := range map[string]string{
		"ready done":                "3 <nil>",
		"done":                      "3 <nil>",
		"crash":                     "0 the process crashed as it started (exit status 3)",
		"ready\nready\nready done":  "3 <nil>",
		"ready\ndone\n\nready done": "3 <nil>",
		"ready stop done":           "3 <nil>",
		"ready stop":                "0 the process crashed as it stopped (exit status 3)",
		"ready\nstop done":          "0 <nil>",
	} {
		t.Run(plan, func(t *testing.T) {
			const unused = "ready done"
			path := filepath.Join(t.TempDir(), "plan")
			if err := os.WriteFile(path, []byte(plan+"\n"+unused), 0o600); err != nil {
				t.Fatal(err)
			}
			startEnv = append(os.Environ(), planVariable+"="+path)
			ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGUSR1)
			defer stop()
			status, err := Supervise(ctx, slog.New(slog.DiscardHandler))
			left, _ := os.ReadFile(path)
			if got := fmt.Sprint(status, " ", err); got != want || string(left) != unused {
				t.Errorf("got %s with %q left, want %s with %q", got, left, want, unused)
			}
		})
	}
}
