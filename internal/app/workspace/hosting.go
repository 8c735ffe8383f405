package workspace

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/pintail-data/pintail/internal/model"
)

// hostTriggeredRuns has this process drive the runs that its tasks trigger
// while there is no server. It returns a function that waits for them.
func (w *Workspace) hostTriggeredRuns(ctx context.Context) (wait func()) {
	var hosted sync.WaitGroup
	var lines sync.Map
	w.host = func(run *model.Run) {
		hosted.Go(func() {
			defer w.hosting.Delete(run.Key) // It may be reset.
			// A run that cannot go on here stays queued for the server.
			if prepared, err := w.PrepareAdoption(ctx, run, nil, 0); err == nil {
				line, _ := lines.LoadOrStore(run.DagID, &runLine{})
				defer line.(*runLine).enter(run, prepared.job.MaxActiveRuns)()
				_, _ = prepared.Drive(ctx, Unwatched{})
			}
		})
	}
	return hosted.Wait
}

// A runLine holds back the runs of a DAG for which max_active_runs has no room.
// The engine would too, but by having each of them poll the store.
type runLine struct {
	mutex   sync.Mutex
	active  int
	waiting []waitingRun
}

type waitingRun struct {
	run  *model.Run
	turn chan struct{}
}

// enter waits for a turn. Turns go in the engine's order, to the first run to fall due.
func (l *runLine) enter(run *model.Run, limit int) (leave func()) {
	l.mutex.Lock()
	if l.active < limit {
		l.active++
		l.mutex.Unlock()
		return l.leave
	}
	me := waitingRun{run, make(chan struct{})}
	at, _ := slices.BinarySearchFunc(l.waiting, me, func(a, b waitingRun) int {
		return cmp.Or(a.run.RunAfter.Compare(b.run.RunAfter), cmp.Compare(a.run.Key, b.run.Key))
	})
	l.waiting = slices.Insert(l.waiting, at, me)
	l.mutex.Unlock()
	<-me.turn
	return l.leave
}

func (l *runLine) leave() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if len(l.waiting) == 0 {
		l.active--
		return
	}
	close(l.waiting[0].turn)
	l.waiting = l.waiting[1:]
}
