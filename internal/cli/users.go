package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/api/auth"
	"github.com/pintail-data/pintail/internal/app/workspace"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/store"
)

func (s *session) usersCommand() *cobra.Command {
	return family("users", "List, add, change and delete the server's users",
		&cobra.Command{Use: "list", Short: "List users", Args: cobra.NoArgs, RunE: s.inStore(s.listUsers)},
		&cobra.Command{Use: "get NAME", Short: "Show a user", Args: cobra.ExactArgs(1), RunE: s.inStore(s.getUser)},
		s.addUserCommand(), s.setUserCommand(),
		&cobra.Command{Use: "delete NAME", Short: "Delete a user and their tokens", Args: cobra.ExactArgs(1), RunE: s.inStore(s.deleteUser)},
		s.tokenCommand(),
	)
}

func (s *session) inStore(act func(context.Context, *store.Store, []string) error) func(*cobra.Command, []string) error {
	return s.inProject(func(ctx context.Context, w *workspace.Workspace, args []string) error {
		stored, err := w.Store(ctx)
		if err != nil {
			return err
		}
		return act(ctx, stored, args)
	})
}

func (s *session) listUsers(ctx context.Context, stored *store.Store, _ []string) error {
	users, err := stored.Users(ctx)
	if err != nil {
		return err
	}
	columns := []string{"username", "role", "source"}
	if slices.ContainsFunc(users, func(user store.User) bool { return len(user.Reads) > 0 }) {
		columns = append(columns, "read")
	}
	rows := make([][]any, len(users))
	for i, user := range users {
		rows[i] = []any{user.Name, user.Role, user.Source(), readsOf(user)}[:len(columns)]
	}
	s.list("users", columns, rows)
	return nil
}

func (s *session) getUser(ctx context.Context, stored *store.Store, args []string) error {
	user, err := stored.User(ctx, args[0])
	if err != nil {
		return err
	}
	s.record(new(dag.Object).Set("username", user.Name).Set("role", user.Role).Set("source", user.Source()).Set("read", readsOf(user)).
		Set("created_at", user.CreatedAt.Format(time.RFC3339)))
	return nil
}

func readsOf(user store.User) []any {
	reads := make([]any, len(user.Reads))
	for i, connID := range user.Reads {
		reads[i] = connID
	}
	return reads
}

// withReads is inStore for a command with --read. It first refuses a connection that can have no readers.
func (s *session) withReads(reads *[]string, act func(context.Context, *store.Store, []string) error) func(*cobra.Command, []string) error {
	return s.inProject(func(ctx context.Context, w *workspace.Workspace, args []string) error {
		stored, err := w.Store(ctx)
		if err != nil {
			return err
		}
		if *reads, err = auth.CleanReads(*reads); err != nil {
			return err
		}
		for _, connID := range *reads {
			if err := w.Databases.CheckReadable(ctx, connID); err != nil {
				return model.Invalidf("--read: %w", err)
			}
		}
		return act(ctx, stored, args)
	})
}

func (s *session) addUserCommand() *cobra.Command {
	var role, password string
	var reads []string
	command := &cobra.Command{
		Use: "add NAME", Short: "Add a user", Args: cobra.ExactArgs(1),
		RunE: s.withReads(&reads, func(ctx context.Context, stored *store.Store, args []string) (err error) {
			if err := auth.Role(role).Check(); err != nil {
				return err
			}
			if password, err = readPassword(ctx, password); err != nil {
				return err
			}
			if err := auth.AddUser(ctx, stored, args[0], auth.Role(role), password); err != nil {
				return err
			}
			if err := auth.SetReads(ctx, stored, args[0], reads); err != nil {
				return err
			}
			return s.userChanged(ctx, stored, "Added user %s.", args[0], auth.DescribeReads(auth.DescribeChange(auth.Role(role), ""), reads))
		}),
	}
	command.Flags().StringVar(&role, "role", string(auth.Viewer), "viewer, operator or admin")
	command.Flags().StringSliceVar(&reads, "read", nil, "a DuckDB connection, by its `CONN_ID`, whose tables the user may read; may be repeated")
	command.Flags().StringVar(&password, "password", "", "the password (default: standard input, or a prompt)")
	return command
}

