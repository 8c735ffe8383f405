package porttest

import (
	"net"
	"strconv"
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
