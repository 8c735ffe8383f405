package cli

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pintail-data/pintail/internal/api/client"
	"github.com/pintail-data/pintail/internal/app/service"
	"github.com/pintail-data/pintail/internal/app/workspace"
	"github.com/pintail-data/pintail/internal/lib/suggest"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/project"
	"github.com/pintail-data/pintail/internal/project/load"
)

func (s *session) enterDir() error {
	if s.dir == "" {
		return nil
	}
	dir := s.dir
	s.dir = ""
	return model.Invalid(os.Chdir(dir))
}

// open opens the project that a file or folder belongs to.
func (s *session) open(path string) (*workspace.Workspace, error) {
	dir, err := project.Find(path)
	if err != nil {
		return nil, model.Invalid(err)
	}
	if s.workspace, err = s.openWorkspace(dir); err == nil {
		s.local = service.NewLocal(s.workspace)
	}
	return s.workspace, err
}

// openWorkspace also enters the project's folder, since DuckDB and users' Go code
// resolve relative paths against the process's own.
func (s *session) openWorkspace(dir string) (*workspace.Workspace, error) {
	parts, err := s.gather()
	if err != nil {
		return nil, model.Invalid(err)
	}
	w, err := workspace.Open(dir, project.ProcessEnv(), parts)
	if err != nil {
		return nil, err
	}
	return w, os.Chdir(w.Dir)
}

// An action is a command's work, in the project of the current folder.
type action func(ctx context.Context, w *workspace.Workspace, args []string) error

// inProject is for commands that change a home, and have no remote form.
func (s *session) inProject(act action) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		if isRemote() {
			return client.Unsupported("`" + command.CommandPath() + "`")
		}
		w, err := s.open(".")
		if err != nil {
			return err
		}
		return act(command.Context(), w, args)
	}
}

// openDAG loads the DAG that a file, an id or FILE.py:ID names, and opens its project.
func (s *session) openDAG(ctx context.Context, name string) (*workspace.Workspace, *model.DAG, error) {
	var chosen string
	if file, id, chooses := strings.Cut(name, ".py:"); chooses {
		name, chosen = file+".py", id
	}
	info, statErr := os.Stat(name)
	// A bare word is an id, even where a program or a folder has that name.
	isFile := statErr == nil && !info.IsDir() && strings.ContainsAny(name, "./")
	if !isFile && namesFile(name) {
		if statErr == nil {
			return nil, nil, model.Invalidf("%s is a folder; name a DAG file or a DAG id", name)
		}
		neighbours, _ := filepath.Glob(filepath.Join(filepath.Dir(name), "*.*y*"))
		return nil, nil, model.Invalidf("there is no file %s%s", name, suggest.Hint(name, neighbours))
	}
	start := "."
	if isFile {
		start = name
	}
	start, err := filepath.Abs(start)
	if err != nil {
		return nil, nil, err
	}
	w, err := s.open(start)
	if err != nil {
		return nil, nil, err
	}
	var d *model.DAG
	if isFile {
		d, err = w.Loader.Pick(ctx, start, chosen)
	} else {
		d, err = w.Loader.Find(ctx, name)
	}
	if err != nil {
		w.LearnSecrets(ctx) // The error quotes the file.
	}
	return w, d, model.Invalid(err)
}

func namesFile(name string) bool {
	return load.NamesDAGFile(name) || strings.ContainsAny(name, "/:")
}

// commandFor formats a command so that it reaches this project from where the
// user is.
func (s *session) commandFor(args ...string) string {
	words := []string{programName()}
	if here, err := project.Find(s.startDir); s.workspace != nil && (err != nil || here != s.workspace.Dir) {
		words = append(words, "-C", s.shorten(s.workspace.Dir))
	}
	if s.environment != "" {
		words = append(words, "--env", s.environment)
	}
	return commandLine(append(words, args...)...)
}

// programName is what the user typed to start this program, which may be one of
// their own.
func programName() string {
	if name := filepath.Base(os.Args[0]); name == "pintail" {
		return name
	}
	return os.Args[0]
}

// commandLine joins words so that a shell reads them back.
func commandLine(words ...string) string {
	for i, word := range words {
		if strings.ContainsAny(word, " \t\n\"'\\$`&|;<>()[]{}*?!#~") {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}

// shorten makes a path relative to where the user is, if it lies below there.
func (s *session) shorten(path string) string {
	if relative, err := filepath.Rel(s.startDir, path); err == nil && filepath.IsLocal(relative) && !isRemote() {
		return relative
	}
	return path
}

// family makes a command that only holds others.
func family(use, short string, members ...*cobra.Command) *cobra.Command {
	command := &cobra.Command{
		Use: use, Short: short, Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	command.AddCommand(members...)
	return command
}
