package cli

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/pintail-data/pintail/internal/app/workspace"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/store"
)

func (s *session) workersCommand() *cobra.Command {
	return &cobra.Command{Use: "workers", Short: "List the servers and workers that share PostgreSQL", Args: cobra.NoArgs, RunE: s.inProject(s.listWorkers)}
}

func (s *session) listWorkers(ctx context.Context, w *workspace.Workspace, _ []string) error {
	if !w.IsClustered() {
		return model.Invalidf("workers share a store on PostgreSQL, so set %s", store.URLVariable)
	}
	fleet, err := w.Fleet(ctx)
	if err != nil {
		return err
	}
	rows := make([][]any, len(fleet.Members))
	for i, m := range fleet.Members {
		state := "working"
		switch {
		case m.Leads:
			state = "leading"
		case m.Role == store.ServerRole:
			state = "standby"
		case m.Draining:
			state = "draining"
		}
		var queues any = strings.Join(m.Queues, ", ")
		if s.json {
			names := make([]any, len(m.Queues))
			for j, name := range m.Queues {
				names[j] = name
			}
			queues = names
		}
		rows[i] = []any{m.Role, m.Host, int64(m.PID), m.Version, state, w.Masker.Value(queues), int64(m.Running), int64(m.Concurrency), m.Seen.UTC().Format(time.RFC3339)}
	}
	s.list("servers or workers", []string{"role", "host", "pid", "version", "state", "queues", "running", "concurrency", "last_seen"}, rows)
	_ = s.out.Flush() // So that the two streams come in order; Main reports any error.
	for _, queue := range fleet.Queues {
		if queue.Advice != "" {
			s.err.Note("Queue %s has %d waiting. %s", w.Masker.Mask(queue.Name), queue.Queued, w.Masker.Mask(queue.Advice))
		}
	}
	return nil
}
