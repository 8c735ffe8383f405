// Package engine drives runs. It starts the tasks that package plan allows, and
// commits each step before it takes the next.
//
// Each run has one runner, which is one goroutine. Its loop (runner.go) repeats three steps:
//
//  1. Apply the trigger rule of each task whose upstream has changed (rules.go),
//     and queue the task or its items (expand.go, ready.go).
//  2. Commit what has ended together with what starts because of it (commit.go),
//     as far as pools.go and parallelism.go allow. Local attempts then go to the
//     Executor. Remote ones go to the Workers in that same transaction (workers.go).
//  3. Wait for an attempt to end, a timer, a free slot or an edit (wait.go).
//     Local and remote attempts end in the same place (attempts.go).
//
// A runner's counters and queues can all be worked out again from its instances'
// states. It does that when it takes up a run (resume.go) and after each clear or
// mark (edit.go, replan.go), so a crash needs no recovery of its own.
package engine
