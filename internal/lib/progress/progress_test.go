package progress

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyLongWorkIsReported(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var said []string
		meter := New("reading", func(message string) { said = append(said, message) })
		for range 5 {
			time.Sleep(time.Second)
			meter.Add(1500)
		}
		if want := []string{"reading: 3,000 rows, 1,500 rows/s", "reading: 6,000 rows, 1,500 rows/s"}; !slices.Equal(said, want) {
			t.Errorf("got %q, want %q", said, want)
		}
	})
}
