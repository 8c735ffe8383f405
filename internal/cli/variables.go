package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/app/service"
)

func (s *session) variablesCommand() *cobra.Command {
	return family("variables", "List, add, import and delete variables",
		&cobra.Command{Use: "list", Short: "List variables", Args: cobra.NoArgs, RunE: s.with(s.listVariables)},
		s.getVariableCommand(),
		&cobra.Command{
			Use: "add KEY VALUE|-", Aliases: []string{"set"}, Args: cobra.ExactArgs(2),
			Short: "Store a variable, encrypted, in place of any of that key",
			RunE: s.with(func(ctx context.Context, at service.Service, args []string) error {
				value, err := textOrInput(args[1])
				if err != nil {
					return err
				}
				if args[1] == "-" {
					value = strings.TrimRight(value, "\r\n")
				}
				return s.storeSecret(ctx, at, connection.Variables, args[0], value)
			}),
		},
		s.importCommand(connection.Variables),
		s.deleteSecretCommand(connection.Variables, "delete KEY"),
	)
}

func (s *session) listVariables(ctx context.Context, at service.Service, _ []string) error {
	entries, err := at.Entries(ctx, connection.Variables)
	if err != nil {
		return err
	}
	rows := make([][]any, len(entries))
	for i, entry := range entries {
		if entry.Err != nil {
			s.err.Note("%v", entry.Err)
		}
		rows[i] = []any{entry.Key, entry.Text, entry.Source}
	}
	s.list("variables", []string{"key", "value", "source"}, rows)
	return nil
}

func (s *session) getVariableCommand() *cobra.Command {
	var showSecrets bool
	command := &cobra.Command{
		Use: "get KEY", Short: "Print a variable", Args: cobra.ExactArgs(1),
		ValidArgsFunction: s.completeArgs(keysOf(connection.Variables)),
		RunE: s.with(func(ctx context.Context, at service.Service, args []string) error {
			value, err := at.Variable(ctx, args[0], showSecrets)
			if err != nil {
				return err
			}
			if s.json {
				s.out.JSON(new(dag.Object).Set("key", args[0]).Set("value", value))
			} else {
				s.out.Line("%s", value)
			}
			return nil
		}),
	}
	command.Flags().BoolVar(&showSecrets, "show-secrets", false, "show the value even if it is a secret")
	return command
}
