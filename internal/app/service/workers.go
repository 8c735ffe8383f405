package service

import (
	"context"
	"slices"

	"github.com/pintail-data/pintail/internal/api/wire"
	"github.com/pintail-data/pintail/internal/app/workspace"
	"github.com/pintail-data/pintail/internal/store"
)

// Workers lists servers, workers and queues.
func (s *Server) Workers(ctx context.Context, _ *struct{}) (*wire.FleetResponse, error) {
	fleet, err := s.workspace.Fleet(ctx)
	body := wire.FleetResponse{
		Clustered: s.workspace.IsClustered(), Servers: []wire.ServerResponse{}, Workers: []wire.WorkerResponse{}, Queues: []wire.QueueResponse{},
	}
	for _, m := range fleet.Members {
		member := wire.MemberResponse{ID: m.ID, Host: m.Host, PID: m.PID, Version: m.Version, StartedAt: m.Started.UTC(), LastSeen: m.Seen.UTC()}
		if m.Role == store.ServerRole {
			body.Servers = append(body.Servers, wire.ServerResponse{MemberResponse: member, Leader: m.Leads})
			continue
		}
		queues := make([]string, len(m.Queues))
		for i, name := range m.Queues {
			queues[i] = s.masker.Mask(name)
		}
		body.Workers = append(body.Workers, wire.WorkerResponse{MemberResponse: member, Queues: queues, Running: m.Running, Concurrency: m.Concurrency, Draining: m.Draining})
	}
	for _, queue := range fleet.Queues {
		body.Queues = append(body.Queues, s.describeQueue(queue))
	}
	return &body, err
}

func (s *Server) describeQueue(queue workspace.Queue) wire.QueueResponse {
	mask := s.masker.Mask
	return wire.QueueResponse{Name: mask(queue.Name), Queued: queue.Queued, Workers: queue.Workers, Advice: mask(queue.Advice)}
}

// AwaitedQueues lists the queues in which a task waits for a worker.
func (s *Server) AwaitedQueues(ctx context.Context, in *wire.TaskPath) (*wire.AwaitedResponse, error) {
	t, err := s.OpenTask(ctx, *in)
	if err != nil {
		return nil, err
	}
	reply := &wire.AwaitedResponse{Queues: []wire.QueueResponse{}}
	names, err := s.store.AwaitedQueues(ctx, t.run.Key, t.TaskID, t.MapIndex)
	if err != nil || len(names) == 0 {
		return reply, err
	}
	fleet, err := s.workspace.Fleet(ctx)
	for _, queue := range fleet.Queues {
		if queue.Queued > 0 && slices.Contains(names, queue.Name) {
			reply.Queues = append(reply.Queues, s.describeQueue(queue))
		}
	}
	return reply, err
}
