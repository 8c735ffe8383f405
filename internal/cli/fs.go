package cli

import (
	"context"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/cli/view"
	"github.com/pintail-data/pintail/storage"
)

func (s *session) fsCommand() *cobra.Command {
	var recursive bool
	ls := s.onPaths("ls [PATH|GLOB]", "List a folder, or a glob's matches", cobra.MaximumNArgs(1),
		func(ctx context.Context, files *storage.Client, paths []dag.Path) error {
			return s.listFiles(ctx, files, paths[0], recursive)
		})
	rm := s.onPaths("rm PATH|GLOB...", "Delete files, or with -r, folders", cobra.MinimumNArgs(1),
		func(ctx context.Context, files *storage.Client, paths []dag.Path) error {
			return s.eachPath("Deleted", paths, func(path dag.Path) ([]dag.Path, error) { return files.Delete(ctx, path, recursive) })
		})
	for _, command := range []*cobra.Command{ls, rm} {
		command.Flags().BoolVarP(&recursive, "recursive", "r", false, "take in everything below a folder")
	}
	return family("fs", "Work with files on disk, in buckets and on the web",
		ls,
		s.onPaths("cat PATH...", "Print files", cobra.MinimumNArgs(1), s.printFiles),
		s.transferCommand("cp", "Copy", "Copied", (*storage.Client).Copy),
		s.transferCommand("mv", "Move", "Moved", (*storage.Client).Move),
		rm,
		s.onPaths("mkdir PATH...", "Make folders, and their buckets", cobra.MinimumNArgs(1),
			func(ctx context.Context, files *storage.Client, paths []dag.Path) error {
				for _, path := range paths {
					if err := files.Mkdir(ctx, path); err != nil {
						return err
					}
				}
				s.confirm("Made %s.", view.Count(len(paths), "folder"))
				return nil
			}),
	)
}

// onPaths makes a command whose arguments are paths. As in any shell command,
// relative ones start from the current folder, which is also the default.
func (s *session) onPaths(use, short string, count cobra.PositionalArgs, act func(context.Context, *storage.Client, []dag.Path) error) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Args: count, RunE: func(command *cobra.Command, args []string) error {
		here, err := os.Getwd()
		if err != nil {
			return err
		}
		w, err := s.open(".")
		if err != nil {
			return err
		}
		if len(args) == 0 {
			args = []string{"."}
		}
		paths := make([]dag.Path, len(args))
		for i, arg := range args {
			if err := paths[i].Compose([]dag.Piece{{Text: arg}}); err != nil {
				return err
			}
		}
		if err := os.Chdir(here); err != nil {
			return err
		}
		return act(command.Context(), w.Files, paths)
	}}
}

func (s *session) listFiles(ctx context.Context, files *storage.Client, path dag.Path, recursive bool) error {
	printer := s.out.Grid()
	if s.json {
		printer = s.out.JSONRows()
	}
	_ = printer.Columns([]dag.Column{{Name: "size"}, {Name: "modified"}, {Name: "url"}}) // It only notes them.
	for info, err := range files.Browse(ctx, path, recursive) {
		if err != nil {
			printer.Fail(s.workspace.Masker.Error(err))
			return err
		}
		var size, modified any = "", ""
		if s.json {
			size, modified = nil, nil
		}
		url := info.Path.Clean().URL
		if info.IsDir {
			url = strings.TrimSuffix(url, "/") + "/"
		} else if info.Size >= 0 {
			size = info.Size
		}
		if s.json {
			url = s.workspace.Masker.Mask(url)
		}
		if !info.Modified.IsZero() {
			modified = info.Modified.UTC().Format(time.RFC3339)
		}
		if err := printer.Row([]any{size, modified, url}); err != nil {
			return err
		}
	}
	printer.End()
	return nil
}

func (s *session) printFiles(ctx context.Context, files *storage.Client, paths []dag.Path) error {
	for _, path := range paths {
		content, err := files.Open(ctx, path)
		if err != nil {
			return err
		}
		_, err = io.Copy(s.out, content)
		if _ = content.Close(); err != nil {
			return err
		}
	}
	return nil
}

type transferMethod func(*storage.Client, context.Context, dag.Path, dag.Path, storage.Progress) ([]dag.Path, error)

func (s *session) transferCommand(name, verb, past string, transfer transferMethod) *cobra.Command {
	command := s.onPaths(name+" FROM... TO", verb+" files, a glob's matches or a folder's contents", cobra.MinimumNArgs(2),
		func(ctx context.Context, files *storage.Client, paths []dag.Path) error {
			sources, to := paths[:len(paths)-1], paths[len(paths)-1]
			if len(sources) > 1 {
				to.URL = strings.TrimSuffix(to.URL, "/") + "/"
			}
			return s.eachPath(past, sources, func(from dag.Path) ([]dag.Path, error) {
				bar := s.err.Bar(from.Name())
				defer bar.Close()
				return transfer(files, ctx, from, to, func(t storage.Transferred) { bar.Update(t.Files, t.TotalFiles, t.Bytes, t.TotalBytes) })
			})
		})
	// Folders need no flag, but fingers add one.
	command.Flags().BoolP("recursive", "r", false, "")
	_ = command.Flags().MarkHidden("recursive")
	return command
}

// eachPath does work on each path, and reports the files that it touched.
func (s *session) eachPath(did string, paths []dag.Path, work func(dag.Path) ([]dag.Path, error)) error {
	touched := []any{}
	for _, path := range paths {
		files, err := work(path)
		if err != nil {
			return err
		}
		for _, file := range files {
			touched = append(touched, file)
		}
	}
	if s.json {
		s.out.JSON(s.workspace.Masker.Value(touched))
	} else {
		s.out.Done("%s %s.", did, view.Count(len(touched), "file"))
	}
	return nil
}
