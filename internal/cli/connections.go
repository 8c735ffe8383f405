package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/app/service"
	"github.com/pintail-data/pintail/internal/model"
)

func (s *session) connectionsCommand() *cobra.Command {
	return family("connections", "List, add, import, test and delete connections",
		&cobra.Command{Use: "list", Short: "List connections", Args: cobra.NoArgs, RunE: s.with(s.listConnections)},
		s.getConnectionCommand(),
		s.addConnectionCommand(),
		s.importCommand(connection.Connections),
		s.deleteSecretCommand(connection.Connections, "delete ID"),
		&cobra.Command{
			Use: "test ID [PATH]", Short: "Open a connection, and say whether it works", Args: cobra.RangeArgs(1, 2),
			Example:           "  pintail connections test warehouse\n  pintail connections test aws_default s3://bucket",
			ValidArgsFunction: s.completeArgs(keysOf(connection.Connections)),
			RunE: s.with(func(ctx context.Context, at service.Service, args []string) error {
				err := at.TestConnection(ctx, args[0], strings.Join(args[1:], ""))
				if err == nil {
					s.confirm("Connection %s works.", args[0])
				}
				return err
			}),
		},
	)
}

func (s *session) listConnections(ctx context.Context, at service.Service, _ []string) error {
	entries, err := at.Entries(ctx, connection.Connections)
	if err != nil {
		return err
	}
	rows := make([][]any, len(entries))
	for i, entry := range entries {
		if entry.Err != nil {
			s.err.Note("%v", entry.Err)
		}
		c, _ := connection.Parse(entry.Key, entry.Text) // One that is broken has no fields.
		rows[i] = []any{entry.Key, c.Type, c.Host, c.Schema, entry.Source}
	}
	s.list("connections", []string{"conn_id", "conn_type", "host", "schema", "source"}, rows)
	return nil
}

func (s *session) getConnectionCommand() *cobra.Command {
	var showSecrets bool
	command := &cobra.Command{
		Use: "get ID", Short: "Show a connection's fields", Args: cobra.ExactArgs(1),
		ValidArgsFunction: s.completeArgs(keysOf(connection.Connections)),
		RunE: s.with(func(ctx context.Context, at service.Service, args []string) error {
			c, err := at.Connection(ctx, args[0], showSecrets)
			if err != nil {
				return err
			}
			s.record(c.Fields())
			return nil
		}),
	}
	command.Flags().BoolVar(&showSecrets, "show-secrets", false, "show passwords and tokens")
	return command
}

func (s *session) addConnectionCommand() *cobra.Command {
	// The flags are Airflow's. Each field has one, and two take a whole connection.
	fields := []string{"type", "host", "login", "password", "schema", "port", "extra", "description"}
	var whole string
	command := &cobra.Command{
		Use: "add ID [URI|JSON|-]", Short: "Store a connection, encrypted, in place of any of that id", Args: cobra.RangeArgs(1, 2),
		Example: "  pintail connections add lake duckdb://lake.duckdb\n" +
			"  pintail connections add lake --conn-type duckdb --conn-host lake.duckdb\n" +
			"  pintail connections add lake - < lake.json",
	}
	command.Flags().StringVar(&whole, "conn-uri", "", "the whole connection, as a URI")
	command.Flags().StringVar(&whole, "conn-json", "", "the whole connection, as JSON")
	for _, field := range fields {
		command.Flags().String("conn-"+field, "", "the connection's "+field)
	}
	command.RunE = s.with(func(ctx context.Context, at service.Service, args []string) error {
		given := &dag.Object{}
		for _, field := range fields {
			if flag := command.Flag("conn-" + field); flag.Changed {
				given.Set(strings.Replace(field, "type", "conn_type", 1), flag.Value.String())
			}
		}
		forms := args[1:]
		if whole != "" {
			forms = append(forms, whole)
		}
		if given.Len() > 0 {
			forms = append(forms, string(dag.AppendJSON(nil, given)))
		}
		if len(forms) != 1 {
			return model.Invalidf("give the connection once: as a URI, as JSON, or field by field from --conn-type on")
		}
		text, err := textOrInput(forms[0])
		if err != nil {
			return err
		}
		text = strings.TrimSpace(text)
		if c, err := connection.Parse(args[0], text); err != nil {
			return model.Invalid(err)
		} else if c.Type == "" {
			return model.Invalidf("the connection has no type; start its URI with one, as in duckdb://lake.duckdb, or set conn_type")
		}
		return s.storeSecret(ctx, at, connection.Connections, args[0], text)
	})
	return command
}
