package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pintail-data/pintail/internal/app/querysocket"
	"github.com/pintail-data/pintail/internal/app/server"
	"github.com/pintail-data/pintail/internal/app/workspace"
	"github.com/pintail-data/pintail/internal/cluster"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/store"
)

func (s *session) workerCommand() *cobra.Command {
	var work workspace.Work
	command := &cobra.Command{
		Use:   "worker",
		Short: "Take tasks from PostgreSQL, and run them",
		Long: "Take tasks from the PostgreSQL in " + store.URLVariable + ", and run them in this project.\n" +
			"On SIGTERM it takes no more, and gives those that are running drain_timeout to end.",
		Args: cobra.NoArgs,
		RunE: s.supervised(s.inProject(func(ctx context.Context, w *workspace.Workspace, _ []string) error {
			if err := checkWork(w, work); err != nil {
				return err
			}
			defer querysocket.Serve(ctx, w)()
			return server.Work(ctx, w, server.Options{Version: version(), Log: s.serviceLog(), Work: &work})
		})),
	}
	addWorkFlags(command.Flags(), &work)
	return command
}

func addWorkFlags(flags *pflag.FlagSet, work *workspace.Work) {
	flags.StringSliceVar(&work.Queues, "queue", []string{cluster.DefaultQueue}, "a `NAME` of a queue to take tasks from; repeat it for more")
	flags.IntVar(&work.Concurrency, "concurrency", 16, "the most tasks to run at once")
}

func checkWork(w *workspace.Workspace, work workspace.Work) error {
	switch {
	case !w.IsClustered():
		return model.Invalidf("workers share a store on PostgreSQL, so set %s; on one machine, pintail serve runs the tasks itself", store.URLVariable)
	case work.Concurrency < 1 || work.Concurrency > cluster.MostConcurrency:
		return model.Invalidf("--concurrency must be from 1 to %d", cluster.MostConcurrency)
	case len(work.Queues) == 0 || slices.ContainsFunc(work.Queues, func(name string) bool { return name == "" || name != strings.TrimSpace(name) }):
		return model.Invalidf("--queue needs a name, with no space around it")
	}
	return nil
}
