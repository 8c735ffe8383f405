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
	"github.com/pintail-data/pintail/internal/api/wire"
	"github.com/pintail-data/pintail/internal/app/service"
	"github.com/pintail-data/pintail/internal/db"
)

func (s *session) queryCommand() *cobra.Command {
	var connID string
	command := &cobra.Command{
		Use:     "query SQL",
		Short:   "Query a connection",
		Example: "  pintail query 'SHOW TABLES'\n  pintail query --json --conn-id lake - < report.sql",
		Args:    cobra.ExactArgs(1),
		RunE: s.with(func(ctx context.Context, at service.Service, args []string) error {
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
			end, err := at.Query(ctx, wire.QueryBody{SQL: sql, ConnID: connID, Limit: new(0)}, waiting, printer)
			if err != nil && ctx.Err() != nil {
				err = context.Cause(ctx)
			}
			if err == nil {
				printer.End()
				if len(end.Masked) > 0 {
					_ = s.out.Flush() // So that the two streams come in order; Main reports any error.
					s.err.Note("A secret is shown as *** in %d cell(s).", len(end.Masked))
				}
			} else {
				printer.Fail(err)
			}
			return err
		}),
	}
	command.Flags().StringVar(&connID, "conn-id", db.DefaultConnID, "the connection's `ID`")
	s.completeFlag(command, "conn-id", keysOf(connection.Connections))
	return command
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
