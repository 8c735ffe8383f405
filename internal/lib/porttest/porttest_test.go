package porttest

import (
	"net"
	"os/exec"
	"strconv"
	"sync"
	"testing"
)

func TestAReservedPortIsTakenOnlyByItsNumber(t *testing.T) {
	seen := map[int]bool{}
	for range 500 { // Enough for ports that are merely free to repeat.
		port, err := Reserve()
		if err != nil || seen[port] {
			t.Fatalf("got %d after %d others: %v", port, len(seen), err)
		}
		seen[port] = true
		listener, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(port))
		if err != nil {
			t.Fatal(err)
		}
		_ = listener.Close()
	}
}

func TestNothingListensOnAReservedPortWhileProgramsStart(t *testing.T) {
	var starting sync.WaitGroup
	t.Cleanup(starting.Wait)
	for range 2 {
		starting.Go(func() {
			for t.Context().Err() == nil {
				_ = exec.Command("true").Run()
			}
		})
	}
	for range 300 {
		port, err := Reserve()
		if err != nil {
			t.Fatal(err)
		}
		if conn, err := net.Dial("tcp", "127.0.0.1:"+strconv.Itoa(port)); err == nil {
			t.Fatalf("port %d still takes connections: %v", port, conn.Close())
		}
	}
}
