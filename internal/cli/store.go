package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/app/workspace"
	"github.com/pintail-data/pintail/internal/lib/secret"
	"github.com/pintail-data/pintail/internal/store"
)

func (s *session) storeCommand() *cobra.Command {
	return family("store", "Move the project's state to PostgreSQL", &cobra.Command{
		Use:   "copy",
		Short: "Copy this home's history, users and secrets into the PostgreSQL of " + store.URLVariable,
		Args:  cobra.NoArgs, RunE: s.inProject(s.copyStore),
	})
}

func (s *session) copyStore(ctx context.Context, w *workspace.Workspace, _ []string) error {
	copied, err := w.CopyStore(ctx)
	if err != nil {
		return err
	}
	runs, users, secrets := copied.Rows["runs"], copied.Rows["users"], copied.Rows["secrets"]
	s.result(new(dag.Object).Set("runs", runs).Set("users", users).Set("secrets", secrets).Set("files", int64(copied.Files)),
		"Copied the store to PostgreSQL (runs: %d, users: %d, secrets: %d, files to the shared path: %d).", runs, users, secrets, copied.Files)
	for _, path := range copied.Databases {
		s.err.Note("%s stays on this machine, so run a worker here, or move it and run `pintail databases claim`.", s.shorten(path))
	}
	if os.Getenv(secret.KeyVariable) != "" {
		s.err.Note("Secrets stay encrypted. Give every server and worker the same %s as this command has.", secret.KeyVariable)
	} else if _, err := os.Stat(w.KeyFile()); err == nil {
		s.err.Note("Secrets stay encrypted. On every other machine, set %s to the text of %s.", secret.KeyVariable, s.shorten(w.KeyFile()))
	}
	return nil
}
