package server

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/pintail-data/pintail/internal/api/auth"
	"github.com/pintail-data/pintail/internal/app/workspace"
	"github.com/pintail-data/pintail/internal/db/gateway"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/store"
)

// An sqlPort joins the gateway to the server's users and its audit log.
type sqlPort struct {
	workspace *workspace.Workspace
	store     *store.Store
	gate      *auth.Gate
	listener  net.Listener
	secure    *tls.Config
}

func (p *sqlPort) listen(address string) (err error) {
	if p.secure, err = tlsConfig(p.workspace); err != nil {
		return err
	}
	at, err := gateway.Address(address, p.secure)
	if err != nil {
		return model.Invalidf("--sql and sql_listen: %w", err)
	}
	if p.listener, err = net.Listen("tcp", at.String()); err != nil {
		return fmt.Errorf("%w; choose another address with --sql", err)
	}
	return nil
}

func (p *sqlPort) serve(ctx context.Context, log *slog.Logger) error {
	databases := gateway.Databases{Manager: p.workspace.Databases, Mask: p.workspace.Masker.Mask}
	server := gateway.Server{Databases: databases, TLS: p.secure, Authenticate: p.authenticate, Log: log}
	return server.Serve(ctx, p.listener)
}

func (p *sqlPort) authenticate(ctx context.Context, login gateway.Login) (func(context.Context) (bool, error), error) {
	credential, err := p.gate.Authenticate(ctx, login.Address, login.User, login.Password)
	holds := func(ctx context.Context) (bool, error) { return credential.MayRead(ctx, login.Database) }
	allowed := false
	if err == nil {
		allowed, err = holds(ctx)
	}
	entry := store.AuditEntry{
		At: time.Now(), User: credential.Name, Token: credential.APIToken, Address: login.Address, Method: "SQL",
		Action: "Log in to the SQL port", Detail: fmt.Sprintf("user %.100q, connection %.100q", login.User, login.Database), Status: http.StatusOK,
	}
	switch _, isThrottled := errors.AsType[auth.ThrottledError](err); {
	case isThrottled: // A flood must not fill the audit log.
		return nil, gateway.Errorf(gateway.NotAuthorized, "%v", err)
	case errors.Is(err, auth.ErrWrongLogin):
		entry.Status, err = http.StatusUnauthorized, gateway.Errorf(gateway.WrongPassword, "password authentication failed: %v", err)
	case err != nil:
		return nil, err
	case !allowed:
		entry.Status, err = http.StatusForbidden, gateway.Errorf(gateway.NotPermitted,
			"permission denied for database %q; an admin can allow it with `pintail users set %s --read CONN_ID`", login.Database, login.User)
	default:
		p.workspace.LearnSecrets(ctx)
	}
	return holds, errors.Join(err, p.store.Audit(ctx, entry))
}
