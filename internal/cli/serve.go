package cli

import (
	"context"
	"log/slog"
	"net"
	"os"

	"github.com/spf13/cobra"

	"github.com/pintail-data/pintail/internal/app/querysocket"
	"github.com/pintail-data/pintail/internal/app/server"
	"github.com/pintail-data/pintail/internal/app/workspace"
	"github.com/pintail-data/pintail/internal/model"
)

func (s *session) serveCommand() *cobra.Command {
	options := server.Options{Version: version()}
	var works bool
	var work workspace.Work
	command := &cobra.Command{
		Use:   "serve",
		Short: "Run DAGs on their schedules, and serve the UI and the API",
		Long: "Run DAGs on their schedules, and serve the UI and the API. Logs go to standard error, as JSON with --json.\n" +
			"The first start makes the user admin, with PINTAIL_ADMIN_PASSWORD or a password that it shows once.",
		Args: cobra.NoArgs,
		RunE: s.supervised(s.inProject(func(ctx context.Context, w *workspace.Workspace, _ []string) error {
			if _, _, err := net.SplitHostPort(options.Listen); err != nil {
				return model.Invalidf("--listen takes HOST:PORT, such as 127.0.0.1:8080: %w", err)
			}
			if options.Log = s.serviceLog(); works {
				if err := checkWork(w, work); err != nil {
					return err
				}
				options.Work = &work
			}
			options.ShowPassword = func(password string) {
				s.out.Line("Log in as admin with this password, which is not shown again: %s", password)
				_ = s.out.Flush() // Main reports any error.
			}
			defer querysocket.Serve(ctx, w)()
			return server.Serve(ctx, w, options)
		})),
	}
	command.Flags().StringVar(&options.Listen, "listen", "127.0.0.1:8080", "the `ADDRESS` to listen on")
	command.Flags().StringVar(&options.SQL, "sql", "", "answer PostgreSQL's protocol at this `ADDRESS`, such as 127.0.0.1:5433 (default: the setting sql_listen)")
	command.Flags().BoolVar(&works, "worker", false, "on PostgreSQL, be a worker too; --queue and --concurrency imply it")
	addWorkFlags(command.Flags(), &work)
	command.PreRun = func(*cobra.Command, []string) {
		works = works || command.Flags().Changed("queue") || command.Flags().Changed("concurrency")
	}
	return command
}

// serviceLog is the log of a process that runs until it is stopped.
func (s *session) serviceLog() *slog.Logger {
	if s.json {
		return slog.New(slog.NewJSONHandler(os.Stderr, nil))
	}
	return slog.New(slog.NewTextHandler(os.Stderr, nil))
}
