package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/internal/app/service"
	"github.com/pintail-data/pintail/internal/app/workspace"
	"github.com/pintail-data/pintail/internal/store"
)

// A namer lists what an argument may be, given those before it. Completion has
// no way to show errors, so a namer gives what it can.
type namer func(ctx context.Context, w *workspace.Workspace, args []string) []string

// completeArgs completes each argument with the namer in its place.
func (s *session) completeArgs(namers ...namer) cobra.CompletionFunc {
	return func(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) >= len(namers) {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return s.complete(namers[len(args)])(command, args, typed)
	}
}

func (s *session) complete(names namer) cobra.CompletionFunc {
	return func(command *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
		if isRemote() { // The project's names are not the server's.
			return nil, cobra.ShellCompDirectiveDefault
		}
		if s.enterDir() != nil {
			return nil, cobra.ShellCompDirectiveError
		}
		w, err := s.open(".")
		if err != nil {
			return nil, cobra.ShellCompDirectiveError
		}
		// Where no name fits, the shell offers files.
		return names(command.Context(), w, args), cobra.ShellCompDirectiveDefault
	}
}

func (s *session) completeFlag(command *cobra.Command, flag string, names namer) {
	_ = command.RegisterFlagCompletionFunc(flag, s.complete(names)) // It fails only for a flag that is not there.
}

func dagIDs(_ context.Context, w *workspace.Workspace, _ []string) (ids []string) {
	files, _ := w.Loader.All()
	for _, file := range files {
		for _, d := range w.Loader.Known(file) {
			ids = append(ids, d.ID)
		}
	}
	return ids
}

func taskIDs(_ context.Context, w *workspace.Workspace, args []string) (ids []string) {
	if len(args) == 0 {
		return nil
	}
	files, _ := w.Loader.All()
	for _, file := range slices.Insert(files, 0, args[0]) {
		for _, d := range w.Loader.Known(file) {
			if ids == nil && (file == args[0] || d.ID == args[0]) {
				for _, task := range d.Tasks {
					ids = append(ids, task.ID)
				}
			}
		}
	}
	return ids
}

func runIDs(ctx context.Context, w *workspace.Workspace, _ []string) (ids []string) {
	runs, _ := w.Runs(ctx, store.RunFilter{Limit: 50})
	for _, run := range runs {
		ids = append(ids, cobra.CompletionWithDesc(shortName(run), run.DagID+", "+string(run.State)))
	}
	return ids
}

func tasksOfRun(ctx context.Context, w *workspace.Workspace, args []string) (ids []string) {
	if run, err := findRun(ctx, service.NewLocal(w), args[0]); err == nil {
		instances, _ := w.Instances(ctx, run)
		for _, instance := range instances {
			ids = append(ids, instance.TaskID)
		}
	}
	return slices.Compact(ids)
}

func keysOf(kind connection.Kind) namer {
	return func(ctx context.Context, w *workspace.Workspace, _ []string) (keys []string) {
		entries, _ := w.Connections.List(ctx, kind)
		for _, entry := range entries {
			keys = append(keys, entry.Key)
		}
		return keys
	}
}

func poolNames(ctx context.Context, w *workspace.Workspace, _ []string) (names []string) {
	pools, _ := w.ListPools(ctx)
	for _, pool := range pools {
		names = append(names, pool.Name)
	}
	return names
}
