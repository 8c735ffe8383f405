// These have keys under "dags", since a task's event changes neither.
import { useQuery } from "@tanstack/react-query";

import { api, path, withQuery } from "../api/client";
import type { HistoryRun } from "../api/wire";

export interface DagStatus {
  description: string | null;
  is_paused: boolean;
  timetable_summary: string | null;
  next_dagrun_run_after: string | null;
  tags: { name: string }[];
}

/** It fails with 404 for a DAG whose file is gone or broken. */
export function useDagStatus(dagId: string) {
  return useQuery({
    queryKey: ["dags", "status", dagId],
    queryFn: ({ signal }) => api<DagStatus>(path`/api/v2/dags/${dagId}`, { signal }),
  });
}

export type RunSummary = Pick<HistoryRun, "run_id" | "state" | "run_after">;

/** The last to fall due comes first, so a backfill of old dates does not push last night's run out. */
export function useRecentRuns(dagId: string) {
  const url = withQuery(path`/api/pintail/dags/${dagId}/history`, { only_runs: true, limit: 50 });
  return useQuery({
    queryKey: ["dags", "recent", dagId],
    queryFn: async ({ signal }) => (await api<{ runs: RunSummary[] }>(url, { signal })).runs,
  });
}

/** A run that is queued for later is the latest only if there is no other. */
export function latestOf(recent: RunSummary[] = []): RunSummary | undefined {
  return recent.find((run) => run.state !== "queued" || Date.parse(run.run_after) <= Date.now()) ?? recent.at(-1);
}
