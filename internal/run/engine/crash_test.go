package engine_test

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/execute"
	"github.com/pintail-data/pintail/internal/store/storetest"
)

func TestACrashAfterAnyCommitRepeatsNothingThatWasRecorded(t *testing.T) {
	for commits, crashed := 1, true; crashed && !t.Failed(); commits++ {
		t.Run(fmt.Sprint(commits), func(t *testing.T) {
			onSQLite(t, func(h *host) {
				h.On("list", succeed([]any{"x", "y"}))
				h.On("each[1]", after(time.Second, succeed(nil)))
				h.On("pick", follow("left"))
				d := newDAG("d", newTask("list"), mapped(newTask("each", "list"), "list"), newTask("pick", "each"), newTask("left", "pick"), newTask("right", "pick"))
				for _, task := range d.Tasks {
					repeatable(task)
				}
				left := commits
				h.watch(func([]model.Instance) {
					if left--; left == 0 {
						_ = h.store.Close()
					}
				})
				r := h.serve(d)
				if crashed = r.wait() != nil; !crashed {
					return
				}
				h.crash()
				recorded, before := r.instances(), len(h.Started())
				r.adopt().wantEnd("success: each=success each[0]=success each[1]=success left=success list=success pick=success right=skipped")
				for _, i := range recorded {
					if i.State.Finished() && slices.Contains(h.Started()[before:], i.Name()) {
						h.Errorf("%s ran again", i.Name())
					}
				}
			})
		})
	}
}

func TestAfterACrashOnlyARepeatableTaskKeepsItsTry(t *testing.T) {
	onSQLite(t, func(h *host) {
		for _, id := range []string{"once", "safe", "twice"} {
			h.On(id, hang(), succeed(nil))
		}
		r := h.serve(newDAG("d", newTask("once"), repeatable(newTask("safe")), retried(newTask("twice"), 1, time.Hour)))
		h.crash()
		r.adopt().want("failed: once=failed safe=success twice=success")
		r.wantError("once", "the server stopped while it ran")
		r.wantTries("safe", 1, 0)
		r.wantTries("twice", 2, 1)
	})
}

func TestARetryDelayGoesOnThroughACrash(t *testing.T) {
	onSQLite(t, func(h *host) {
		h.On("a", fail("boom"), succeed(nil))
		r := h.serve(newDAG("d", retried(newTask("a"), 1, time.Minute)))
		h.sleep(40 * time.Second)
		h.crash()
		r.adopt().wantEnd("success: a=success")
		if took := r.record().Duration(); took != time.Minute {
			h.Fatalf("it ended after %s", took)
		}
	})
}

func TestARunOfTheCommandLineDiesWithItsProcess(t *testing.T) {
	onSQLite(t, func(h *host) {
		h.setPool("p", 1)
		h.On("b", hang(), succeed(nil))
		r := h.start(newDAG("d", newTask("a"), pooled(newTask("b", "a"), 1)))
		h.crash()
		r.want("failed: a=success b=failed")
		r.resume().wantEnd("success: a=success b=success")
		h.wantStarted("a b b")
	})
}

func TestATaskThatMayHaveCrashedTheProcessIsIsolatedUntilItSucceeds(t *testing.T) {
	onSQLite(t, func(h *host) {
		h.On("a", hang(), succeed(nil))
		d := newDAG("d", repeatable(newTask("a")), newTask("b", "a"))
		r := h.serve(d)
		h.crash()
		h.engine.Isolate = func(context.Context, execute.Attempt) execute.Outcome {
			return execute.Outcome{State: dag.Success, Result: "isolated"}
		}
		r.adopt().wantEnd("success: a=success b=success")
		h.wantStarted("a b")
		h.must(h.serve(d).wait())
		h.wantStarted("a b a b")
	})
}

func TestAServerWaitsOutAFullDiskAndRecordsEverythingOnce(t *testing.T) {
	onSQLite(t, func(h *host) {
		h.limit(1)
		h.On("a", after(time.Second, succeed(nil)))
		writer := with(newTask("a"), func(task *model.Task) { task.Outlets = []string{"orders"} })
		r := h.serve(newDAG("d", writer, newTask("b", "a")))
		db := storetest.Connect(h, h.address)
		defer func() { _ = db.Close() }()
		// SQLite says that the disk is full when a table has run out of ids.
		_, err := db.ExecContext(h.Context(), `
			CREATE TABLE no_ids (id INTEGER PRIMARY KEY AUTOINCREMENT);
			INSERT INTO no_ids VALUES (9223372036854775807);
			CREATE TRIGGER full_disk AFTER UPDATE ON task_instances WHEN new.state = 'running' BEGIN INSERT INTO no_ids VALUES (NULL); END`)
		h.must(err)
		h.sleep(2 * time.Second)
		h.wantNotice("is full")
		h.wantStarted("a")
		r.want("running: a=success b=none")

		_, err = db.ExecContext(h.Context(), "DROP TRIGGER full_disk")
		h.must(err)
		r.wantEnd("success: a=success b=success")
		r.wantTries("b", 1, 0)
		var events int
		h.must(db.QueryRowContext(h.Context(), "SELECT count(*) FROM asset_events").Scan(&events))
		if events != 1 {
			h.Fatalf("the asset has %d events", events)
		}
	})
}
