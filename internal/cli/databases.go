package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/internal/api/client"
	"github.com/pintail-data/pintail/internal/cluster/placement"
	"github.com/pintail-data/pintail/internal/model"
)

func (s *session) databasesCommand() *cobra.Command {
	connections := s.completeArgs(keysOf(connection.Connections))
	return family("databases", "Say which machine has each database file",
		&cobra.Command{Use: "list", Short: "List the files, and where they live", Args: cobra.NoArgs, RunE: s.withPlacement(s.listDatabases)},
		&cobra.Command{
			Use: "claim NAME", Short: "Make this machine's copy of a file the one that counts", Args: cobra.ExactArgs(1),
			Example:           "  pintail databases claim duckdb_default\n  pintail databases claim data/lake.duckdb",
			ValidArgsFunction: connections, RunE: s.withPlacement(s.claimDatabase),
		},
		&cobra.Command{
			Use: "forget NAME", Short: "Give up a file whose machine is gone", Args: cobra.ExactArgs(1),
			ValidArgsFunction: connections, RunE: s.withPlacement(s.forgetDatabase),
		},
	)
}

func (s *session) withPlacement(act func(context.Context, *placement.Placement, []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		if isRemote() {
			return client.Unsupported("`pintail databases`")
		}
		w, err := s.open(".")
		if err != nil {
			return err
		}
		if w.Placement == nil {
			return model.Invalidf("every database file is on this machine, as PINTAIL_DATABASE_URL is not set")
		}
		return act(command.Context(), w.Placement, args)
	}
}

func (s *session) listDatabases(ctx context.Context, p *placement.Placement, _ []string) error {
	files, err := p.List(ctx)
	if err != nil {
		return err
	}
	rows := make([][]any, len(files))
	for i, file := range files {
		rows[i] = []any{file.Name, file.Host, file.Path, int64(file.Workers), int64(file.Waiting)}
	}
	s.list("claimed files", []string{"name", "host", "path", "workers", "waiting"}, rows)
	return nil
}

func (s *session) claimDatabase(ctx context.Context, p *placement.Placement, args []string) error {
	path, err := p.Seize(ctx, args[0])
	if err == nil {
		s.confirm("Claimed %s. Its tasks go to the workers that see this disk.", path)
	}
	return err
}

func (s *session) forgetDatabase(ctx context.Context, p *placement.Placement, args []string) error {
	claim, err := p.Forget(ctx, args[0])
	if err == nil {
		s.confirm("Forgot %s on %s. The next task to write it starts a new one.", claim.Path, claim.Host)
	}
	return err
}
