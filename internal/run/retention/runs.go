package retention

import (
	"cmp"
	"context"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/scheduler"
	"github.com/pintail-data/pintail/internal/store"
)

const (
	// A transaction removes up to batchRuns, or fewer once they have batchTasks.
	batchRuns  = 200
	batchTasks = 2000

	// databaseWait is how long a pass waits for a database that is locked or silent.
	databaseWait = 15 * time.Second
	// mostFailures is how many passes a run waits for its database before it goes anyway.
	mostFailures = 10
)

// A database is one that has tables of a run.
type database struct{ connID, name string }

// A runPass is one walk through the runs that are past the age.
type runPass struct {
	*pruner
	keep int
	// oldestKept has, by DAG, the key from which runs are among its last.
	oldestKept map[string]string
	// nextSlot has, by DAG, the logical date that its schedule has got to.
	nextSlot map[string]time.Time
	// unreachable has the databases that have failed in this pass.
	unreachable map[database]bool
	pruned      int
}

// An expired run is ready to go.
type expired struct {
	*model.Run
	// tables has, by database, those that may need tidying.
	tables map[database][]dag.Table
}

func (p *pruner) pruneRuns(ctx context.Context, dags []scheduler.Status, cutoff time.Time, keep int) (failure error) {
	pass := &runPass{pruner: p, keep: keep, oldestKept: map[string]string{}, nextSlot: map[string]time.Time{}, unreachable: map[database]bool{}}
	for _, d := range dags {
		if d.Next != nil {
			pass.nextSlot[d.DAG.ID] = d.Next.LogicalDate
		}
	}
	for after := ""; ; {
		runs, err := p.Store.RunsEndedBefore(ctx, cutoff, after, batchRuns)
		if len(runs) == 0 {
			if pass.pruned > 0 {
				p.Log.Info("pruned old runs", "runs", pass.pruned)
			}
			return cmp.Or(failure, err)
		}
		var batch []expired
		for tasks := 0; len(runs) > 0 && tasks < batchTasks; runs = runs[1:] {
			after = runs[0].Key
			kept, err := pass.isKept(ctx, runs[0])
			if failure = cmp.Or(failure, err); kept || err != nil {
				continue
			}
			instances, err := p.Store.Instances(ctx, after)
			if failure = cmp.Or(failure, err); err == nil {
				batch, tasks = append(batch, expire(runs[0], instances)), tasks+len(instances)
			}
		}
		failure = cmp.Or(failure, pass.remove(ctx, batch))
	}
}

func (p *runPass) isKept(ctx context.Context, run *model.Run) (kept bool, err error) {
	oldest, known := p.oldestKept[run.DagID]
	if !known && p.keep > 0 {
		if oldest, err = p.Store.OldestKeptRun(ctx, run.DagID, p.keep); err != nil {
			return true, err
		}
		p.oldestKept[run.DagID] = oldest
	}
	if p.keep > 0 && run.Key >= oldest {
		return true, nil
	}
	// Only its record tells the schedule that a backfill has done a slot that is still ahead.
	if next, scheduled := p.nextSlot[run.DagID]; scheduled && run.Type == model.BackfillRun && !run.LogicalDate.Before(next) {
		return true, nil
	}
	return p.Store.IsNeeded(ctx, run)
}

func expire(run *model.Run, instances []*model.Instance) expired {
	e := expired{run, map[database][]dag.Table{}}
	for _, table := range model.Leaves[dag.Table](model.ResultsOf(instances)) {
		if table.File == "" && (table.Temporary || table.Marked && run.State != dag.Success) {
			db := database{table.ConnID, table.Database}
			e.tables[db] = append(e.tables[db], table)
		}
	}
	return e
}

// remove deletes what the records point to first, so that a failure leaves no orphans.
func (p *runPass) remove(ctx context.Context, batch []expired) (failure error) {
	p.dropTables(ctx, batch)
	var cleared []*model.Run
	for _, run := range batch {
		if p.isWaiting(run) {
			continue
		}
		// It may have been cleared to run again while a database kept us waiting.
		now, err := p.Store.Runs(ctx, store.RunFilter{Key: run.Key})
		if len(now) == 1 && now[0].Ended.Equal(run.Ended) {
			err = p.Executor.RemoveFiles(ctx, run.Run)
			if err == nil {
				cleared = append(cleared, run.Run)
			}
		}
		failure = cmp.Or(failure, err)
	}
	if len(cleared) == 0 {
		return failure
	}
	err := p.Store.Update(ctx, func(tx *store.Tx) (err error) {
		for i := 0; i < len(cleared) && err == nil; i++ {
			err = tx.PruneRun(cleared[i])
		}
		return err
	})
	if err == nil {
		p.pruned += len(cleared)
	}
	return cmp.Or(failure, err)
}

// dropTables visits each database once for all the runs that succeeded, whose
// tables have mostly gone already. Any other run has markers of its own there.
func (p *runPass) dropTables(ctx context.Context, batch []expired) {
	shared := map[database][]dag.Table{}
	for _, run := range batch {
		for db, tables := range run.tables {
			if run.State == dag.Success {
				shared[db] = append(shared[db], tables...)
			} else {
				p.release(ctx, db, run.Key, tables)
			}
		}
	}
	for db, tables := range shared {
		p.release(ctx, db, "", tables)
	}
}

// release tidies a database, unless it has already failed in this pass.
func (p *runPass) release(ctx context.Context, db database, runKey string, tables []dag.Table) {
	if p.unreachable[db] {
		return
	}
	limited, cancel := context.WithTimeout(ctx, databaseWait)
	defer cancel()
	if err := p.Executor.Databases.Discard(limited, runKey, tables); err == nil {
		delete(p.failures, db)
	} else if ctx.Err() == nil {
		p.unreachable[db] = true
		p.failures[db]++
		p.Log.Warn("cannot drop the temporary tables of old runs", "conn_id", db.connID,
			"giving_up", p.failures[db] >= mostFailures, "error", p.Masker.Error(err))
	}
}

// isWaiting reports whether a run has tables that a later pass may yet drop.
func (p *runPass) isWaiting(run expired) bool {
	for db := range run.tables {
		if p.unreachable[db] && p.failures[db] < mostFailures {
			return true
		}
	}
	return false
}
