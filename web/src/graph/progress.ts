import type { StateCounts } from "../api/runs";
import type { State } from "../api/states";
import type { Run, TaskDefinition } from "../api/wire";

/** What most needs a look comes first. */
export const urgency = [
  "failed",
  "running",
  "up_for_retry",
  "up_for_reschedule",
  "upstream_failed",
  "queued",
  "none",
  "success",
  "skipped",
] as const;

export const stateOfTask = (task: TaskDefinition, run: Run | undefined): State =>
  run?.tasks[task.task_id]?.state ?? null;

/** Drops the tasks that a partial run leaves out, which are not waiting to start. */
export const tasksOfRun = (tasks: TaskDefinition[], run: Run | undefined) =>
  run ? tasks.filter((task) => run.tasks[task.task_id]) : tasks;

export function countStates(tasks: TaskDefinition[], run: Run | undefined): StateCounts {
  const counts: StateCounts = {};
  for (const task of tasksOfRun(tasks, run)) {
    const state = stateOfTask(task, run) ?? "none";
    counts[state] = (counts[state] ?? 0) + 1;
  }
  return counts;
}

export function byUrgency(counts: StateCounts): { state: State; total: number }[] {
  return urgency.flatMap((key) => (counts[key] ? [{ state: key === "none" ? null : key, total: counts[key] }] : []));
}

/** The one state that stands for some tasks. */
export function stateOf(tasks: TaskDefinition[], run: Run | undefined): State {
  return byUrgency(countStates(tasks, run))[0]?.state ?? null;
}
