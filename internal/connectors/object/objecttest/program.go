package objecttest

import (
	"bytes"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"testing"
	"time"

	"github.com/pintail-data/pintail/internal/lib/porttest"
)

const (
	host         = "127.0.0.1"
	startTimeout = 2 * time.Minute
)

// A program is a server that runs as a process, in a folder of its own.
type program struct {
	name string
	args func(port string) []string
	env  []string
	// health is a path that answers below 500 once the server is ready.
	health string
}

// start returns the server's URL once it is ready.
func (p program) start(t testing.TB) string {
	t.Helper()
	path, err := exec.LookPath(p.name)
	if err != nil || testing.Short() {
		t.Skipf("%s is not on the PATH, or -short is set", p.name)
	}
	port := strconv.Itoa(Must(porttest.Reserve()))
	var output bytes.Buffer
	cmd := exec.Command(path, p.args(port)...)
	cmd.Dir = t.TempDir()
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + cmd.Dir}, p.env...)
	cmd.Stdout, cmd.Stderr = &output, &output
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait()
		close(exited)
	}()
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		<-exited
	})

	url := "http://" + host + ":" + port
	for timeout := time.After(startTimeout); !answers(url + p.health); {
		select {
		case <-exited:
			t.Fatalf("%s ended before it was ready:\n%s", p.name, &output)
		case <-timeout:
			t.Fatalf("%s was not ready in %s", p.name, startTimeout)
		case <-time.After(20 * time.Millisecond):
		}
	}
	return url
}

func answers(url string) bool {
	client := http.Client{Timeout: 5 * time.Second}
	response, err := client.Get(url)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode < http.StatusInternalServerError
}
