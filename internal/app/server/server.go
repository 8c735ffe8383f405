// Package server runs the parts of `pintail serve` side by side, and stops them in order.
package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"runtime/debug"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pintail-data/pintail/internal/api"
	"github.com/pintail-data/pintail/internal/api/auth"
	"github.com/pintail-data/pintail/internal/app/workspace"
	"github.com/pintail-data/pintail/internal/lib/restart"
	"github.com/pintail-data/pintail/internal/lib/secret"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/notify"
	"github.com/pintail-data/pintail/internal/run/retention"
)

// Options say how to serve.
type Options struct {
	Listen, Version string
	// SQL is the address of the SQL port, in place of the setting sql_listen.
	SQL string
	Log *slog.Logger
	// Work, unless nil, has the process be a worker.
	Work *workspace.Work
	// ShowPassword is given the first admin's password, if one had to be made up.
	ShowPassword func(string)
}

// Serve serves a project until ctx ends. The API stays up while tasks drain.
func Serve(ctx context.Context, w *workspace.Workspace, options Options) error {
	log := options.Log
	slog.SetDefault(log)
	if err := w.CheckShared(ctx); err != nil {
		return err
	}
	if w.IsClustered() {
		w.Placement.Abstain()
	}
	s, err := w.Scheduler(ctx, log)
	if err != nil {
		return err
	}
	release, err := w.BecomeServer(ctx, s)
	if err != nil {
		return err
	}
	defer release()
	listener, url, err := listen(w, options.Listen)
	if err != nil {
		return err
	}
	defer func() { _ = listener.Close() }()
	port := &sqlPort{workspace: w, store: s.Store, gate: auth.NewGate(s.Store)}
	if address := cmp.Or(options.SQL, w.Settings().SQLListen); address != "" {
		if err := port.listen(address); err != nil {
			return err
		}
		defer func() { _ = port.listener.Close() }()
		log.Info("answering SQL", "address", port.listener.Addr().String())
	}
	password, err := auth.EnsureAdmin(ctx, s.Store, w.Getenv(secret.AdminPasswordVariable))
	if err != nil {
		return err
	} else if password != "" {
		options.ShowPassword(password)
	}

	// The rest outlives the scheduler, so that what ends during a drain is seen and told.
	rest, stopRest := context.WithCancel(context.WithoutCancel(ctx))
	defer stopRest()
	handler, err := api.New(rest, api.Options{Workspace: w, Scheduler: s, Log: log, Version: options.Version, Gate: port.gate})
	if err != nil {
		return err
	}
	restart.Ready()
	log.Info("serving", "url", url, "dags", len(s.Library.Snapshot().DAGs), "project", w.Dir)
	// An idle server would keep for ever what only start-up needed.
	defer time.AfterFunc(retention.FirstPass+time.Second/2, debug.FreeOSMemory).Stop()

	group, ctx := errgroup.WithContext(ctx)
	backgroundJobs := []func(context.Context){
		func(ctx context.Context) { notify.Serve(ctx, s, cmp.Or(w.Settings().BaseURL, url)) },
		func(ctx context.Context) { retention.Serve(ctx, s) },
	}
	scheduling, stopScheduling := context.WithCancel(rest)
	defer stopScheduling()
	group.Go(func() error {
		defer stopScheduling()
		if options.Work != nil {
			return Work(ctx, w, options) // Its tasks drain first, and are recorded as they end.
		}
		<-ctx.Done()
		return nil
	})
	group.Go(func() error {
		defer stopRest()
		return w.Schedule(scheduling, s, options.Version, backgroundJobs...)
	})
	group.Go(func() error { return serveHTTP(rest, listener, handler, log) })
	if port.listener != nil {
		group.Go(func() error { return port.serve(rest, log) })
	}
	return group.Wait()
}

// tlsConfig is nil unless tls is set.
func tlsConfig(w *workspace.Workspace, protocols ...string) (*tls.Config, error) {
	settings := w.Settings()
	if settings.TLSCert == "" && settings.TLSKey == "" {
		return nil, nil
	}
	certificate, err := tls.LoadX509KeyPair(settings.TLSCert, settings.TLSKey)
	if err != nil {
		return nil, model.Invalidf("tls needs a cert and a key: %w", err)
	}
	return &tls.Config{Certificates: []tls.Certificate{certificate}, NextProtos: protocols}, nil
}

func listen(w *workspace.Workspace, address string) (listener net.Listener, url string, err error) {
	secure, err := tlsConfig(w, "h2", "http/1.1")
	if err != nil {
		return nil, "", err
	}
	if listener, err = restart.Listen(address); err != nil {
		return nil, "", fmt.Errorf("%w; choose another address with --listen", err)
	}
	if secure != nil {
		return tls.NewListener(listener, secure), "https://" + listener.Addr().String(), nil
	}
	return listener, "http://" + listener.Addr().String(), nil
}

// serveHTTP serves until ctx ends, which also ends streams and queries.
func serveHTTP(ctx context.Context, listener net.Listener, handler http.Handler, log *slog.Logger) error {
	server := &http.Server{
		Handler: handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute,
		BaseContext: func(net.Listener) context.Context { return ctx },
		ErrorLog:    slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	if err := server.Shutdown(grace); errors.Is(err, context.DeadlineExceeded) {
		return server.Close()
	}
	return nil
}
