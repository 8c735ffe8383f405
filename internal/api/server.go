// Package api is the HTTP server: logins and users here, and the routes of its
// subpackages, all behind the frame of package route.
package api

import (
	"context"
	"log/slog"
	"net/http"
	"sync"

	airflowapi "github.com/pintail-data/pintail/internal/api/airflow"
	"github.com/pintail-data/pintail/internal/api/auth"
	"github.com/pintail-data/pintail/internal/api/native"
	"github.com/pintail-data/pintail/internal/api/route"
	"github.com/pintail-data/pintail/internal/app/service"
	"github.com/pintail-data/pintail/internal/app/workspace"
	"github.com/pintail-data/pintail/internal/run/scheduler"
	"github.com/pintail-data/pintail/internal/store"
)

// Options are what the server serves.
type Options struct {
	Workspace *workspace.Workspace
	Scheduler *scheduler.Scheduler
	Log       *slog.Logger
	Version   string
	// Gate, if it is set, is shared with other ways in, so that failed logins count once.
	Gate *auth.Gate
}

// A server has the routes that decide who gets in.
type server struct {
	workspace *workspace.Workspace
	store     *store.Store
	gate      *auth.Gate
	signOn    *auth.SignOn
	log       *slog.Logger
	// changing is held from reading a user until changing them.
	changing sync.Mutex
}

// New returns the handler of every route.
func New(ctx context.Context, options Options) (http.Handler, error) {
	w := options.Workspace
	stored, err := w.Store(ctx)
	if err != nil {
		return nil, err
	}
	s := &server{workspace: w, store: stored, gate: options.Gate, signOn: auth.NewSignOn(stored), log: options.Log}
	if s.gate == nil {
		s.gate = auth.NewGate(stored)
	}
	r := route.New(route.Config{
		Version: options.Version, Log: options.Log, Masker: w.Masker, Identify: s.identify, Audit: stored.Audit,
	})
	s.addLogins(r)
	s.addSignOn(r)
	s.addUsers(r)
	s.addTokens(r)
	s.addAudit(r)
	addPages(r)
	svc := service.NewServer(w, options.Scheduler)
	airflowapi.Register(r, w, options.Scheduler, svc, options.Version)
	native.Register(r, w, options.Scheduler, svc, options.Version)
	return r, nil
}
