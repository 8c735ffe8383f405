package cli

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/api/client"
	"github.com/pintail-data/pintail/internal/app/workspace"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/project"
)

// enterEnvironment puts --env where the project, and any program that a task starts, will find it.
func (s *session) enterEnvironment(command *cobra.Command) error {
	if command.Root().PersistentFlags().Changed("env") {
		before, wasSet := os.LookupEnv(project.EnvironmentVariable)
		s.leaveEnvironment = func() {
			if _ = os.Unsetenv(project.EnvironmentVariable); wasSet {
				_ = os.Setenv(project.EnvironmentVariable, before) // It was valid before.
			}
		}
		if err := os.Setenv(project.EnvironmentVariable, s.environment); err != nil {
			return model.Invalid(err)
		}
	}
	if isRemote() && os.Getenv(project.EnvironmentVariable) != "" {
		return client.Unsupported("an environment (--env or " + project.EnvironmentVariable + ")")
	}
	return nil
}

func (s *session) diffCommand() *cobra.Command {
	var connID string
	var key []string
	command := &cobra.Command{
		Use:     "diff TABLE --env NAME",
		Short:   "Show how an environment's table differs from the main one's",
		Example: "  pintail diff sales --env dev --key order_id",
		Args:    cobra.ExactArgs(1),
		RunE: s.inProject(func(ctx context.Context, w *workspace.Workspace, args []string) error {
			if w.Environment == "" {
				return model.Invalidf("diff compares an environment with the main one; name it with --env")
			}
			d, err := w.Diff(ctx, dag.Table{ConnID: connID, Name: args[0]}, key)
			if err != nil {
				return err
			}
			s.result(diffJSON(d), "%s", describeDiff(args[0], d))
			if s.json || d.Sample == nil || len(d.Sample.Values) == 0 {
				return nil
			}
			for i, row := range d.Sample.Values {
				d.Sample.Values[i], _ = w.Connections.MaskRow(row)
			}
			grid := s.out.Grid()
			defer grid.End()
			return db.Replay(d.Sample, grid)
		}),
	}
	command.Flags().StringSliceVar(&key, "key", nil, "the `COLUMN` that tells rows apart, so that changed rows are found; may be repeated")
	command.Flags().StringVar(&connID, "conn-id", db.DefaultConnID, "the connection's `ID`")
	s.completeFlag(command, "conn-id", keysOf(connection.Connections))
	return command
}

func diffJSON(d *db.Difference) *dag.Object {
	names := func(columns []dag.Column) []any {
		list := []any{}
		for _, column := range columns {
			list = append(list, column.Name)
		}
		return list
	}
	var retyped []dag.Column
	for _, column := range d.Retyped {
		retyped = append(retyped, column.Column)
	}
	return new(dag.Object).Set("added", d.Added).Set("removed", d.Removed).Set("changed", d.Changed).Set("columns",
		new(dag.Object).Set("added", names(d.AddedColumns)).Set("removed", names(d.RemovedColumns)).Set("retyped", names(retyped)))
}

func describeDiff(table string, d *db.Difference) string {
	lines := []string{fmt.Sprintf("%s: %d row(s) added, %d removed and %d changed.", table, d.Added, d.Removed, d.Changed)}
	for _, column := range d.AddedColumns {
		lines = append(lines, fmt.Sprintf("Column %s (%s) is added.", column.Name, column.Type))
	}
	for _, column := range d.RemovedColumns {
		lines = append(lines, fmt.Sprintf("Column %s (%s) is removed.", column.Name, column.Type))
	}
	for _, column := range d.Retyped {
		lines = append(lines, fmt.Sprintf("Column %s is %s, and was %s.", column.Name, column.Type, column.Was))
	}
	if len(lines) == 1 && d.Added+d.Removed+d.Changed == 0 {
		return table + " is the same as in the main environment."
	}
	return strings.Join(lines, "\n")
}
