package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/pintail-data/pintail/internal/api/client"
	"github.com/pintail-data/pintail/internal/app/service"
)

// isRemote reports whether commands act on a server, and not on the project.
func isRemote() bool { return os.Getenv("PINTAIL_URL") != "" }

// service gives the server that PINTAIL_URL names, or else the project here.
func (s *session) service() (service.Service, error) {
	if isRemote() {
		return client.New(os.Getenv("PINTAIL_URL"), os.Getenv("PINTAIL_TOKEN"))
	}
	_, err := s.open(".")
	return s.local, err
}

// with runs a command's work on the service.
func (s *session) with(act func(context.Context, service.Service, []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		at, err := s.service()
		if err != nil {
			return err
		}
		return act(command.Context(), at, args)
	}
}
