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
	"github.com/pintail-data/pintail/internal/api/client"
	"github.com/pintail-data/pintail/internal/db"
)

// A querier runs SQL on a connection.
type querier interface {
	Query(ctx context.Context, request db.Request, sql string, sink database.RowSink) error
}

func (s *session) queryCommand() *cobra.Command {
	var connID string
	command := &cobra.Command{
		Use:     "query SQL",
		Short:   "Query a connection",
		Example: "  pintail query 'SHOW TABLES'\n  pintail query --json --conn-id lake - < report.sql",
		Args:    cobra.ExactArgs(1),
		RunE: with(s.site, func(ctx context.Context, at site, args []string) error {
			sql, err := textOrInput(args[0])
			if err != nil {
				return err
			}
			notify := func(message string) { s.err.Note("%s", s.masker().Mask(message)) }
			masked := 0
			mask := func(cell any) any {
				row, hidden := s.masker().Row([]any{cell})
				masked += len(hidden)
				return row[0]
			}
			printer := s.out.Grid(mask)
			if s.json {
				printer = s.out.JSONRows(mask)
			}
			err = at.Query(ctx, db.Request{ConnID: connID, Notify: notify}, sql, printer)
			if err != nil && ctx.Err() != nil {
				err = context.Cause(ctx)
			}
			if err == nil {
				printer.End()
				if masked > 0 {
					_ = s.out.Flush() // So that the two streams come in order; Main reports any error.
					notify(client.MaskedNote(masked))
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
