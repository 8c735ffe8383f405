package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/internal/api/wire"
	"github.com/pintail-data/pintail/internal/app/querysocket"
	"github.com/pintail-data/pintail/internal/app/service"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/model"
)

// terminalRows keeps a careless query from flooding a terminal.
const terminalRows = 1000

func (s *session) queryCommand() *cobra.Command {
	var connID string
	var limit int
	var command *cobra.Command
	command = &cobra.Command{
		Use:     "query SQL",
		Short:   "Query a connection",
		Example: "  pintail query 'SHOW TABLES'\n  pintail query --json --conn-id lake - < report.sql",
		Args:    cobra.ExactArgs(1),
		RunE: s.with(func(ctx context.Context, at service.Service, args []string) error {
			if limit < 0 {
				return model.Invalidf("--limit must be 0 or more")
			} else if !command.Flags().Changed("limit") && s.out.IsTerminal() {
				limit = terminalRows
			}
			sql, err := textOrInput(args[0])
			if err != nil {
				return err
			}
			waiting := func(message string) {
				if message != "" {
					s.err.Note("%s", message)
				}
			}
			printer := s.out.Grid()
			if s.json {
				printer = s.out.JSONRows()
			}
			end, err := s.query(ctx, at, wire.QueryBody{SQL: sql, ConnID: connID, Limit: &limit}, waiting, printer)
			if err != nil && ctx.Err() != nil {
				err = context.Cause(ctx)
			}
			if err == nil {
				printer.End()
				_ = s.out.Flush() // So that the two streams come in order; Main reports any error.
				if end.Truncated {
					s.err.Note("There are more rows than these %d. To see them all, add --limit 0.", limit)
				}
				if len(end.Masked) > 0 {
					s.err.Note("A secret is shown as *** in %d cell(s).", len(end.Masked))
				}
			} else {
				printer.Fail(err)
			}
			return err
		}),
	}
	command.Flags().StringVar(&connID, "conn-id", db.DefaultConnID, "the connection's `ID`")
	command.Flags().IntVar(&limit, "limit", 0, "print at most `N` rows, or all with 0 (default: 1000 to a terminal, and else all)")
	s.completeFlag(command, "conn-id", keysOf(connection.Connections))
	return command
}

func (s *session) query(ctx context.Context, at service.Service, query wire.QueryBody, waiting func(string), sink database.RowSink) (wire.RowsEnd, error) {
	if isRemote() {
		return at.Query(ctx, query, waiting, sink)
	}
	return querysocket.Query(ctx, s.workspace, query, waiting, sink)
}

// textOrInput gives an argument, or standard input if the argument is "-".
func textOrInput(arg string) (string, error) {
	if arg != "-" {
		return arg, nil
	}
	// A read cannot be cancelled, and Ctrl-C must not wait for the input's end.
	interrupted, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	var text []byte
	done := make(chan error, 1)
	go func() {
		var err error
		text, err = io.ReadAll(os.Stdin)
		done <- err
	}()
	select {
	case err := <-done:
		return string(text), err
	case <-interrupted.Done():
		return "", errors.New("interrupted")
	}
}
