// Package cli is the command line. Results go to standard output, and progress
// to standard error.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/app/service"
	"github.com/pintail-data/pintail/internal/app/workspace"
	"github.com/pintail-data/pintail/internal/cli/view"
	"github.com/pintail-data/pintail/internal/lib/restart"
	"github.com/pintail-data/pintail/internal/lib/secret"
	"github.com/pintail-data/pintail/internal/model"
)

// Exit statuses, besides 0 for success.
const (
	exitFailed  = 1
	exitInvalid = 2
)

// A shownError ends a command that has already said what went wrong.
type shownError struct{ status int }

func (e shownError) Error() string { return fmt.Sprintf("exit status %d", e.status) }

// A session is one invocation of the program.
type session struct {
	// gather gives the parts, or what is wrong with the program's own DAGs.
	gather   func() (workspace.Parts, error)
	out, err *view.Screen

	dir   string
	json  bool
	quiet bool
	// environment is the value of --env, and leaveEnvironment is nil without it.
	environment      string
	leaveEnvironment func()
	// supervises says that serve and worker are to run in a copy of the program.
	supervises bool

	// startDir is where the user typed the command.
	startDir string
	// started says that the arguments were accepted.
	started bool
	// workspace and local are nil until a project on this machine is opened.
	workspace *workspace.Workspace
	local     *service.Local
}

// Main runs one command, and returns its exit status.
func Main(gather func() (workspace.Parts, error), args []string) int {
	return newSession(gather).execute(args)
}

func newSession(gather func() (workspace.Parts, error)) *session {
	return &session{gather: gather, out: view.NewScreen(os.Stdout), err: view.NewScreen(os.Stderr)}
}

func (s *session) execute(args []string) int {
	s.startDir, _ = os.Getwd() // Without it, paths are shown whole.
	defer func() { _ = os.Chdir(s.startDir) }()
	ctx, stop := interruptible()
	defer stop()
	root := s.rootCommand()
	root.SetArgs(args)
	command, err := root.ExecuteContextC(ctx)
	if err != nil && !s.started {
		err = model.Invalidf("%w\nRun `%s --help` for usage", err, command.CommandPath())
	}
	if s.workspace != nil {
		if closeErr := s.workspace.Close(); err == nil {
			err = closeErr
		}
	}
	if s.leaveEnvironment != nil {
		s.leaveEnvironment()
	}
	if flushErr := s.out.Flush(); err == nil {
		err = flushErr
	}
	status := s.report(err)
	_, _ = s.out.Flush(), s.err.Flush() // There is nowhere left to complain.
	return status
}

// Commands gives the tree of commands, for the manual to describe.
func Commands() *cobra.Command { return new(session).rootCommand() }

func (s *session) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "pintail",
		Short:         "Pintail runs data pipelines, with Airflow's model and DuckDB inside.",
		Example:       "  pintail init demo\n  pintail run demo/dags/sightings.yaml",
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(command *cobra.Command, _ []string) error {
			s.started = true
			return errors.Join(s.enterDir(), s.enterEnvironment(command))
		},
	}
	root.PersistentFlags().StringVarP(&s.dir, "directory", "C", "", "start in `DIR` instead of the current folder")
	root.PersistentFlags().StringVar(&s.environment, "env", "", "work in the environment `NAME`, which reads the main one's data and never changes it")
	root.PersistentFlags().BoolVar(&s.json, "json", false, "print one JSON document")
	_ = root.MarkPersistentFlagDirname("directory")
	add := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, command := range commands {
			command.GroupID = title
			root.AddCommand(command)
		}
	}
	cobra.EnableCommandSorting = false
	add("Pipelines:", s.initCommand(), s.runCommand(), s.checkCommand(), s.lineageCommand(), s.renderCommand(), s.nextCommand(), s.schemaCommand(), s.dbtCommand())
	add("Server:", append([]*cobra.Command{s.serveCommand(), s.workerCommand(), s.workersCommand()}, s.controlCommands()...)...)
	add("History:", s.runsCommand(), s.logsCommand(), s.retryCommand(), s.cancelCommand())
	add("Data:", s.queryCommand(), s.diffCommand(), s.databasesCommand(), s.fsCommand(), s.syncCommand())
	add("Settings:", s.connectionsCommand(), s.variablesCommand(), s.poolsCommand(), s.usersCommand(), s.storeCommand())
	root.AddCommand(s.versionCommand())
	return root
}

// interruptible gives a context that the first stop signal ends. A second one
// ends the process, which is safe as any crash is.
func interruptible() (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) {
		signal.Notify(signals, syscall.SIGHUP)
	}
	go func() {
		select {
		case <-signals:
		case <-ctx.Done():
		}
		// Ctrl-C reaches a service twice: from the terminal, and from its supervisor.
		if !restart.IsService() {
			signal.Stop(signals)
		}
		cancel(errors.New("interrupted"))
	}()
	return ctx, func() { cancel(nil) }
}

// report shows an error, and gives the exit status that goes with it.
func (s *session) report(err error) int {
	if err == nil {
		return 0
	}
	if shown, ok := errors.AsType[shownError](err); ok {
		return shown.status
	}
	masker := &secret.Masker{}
	if s.workspace != nil {
		masker = s.workspace.Masker
	}
	var problems model.Problems
	if problem, ok := errors.AsType[*model.Problem](err); ok {
		problems = model.Problems{problem}
	} else if !errors.As(err, &problems) {
		problems = model.Problems{{Message: err.Error()}}
	}
	s.err.Problems(problems.Masked(masker.Mask))
	if s.json && !s.out.Used() {
		s.out.JSON(masker.Value(new(dag.Object).Set("error", err.Error())))
	}
	if model.IsInvalid(err) {
		return exitInvalid
	}
	return exitFailed
}
