// Package placement keeps each DuckDB or SQLite file on one machine. The first
// process to write a file claims it. From then on its tasks go to the workers
// that share that disk, and others reach it by RPC.
package placement

import (
	"context"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/internal/run/execute"
	"github.com/pintail-data/pintail/internal/store"
)

// A Placement is one process's view of where the files are.
type Placement struct {
	// Dir is the project's folder.
	Dir      string
	Store    func(context.Context) (*store.Store, error)
	Executor *execute.Executor

	mu sync.Mutex
	// abstains is set in a server, and queues in a worker.
	abstains bool
	queues   []string
	// sentBack counts how often the worker has declined each attempt.
	sentBack map[string]int

	queuesMu sync.Mutex
	// fileQueues has the files' queues that the worker takes, as of fileQueuesAt.
	fileQueues   []string
	fileQueuesAt time.Time

	// silentAt has the time when each address last failed to answer soon.
	silentAt sync.Map
}

// Abstain keeps the process from claiming files, unless it has a worker. A
// server runs no tasks, so they could never reach a file of its own.
func (p *Placement) Abstain() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.abstains = true
}

func (p *Placement) takes(queue string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Contains(p.queues, queue)
}

func (p *Placement) role() (works, abstains bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.queues != nil, p.abstains && p.queues == nil
}

func (p *Placement) mayClaim(file database.File) bool {
	_, abstains := p.role()
	return !abstains && (file.Queue == "" || p.takes(file.Queue))
}

// A site is what is known of where a file lives.
type site struct {
	database.File
	names []string
	// claim has no token if nobody has claimed the file.
	claim store.FileClaim
	// recorded says that each of the names is claimed.
	recorded bool
}

func (s site) isClaimed() bool { return s.claim.Token != "" }

func (s site) isHere() bool { return s.isClaimed() && tokenBeside(s.Path) == s.claim.Token }

func (s site) String() string {
	return fmt.Sprintf("%s lives on %s, at %s", s.names[0], s.claim.Host, s.claim.Path)
}

func (p *Placement) locate(ctx context.Context, file database.File) (site, error) {
	at := site{File: file, names: p.namesOf(file)}
	claims, err := p.claims(ctx, at.names...)
	for _, claim := range claims {
		if !at.isClaimed() || claim.Name == at.names[0] {
			at.claim = claim
		}
	}
	at.recorded = len(claims) == len(at.names)
	if err == nil && !at.isClaimed() && !at.ReadOnly && at.Queue == "" {
		at.Queue, err = p.queueNamedFor(ctx, file.Path)
	}
	return at, err
}

// queueNamedFor gives the queue that any connection names for a file, since a
// sync, an ATTACH or another connection may be the first to write it.
func (p *Placement) queueNamedFor(ctx context.Context, path string) (string, error) {
	files, err := p.definedFiles(ctx)
	for _, file := range files {
		if file.Path == path && file.Queue != "" {
			return file.Queue, err
		}
	}
	return "", err
}

// claims lists those on these names, or with none given, all of them.
func (p *Placement) claims(ctx context.Context, names ...string) ([]store.FileClaim, error) {
	s, err := p.Store(ctx)
	if err != nil {
		return nil, err
	}
	return s.FileClaims(ctx, names...)
}

// locateOrClaim is locate, but first claims a file that is to be written, if it may.
func (p *Placement) locateOrClaim(ctx context.Context, file database.File) (site, error) {
	at, err := p.locate(ctx, file)
	if err != nil || file.ReadOnly || at.recorded {
		return at, err
	}
	if at.isHere() || !at.isClaimed() && p.mayClaim(at.File) {
		return p.claim(ctx, at, false)
	}
	return at, nil
}

// claim records that a file is here, unless another disk has it and seize is false.
func (p *Placement) claim(ctx context.Context, at site, seize bool) (site, error) {
	s, err := p.Store(ctx)
	if err != nil {
		return at, err
	}
	err = s.ClaimFile(ctx, at.names, func(token string) (claim store.FileClaim, err error) {
		if token != "" && token != tokenBeside(at.Path) && !seize {
			return claim, nil
		}
		claim.Path = at.Path
		claim.Host, _ = os.Hostname() // It is only for people to read.
		claim.Token, err = mark(at.Path)
		return claim, err
	})
	if err != nil {
		return at, fmt.Errorf("claiming %s for this machine: %w", at.Path, err)
	}
	p.queuesMu.Lock()
	p.fileQueuesAt = time.Time{}
	p.queuesMu.Unlock()
	return p.locate(ctx, at.File)
}

// Admit fails unless this process may open a file. It claims one that is to be
// written, if nobody has.
func (p *Placement) Admit(ctx context.Context, file database.File) error {
	at, err := p.locateOrClaim(ctx, file)
	switch {
	case err != nil || at.isHere():
		return err
	case at.isClaimed():
		return fmt.Errorf("%s, so it cannot be opened here; run this there, or give that machine's worker a queue of its own and set it as the task's queue", at)
	case file.ReadOnly:
		return nil
	case at.Queue != "":
		return fmt.Errorf("%s belongs to the queue %q, so only a worker on that queue may make it; start `pintail worker --queue %[2]s`, and have the server run this", at.names[0], at.Queue)
	}
	return fmt.Errorf("no worker has %s yet, and a server does not keep database files; start `pintail worker` on the machine that is to have it", at.names[0])
}

// workersOn lists the live workers that take a queue.
func (p *Placement) workersOn(ctx context.Context, queue string) ([]store.Member, error) {
	s, err := p.Store(ctx)
	if err != nil {
		return nil, err
	}
	members, err := s.Members(ctx)
	return slices.DeleteFunc(members, func(member store.Member) bool { return !slices.Contains(member.Queues, queue) }), err
}
