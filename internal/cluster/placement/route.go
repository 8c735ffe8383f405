package placement

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/internal/cluster"
	"github.com/pintail-data/pintail/internal/lib/retry"
	"github.com/pintail-data/pintail/internal/run/execute"
	"github.com/pintail-data/pintail/internal/store"
)

// filesOf lists the files that an attempt is known to open. One that cannot be
// rendered has none, and fails wherever it runs.
func (p *Placement) filesOf(ctx context.Context, a execute.Attempt) (files []database.File) {
	declared, _ := p.Executor.Effects(ctx, a)
	for _, request := range declared.Requests() {
		if file, isFile := p.Executor.Databases.FileOf(ctx, request); isFile {
			files = append(files, file)
		}
	}
	return files
}

// siteOf gives the site of the file that decides where an attempt runs: one
// that is claimed, or else the first.
func (p *Placement) siteOf(ctx context.Context, a execute.Attempt) (first site, found bool, err error) {
	for _, file := range p.filesOf(ctx, a) {
		at, err := p.locate(ctx, file)
		if err != nil || at.isClaimed() {
			return at, true, err
		}
		if !found {
			first, found = at, true
		}
	}
	return first, found, nil
}

// QueueOf says which workers may make an attempt.
func (p *Placement) QueueOf(ctx context.Context, a execute.Attempt) (string, error) {
	at, _, err := p.siteOf(ctx, a)
	if at.isClaimed() {
		return queueFor(at.claim.Name), err
	}
	return cmp.Or(at.Queue, a.Task.Queue, cluster.DefaultQueue), err
}

// Belongs reports whether this worker is to make an attempt, and claims its
// file if nobody has. The answer is no if another has claimed it meanwhile.
func (p *Placement) Belongs(ctx context.Context, a execute.Attempt) (bool, error) {
	at, found, err := p.siteOf(ctx, a)
	if err != nil || !found {
		return err == nil, err
	}
	if !at.isClaimed() && p.mayClaim(at.File) {
		if a.Task.Queue != "" && !p.takes(a.Task.Queue) && at.Queue != "" {
			return false, fmt.Errorf("the task's queue is %q, but %s belongs to the queue %q; remove the task's queue", a.Task.Queue, at.names[0], at.Queue)
		}
		if at, err = p.locateOrClaim(ctx, at.File); err != nil {
			return false, err
		}
	}
	if at.isHere() {
		return p.suitsQueues(ctx, a, at)
	}
	// If the scheduler keeps sending it here, it runs, and is refused with the reason.
	return !at.isClaimed() && p.mayClaim(at.File) || !p.sendBack(ctx, a), nil
}

// suitsQueues checks that this worker, which has the file, takes the queues
// that the task and its connection name.
func (p *Placement) suitsQueues(ctx context.Context, a execute.Attempt, at site) (bool, error) {
	for _, named := range [][2]string{{"connection", at.Queue}, {"task", a.Task.Queue}} {
		whose, queue := named[0], named[1]
		if queue == "" || p.takes(queue) {
			continue
		}
		holders, err := p.workersOn(ctx, queueFor(at.claim.Name))
		if err != nil || slices.ContainsFunc(holders, func(holder store.Member) bool { return slices.Contains(holder.Queues, queue) }) {
			retry.Sleep(ctx, retryPause) // Another worker on this disk takes it.
			return false, err
		}
		return false, fmt.Errorf("the %s's queue is %q, but %s, where no worker takes that queue; "+
			"change the queue, or move the file and run `pintail databases claim` beside it", whose, queue, at)
	}
	return true, nil
}

const retryPause = 100 * time.Millisecond

// sendBack reports whether an attempt may be declined once more. A scheduler
// with other connections than this worker's would never route it otherwise.
func (p *Placement) sendBack(ctx context.Context, a execute.Attempt) bool {
	const maxTimes, maxRemembered = 5, 100_000
	key := fmt.Sprint(a.Run.Key, " ", a.Task.ID, " ", a.Instance.MapIndex, " ", a.Instance.TryNumber)
	p.mu.Lock()
	if p.sentBack == nil || len(p.sentBack) > maxRemembered {
		p.sentBack = map[string]int{}
	}
	before := p.sentBack[key]
	p.sentBack[key]++
	p.mu.Unlock()
	if before >= maxTimes {
		return false
	}
	retry.Sleep(ctx, time.Duration(before)*retryPause)
	return true
}

// MoreQueues lists the queues of the files that this worker has.
func (p *Placement) MoreQueues(ctx context.Context) []string {
	p.queuesMu.Lock()
	defer p.queuesMu.Unlock()
	if time.Since(p.fileQueuesAt) < time.Second {
		return p.fileQueues
	}
	claims, err := p.claims(ctx)
	if err != nil {
		return p.fileQueues // The worker reports the store's faults.
	}
	p.fileQueues, p.fileQueuesAt = nil, time.Now()
	for _, claim := range claims {
		if claim.Token == tokenBeside(p.pathOf(claim.Name)) {
			p.fileQueues = append(p.fileQueues, queueFor(claim.Name))
		}
	}
	return p.fileQueues
}

// Work makes the process a worker on some queues. It claims the connections'
// files that are on its disk already, and warns of those that it cannot have.
func (p *Placement) Work(ctx context.Context, queues []string, log *slog.Logger) error {
	p.mu.Lock()
	p.queues = append([]string{}, queues...)
	p.mu.Unlock()
	files, err := p.existingFiles(ctx)
	for i := 0; i < len(files) && err == nil; i++ {
		var at site
		switch at, err = p.locateOrClaim(ctx, files[i]); {
		case err != nil || at.isHere():
		case at.isClaimed():
			log.Warn("this machine's copy of a database file is not used, as the file lives elsewhere; if this copy is the right one, run `pintail databases claim` here",
				"copy", at.Path, "host", at.claim.Host, "path", at.claim.Path)
		case !at.ReadOnly:
			log.Warn("this machine's copy of a database file is not used, as its connection names a queue that this worker does not take",
				"copy", at.Path, "queue", at.Queue)
		}
	}
	return err
}
