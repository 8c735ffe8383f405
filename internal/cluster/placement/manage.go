package placement

import (
	"context"
	"fmt"
	"slices"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/lib/retry"
	"github.com/pintail-data/pintail/internal/lib/suggest"
	"github.com/pintail-data/pintail/internal/store"
)

// existingFiles lists the files of defined connections that are on this disk.
func (p *Placement) existingFiles(ctx context.Context) ([]database.File, error) {
	files, err := p.definedFiles(ctx)
	return slices.DeleteFunc(files, func(file database.File) bool { return !exists(file.Path) }), err
}

func (p *Placement) definedFiles(ctx context.Context) (files []database.File, err error) {
	entries, err := p.Executor.Connections.List(ctx, connection.Connections)
	for _, entry := range entries {
		if file, isFile := p.Executor.Databases.FileOf(ctx, db.Request{ConnID: entry.Key}); isFile {
			files = append(files, file)
		}
	}
	return files, err
}

// ClaimExisting claims the connections' files that are on this disk and
// nobody's yet, so that no worker elsewhere starts empty ones.
func (p *Placement) ClaimExisting(ctx context.Context) (paths []string, err error) {
	files, err := p.existingFiles(ctx)
	for i := 0; i < len(files) && err == nil; i++ {
		if files[i].ReadOnly {
			continue
		}
		var at site
		at, err = p.claim(ctx, site{File: files[i], names: p.namesOf(files[i])}, false)
		if at.isHere() && !slices.Contains(paths, at.Path) {
			paths = append(paths, at.Path)
		}
	}
	return paths, err
}

// A Listed is a claimed file.
type Listed struct {
	store.FileClaim
	Queue string
	// Workers counts the live ones that have it, and Waiting the attempts that wait for one.
	Workers, Waiting int
}

// List lists the claimed files by name.
func (p *Placement) List(ctx context.Context) ([]Listed, error) {
	s, err := p.Store(ctx)
	if err != nil {
		return nil, err
	}
	backlog, err := s.Backlog(ctx)
	if err != nil {
		return nil, err
	}
	claims, err := p.claims(ctx)
	listed := make([]Listed, len(claims))
	for i := 0; i < len(claims) && err == nil; i++ {
		queue := queueFor(claims[i].Name)
		var holders []store.Member
		holders, err = p.workersOn(ctx, queue)
		listed[i] = Listed{claims[i], queue, len(holders), backlog[queue]}
	}
	return listed, err
}

// find locates a file that a user has named by its connection, its path or its listed name.
func (p *Placement) find(ctx context.Context, name string) (site, error) {
	file, isFile := p.Executor.Databases.FileOf(ctx, db.Request{ConnID: name})
	if !isFile {
		file = database.File{Name: name, Path: p.pathOf(name)}
	}
	return p.locate(ctx, file)
}

// checkIdle refuses to take a file from a worker that may be writing it.
func (p *Placement) checkIdle(ctx context.Context, at site) error {
	retry.Sleep(ctx, 2*store.Heartbeat) // A worker tells of a new file only with a heartbeat.
	holders, err := p.workersOn(ctx, queueFor(at.claim.Name))
	if len(holders) > 0 {
		return fmt.Errorf("%s, and a worker there is up (pid %d); stop that first", at, holders[0].PID)
	}
	return err
}

// Seize makes this machine's copy of a file the one that counts, and returns its path.
func (p *Placement) Seize(ctx context.Context, name string) (string, error) {
	at, err := p.find(ctx, name)
	switch {
	case err != nil:
	case !exists(at.Path):
		err = fmt.Errorf("there is no file %s; name a connection or a file, on the machine that has it", at.Path)
	case at.isClaimed() && !at.isHere():
		err = p.checkIdle(ctx, at)
	}
	if err == nil {
		_, err = p.claim(ctx, at, true)
	}
	return at.Path, err
}

// Forget gives up a file whose machine is gone, so that a worker may start a
// new one. It returns the claim that has ended.
func (p *Placement) Forget(ctx context.Context, name string) (store.FileClaim, error) {
	at, err := p.find(ctx, name)
	if err != nil {
		return at.claim, err
	}
	if !at.isClaimed() {
		claims, _ := p.claims(ctx) // They only add to a message.
		names := make([]string, len(claims))
		for i, claim := range claims {
			names[i] = claim.Name
		}
		return at.claim, fmt.Errorf("no machine has claimed %s%s", at.names[0], suggest.Hint(name, names))
	}
	if err := p.checkIdle(ctx, at); err != nil {
		return at.claim, err
	}
	s, err := p.Store(ctx)
	if err != nil {
		return at.claim, err
	}
	return at.claim, s.ForgetFile(ctx, at.claim.Token)
}