func (s *session) setUserCommand() *cobra.Command {
	var role, password string
	var reads []string
	command := &cobra.Command{
		Use: "set NAME", Short: "Change a user's password, role, or right to read", Args: cobra.ExactArgs(1),
		RunE: s.withReads(&reads, func(ctx context.Context, stored *store.Store, args []string) (err error) {
			if role == "" && reads == nil || password != "" {
				if password, err = readPassword(ctx, password); err != nil {
					return err
				}
			}
			if err := auth.ChangeUser(ctx, stored, args[0], auth.Role(role), password); err != nil {
				return err
			}
			if err := auth.SetReads(ctx, stored, args[0], reads); err != nil {
				return err
			}
			return s.userChanged(ctx, stored, "Changed user %s.", args[0], auth.DescribeReads(auth.DescribeChange(auth.Role(role), password), reads))
		}),
	}
	command.Flags().StringVar(&role, "role", "", "viewer, operator or admin")
	command.Flags().StringSliceVar(&reads, "read", nil, "each `CONN_ID` whose tables the user may read, in place of those before; '' for none")
	command.Flags().StringVar(&password, "password", "", "the new password (default without --role or --read: standard input, or a prompt)")
	return command
}

func (s *session) deleteUser(ctx context.Context, stored *store.Store, args []string) error {
	if err := stored.DeleteUser(ctx, args[0]); err != nil {
		return err
	}
	return s.userChanged(ctx, stored, "Deleted user %s.", args[0], "")
}

func (s *session) tokenCommand() *cobra.Command {
	var name string
	command := &cobra.Command{
		Use: "token NAME", Short: "Make an API token for a user, and print it once", Args: cobra.ExactArgs(1),
		RunE: s.inStore(func(ctx context.Context, stored *store.Store, args []string) error {
			text, token, err := auth.NewAPIToken(ctx, stored, args[0], name, time.Time{})
			if err != nil {
				return err
			}
			if s.json {
				s.out.JSON(new(dag.Object).Set("id", token.ID).Set("username", token.User).Set("name", name).Set("token", text))
			} else if _, err := fmt.Println(text); err != nil {
				return err
			}
			return auditCommand(ctx, stored, "Made an API token for "+args[0]+".", "token "+token.String())
		}),
	}
	command.Flags().StringVar(&name, "name", "command line", "what the token is for")
	return command
}

func (s *session) userChanged(ctx context.Context, stored *store.Store, format, name, detail string) error {
	s.confirm(format, name)
	return auditCommand(ctx, stored, fmt.Sprintf(format, name), detail)
}

func auditCommand(ctx context.Context, stored *store.Store, action, detail string) error {
	return stored.Audit(ctx, store.AuditEntry{At: time.Now(), Method: "CLI", Action: action, Detail: detail})
}

// readPassword gives the flag's value or, if that is empty or "-", asks for one.
func readPassword(ctx context.Context, flag string) (password string, err error) {
	switch {
	case flag != "" && flag != "-":
		return flag, nil
	case term.IsTerminal(int(os.Stdin.Fd())):
		password, err = promptPassword(ctx)
	default:
		password, err = textOrInput("-")
	}
	if password = strings.TrimRight(password, "\r\n"); err == nil && password == "" {
		err = model.Invalidf("no password was given; use --password, or send it on standard input")
	}
	return password, err
}

func promptPassword(ctx context.Context) (string, error) {
	input := int(os.Stdin.Fd())
	before, err := term.GetState(input)
	if err != nil {
		return "", err
	}
	fmt.Fprint(os.Stderr, "Password: ")
	defer fmt.Fprintln(os.Stderr)
	var typed []byte
	done := make(chan error, 1)
	go func() {
		var err error
		typed, err = term.ReadPassword(input)
		done <- err
	}()
	select {
	case err := <-done:
		return string(typed), err
	case <-ctx.Done(): // The read cannot be cancelled, and has left echo off.
		return "", errors.Join(context.Cause(ctx), term.Restore(input, before))
	}
}
