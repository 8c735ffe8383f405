package webclient

import (
	"testing"

	"golang.org/x/time/rate"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/internal/lib/connstate"
)

func TestClientsOfAConnectionShareItsRateLimit(t *testing.T) {
	conn := connection.Connection{ID: "api"}.WithState(&connstate.State{})
	for limit, want := range map[string]rate.Limit{"5/s": 5, "120 / minute": 2, "10/20s": 0.5, "3600/h": 1, "5": 0, "0/s": 0, "fast": 0, "5/": 0} {
		first, err := limiterOf(conn, limit)
		second, _ := limiterOf(conn, limit)
		if (err != nil) != (want == 0) || err == nil && (first != second || first.Limit() != want) {
			t.Errorf("%s: got %v and %v, with %v", limit, first, second, err)
		}
	}
}
