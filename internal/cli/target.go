package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/pintail-data/pintail/internal/api/client"
	"github.com/pintail-data/pintail/internal/lib/secret"
	"github.com/pintail-data/pintail/internal/model"
)

// isRemote reports whether commands act on a server, and not on the project.
func isRemote() bool { return os.Getenv("PINTAIL_URL") != "" }

func connect() (*client.Client, error) {
	return client.New(os.Getenv("PINTAIL_URL"), os.Getenv("PINTAIL_TOKEN"))
}

// onlyLocal refuses what a remote server cannot do.
func onlyLocal(what string) error {
	return model.Invalidf("%s does not work on a remote server; unset PINTAIL_URL to act on the project here", what)
}

// with runs a command's work on whatever open gives.
func with[T any](open func(context.Context) (T, error), act func(context.Context, T, []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		target, err := open(command.Context())
		if err != nil {
			return err
		}
		return act(command.Context(), target, args)
	}
}

// A site is where commands act: the project here, or a remote server.
type site interface {
	history
	settings
	querier
}

func (s *session) site(context.Context) (site, error) {
	if isRemote() {
		return connect()
	}
	w, err := s.open(".")
	return localSite{w}, err
}

// controller is apart from site because here it has to load every DAG.
func (s *session) controller(ctx context.Context) (controller, error) {
	if isRemote() {
		return connect()
	}
	w, err := s.open(".")
	if err != nil {
		return nil, err
	}
	return newLocalControl(ctx, w)
}

// masker hides the project's secrets. A remote server has hidden its own.
func (s *session) masker() *secret.Masker {
	if s.workspace == nil {
		return &secret.Masker{}
	}
	return s.workspace.Masker
}
