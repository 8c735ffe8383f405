package remote

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os/exec"
	"strings"
	"time"

	"github.com/pintail-data/pintail/internal/connectors/cloudquery/spec"
	"github.com/pintail-data/pintail/internal/lib/process"
)

const (
	pollInterval = 5 * time.Millisecond
	// exitLimit is how long after a plugin's connection its process may end. It
	// allows for the five seconds that a child which ignores SIGINT is given.
	exitLimit = 8 * time.Second
	// unixRefusal is in the JavaScript SDK's answer to --network unix.
	unixRefusal = `Argument: network, Given: "unix"`
)

// A program is a local plugin's process.
type program struct {
	socket    socket
	output    *output
	interrupt context.CancelFunc
	// ended is closed once exit is set and all output has been read.
	ended chan struct{}
	exit  error
}

// startProgram returns once the plugin listens.
func startProgram(ctx context.Context, launch Launch, p *spec.Plugin) (*program, error) {
	path, err := exec.LookPath(p.Path)
	if err != nil {
		return nil, fmt.Errorf("path must be a plugin's program, such as ./plugin: %w", err)
	}
	started, err := tryProgram(ctx, launch, p.Name, path, func(s socket) []string { return []string{"--network", "unix", "--address", string(s)} })
	if err != nil && strings.Contains(err.Error(), unixRefusal) {
		// The SDK hands its address to gRPC unread, so it can have a private socket after all.
		return tryProgram(ctx, launch, p.Name, path, func(s socket) []string { return []string{"--address", s.address()} })
	}
	return started, err
}

func tryProgram(ctx context.Context, launch Launch, name, path string, listenFlags func(socket) []string) (*program, error) {
	socket, err := newSocket()
	if err != nil {
		return nil, err
	}
	life, interrupt := context.WithCancel(context.WithoutCancel(ctx))
	p := &program{socket: socket, output: &output{name: name}, interrupt: interrupt, ended: make(chan struct{})}
	stdout, stderr := &lineWriter{emit: p.output.add}, &lineWriter{emit: p.output.add}
	command := process.Command{
		Path:   path,
		Args:   append([]string{path, "serve", "--log-level", "info", "--log-format", "json", "--no-sentry"}, listenFlags(socket)...),
		Env:    []string{"CQ_TELEMETRY_LEVEL=none"},
		Stdout: stdout, Stderr: stderr, Interrupt: true,
	}
	go func() {
		defer close(p.ended)
		p.exit = launch.Processes.Run(life, command)
		stdout.flush()
		stderr.flush()
	}()
	if err := p.awaitListening(ctx, launch.StartLimit); err != nil {
		p.stop()
		return nil, err
	}
	p.output.copyTo(launch.Log)
	return p, nil
}

func (p *program) awaitListening(ctx context.Context, limit time.Duration) error {
	timeout := time.After(limit)
	for {
		if connection, err := new(net.Dialer).DialContext(ctx, "unix", string(p.socket)); err == nil {
			return connection.Close()
		}
		select {
		case <-time.After(pollInterval):
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-p.ended:
			return p.exitError("before it listened")
		case <-timeout:
			p.stop()
			return fmt.Errorf("the plugin did not listen at its --address within %s; %s", limit, p.output.ending())
		}
	}
}

func (p *program) endsSoon() bool {
	select {
	case <-p.ended:
		return true
	case <-time.After(exitLimit):
		return false
	}
}

// exitError says how the plugin ended, with the end of its output.
func (p *program) exitError(when string) error {
	exit := p.exit
	if exit == nil {
		exit = errors.New("exit status 0")
	}
	return fmt.Errorf("the plugin ended %s (%w); %s", when, exit, p.output.ending())
}

func (p *program) stop() {
	p.interrupt()
	<-p.ended
	_ = p.socket.remove() // An empty temporary folder is no reason to fail a sync.
}
