package native

import (
	"context"
	"slices"
	"time"

	"github.com/pintail-data/pintail/internal/api/route"
	"github.com/pintail-data/pintail/internal/app/workspace"
	"github.com/pintail-data/pintail/internal/store"
)

type fleetResponse struct {
	Clustered bool             `json:"clustered" doc:"False on SQLite, where the server runs the tasks itself and the lists are empty."`
	Servers   []serverResponse `json:"servers"`
	Workers   []workerResponse `json:"workers"`
	Queues    []queueResponse  `json:"queues"`
}

// MemberResponse is what is said of servers and workers alike.
type MemberResponse struct {
	ID        string    `json:"id"`
	Host      string    `json:"host"`
	PID       int       `json:"pid"`
	Version   string    `json:"version"`
	StartedAt time.Time `json:"started_at"`
	LastSeen  time.Time `json:"last_seen"`
}

type serverResponse struct {
	MemberResponse
	Leader bool `json:"leader"`
}

type workerResponse struct {
	MemberResponse
	Queues      []string `json:"queues"`
	Running     int      `json:"running"`
	Concurrency int      `json:"concurrency"`
	Draining    bool     `json:"draining"`
}

type queueResponse struct {
	Name    string `json:"name"`
	Queued  int    `json:"queued"`
	Workers int    `json:"workers" doc:"Those that take the queue and are not draining."`
	Advice  string `json:"advice,omitempty" doc:"What to start, if tasks wait and no worker takes them."`
}

func (x *server) listWorkers(ctx context.Context, _ *struct{}) (*route.Reply[fleetResponse], error) {
	fleet, err := x.workspace.Fleet(ctx)
	body := fleetResponse{x.workspace.IsClustered(), []serverResponse{}, []workerResponse{}, []queueResponse{}}
	for _, m := range fleet.Members {
		member := MemberResponse{m.ID, m.Host, m.PID, m.Version, m.Started.UTC(), m.Seen.UTC()}
		if m.Role == store.ServerRole {
			body.Servers = append(body.Servers, serverResponse{member, m.Leads})
			continue
		}
		queues := make([]string, len(m.Queues))
		for i, name := range m.Queues {
			queues[i] = x.workspace.Masker.Mask(name)
		}
		body.Workers = append(body.Workers, workerResponse{member, queues, m.Running, m.Concurrency, m.Draining})
	}
	for _, queue := range fleet.Queues {
		body.Queues = append(body.Queues, x.describeQueue(queue))
	}
	return &route.Reply[fleetResponse]{Body: body}, err
}

func (x *server) describeQueue(queue workspace.Queue) queueResponse {
	mask := x.workspace.Masker.Mask
	return queueResponse{mask(queue.Name), queue.Queued, queue.Workers, mask(queue.Advice)}
}

type awaitedResponse struct {
	Queues []queueResponse `json:"queues"`
}

func (x *server) listAwaitedQueues(ctx context.Context, in *TaskPath) (*route.Reply[awaitedResponse], error) {
	t, err := x.openTask(ctx, *in)
	if err != nil {
		return nil, err
	}
	reply := &route.Reply[awaitedResponse]{Body: awaitedResponse{[]queueResponse{}}}
	names, err := x.scheduler.Store.AwaitedQueues(ctx, t.run.Key, t.TaskID, t.MapIndex)
	if err != nil || len(names) == 0 {
		return reply, err
	}
	fleet, err := x.workspace.Fleet(ctx)
	for _, queue := range fleet.Queues {
		if queue.Queued > 0 && slices.Contains(names, queue.Name) {
			reply.Body.Queues = append(reply.Body.Queues, x.describeQueue(queue))
		}
	}
	return reply, err
}

// writeFleet writes the gauges of a cluster.
func (m *meter) writeFleet(fleet workspace.Fleet, gauge func(name string, value int)) {
	var leads, servers, workers, slots, running int
	if m.scheduler.Leads() {
		leads = 1
	}
	for _, member := range fleet.Members {
		running += member.Running
		if member.Role == store.ServerRole {
			servers++
		} else if !member.Draining {
			workers, slots = workers+1, slots+member.Concurrency
		}
	}
	gauge("pintail_leader", leads)
	gauge("pintail_servers", servers)
	gauge("pintail_workers", workers)
	gauge("pintail_worker_slots", slots)
	gauge("pintail_tasks_running", running)
	for _, queue := range fleet.Queues {
		gauge(labelled("pintail_queue_tasks", "queue", m.describeQueue(queue).Name), queue.Queued)
	}
	for _, queue := range fleet.Queues {
		gauge(labelled("pintail_queue_workers", "queue", m.describeQueue(queue).Name), queue.Workers)
	}
}
