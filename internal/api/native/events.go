package native

import (
	"fmt"
	"net/http"
	"time"

	"github.com/pintail-data/pintail/internal/api/route"
	"github.com/pintail-data/pintail/internal/api/wire"
	"github.com/pintail-data/pintail/internal/run/events"
)

// keepAlive is also the longest that a quiet stream outlives its login.
const keepAlive = 10 * time.Second

// An eventStream serves the scheduler's events.
type eventStream struct{ *server }

func newEventStream(x *server) *eventStream { return &eventStream{x} }

func (s *eventStream) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	events := s.scheduler.Events.Subscribe(req.Context())
	quiet := time.NewTicker(keepAlive)
	defer quiet.Stop()
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no")
	dagID, runID := req.URL.Query().Get("dag_id"), req.URL.Query().Get("run_id")
	err := push(w, []byte(": connected\n\n"))
	for err == nil && req.Method != http.MethodHead {
		select {
		case <-route.Stopping(req.Context()):
			return
		case <-quiet.C:
			err = push(w, []byte(": keep-alive\n\n"))
		case event, open := <-events:
			if !open {
				return
			}
			if (dagID == "" || dagID == event.DagID) && (runID == "" || runID == event.RunID) {
				err = push(w, s.frame(event))
			}
		}
	}
}

func (s *eventStream) frame(event events.Event) []byte {
	data, _ := wire.Marshal(s.service.DescribeEvent(event)) // It holds only texts, numbers and times.
	return fmt.Appendf(nil, "event: %s\ndata: %s\n\n", event.Kind, data)
}
