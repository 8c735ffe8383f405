package cli

import (
	"context"
	"os"
	"runtime/debug"
	"time"

	"github.com/spf13/cobra"

	"github.com/pintail-data/pintail/internal/app/workspace"
	_ "github.com/pintail-data/pintail/internal/lib/firstgc" // For a quick start.
	"github.com/pintail-data/pintail/internal/lib/restart"
)

// Program is Main for a process that does nothing else, and so may start copies of itself.
func Program(gather func() (workspace.Parts, error)) int {
	s := newSession(func() (workspace.Parts, error) {
		parts, err := gather()
		parts.Restartable = true
		return parts, err
	})
	if socket := restart.TaskSocket(); socket != nil {
		err := workspace.RunIsolated(context.Background(), socket, s.openWorkspace)
		defer func() { _ = s.err.Flush() }() // There is nowhere left to complain.
		return s.report(err)
	}
	s.supervises = !restart.IsService()
	done := restart.Begin()
	status := s.execute(os.Args[1:])
	done() // Not deferred, since a panic is a crash.
	return status
}

// supervised has a command do its work in a copy of the program, which is started again if it crashes.
// Being asked to stop is how such a command succeeds.
func (s *session) supervised(work func(*cobra.Command, []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		if !s.supervises {
			// A stop that cuts start-up short comes back as any error of the step that it met.
			if err := work(command, args); command.Context().Err() == nil {
				return err
			}
			return nil
		}
		defer time.AfterFunc(time.Second, debug.FreeOSMemory).Stop() // A supervisor is idle from then on.
		status, err := restart.Supervise(command.Context(), s.serviceLog())
		if status != 0 {
			return shownError{status}
		}
		return err
	}
}
