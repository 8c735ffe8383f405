import { useQuery } from "@tanstack/react-query";

import { api, path, type QueryParams, withQuery } from "../api/client";
import { isFinished } from "../api/states";
import type * as wire from "../api/wire";
import type { Rows } from "../ui/DataTable";

/** Names a task of a run, or with a mapIndex from 0, one of its items. */
export interface TaskKey {
  dagId: string;
  runId: string;
  taskId: string;
  mapIndex: number;
}

export interface FailedCheck extends Rows {
  check: string;
  message: string;
}

export interface Problem extends wire.Problem {
  checks: FailedCheck[] | null;
}

export interface Attempt extends wire.Attempt {
  problem: Problem | null;
}

export type TaskResult =
  | { kind: "table"; name: string; conn_id: string; rows: number; temporary: boolean }
  | { kind: "file"; url: string }
  | { kind: "rows"; rows: number }
  | { kind: "value"; value: unknown };

export interface Instance extends wire.Task {
  problem: Problem | null;
  tries: Attempt[];
  result: TaskResult | null;
}

/** For runs that another process drives, since it sends no events. */
export const POLL_MS = 1500;

export function taskUrl({ dagId, runId, taskId, mapIndex }: TaskKey, rest = "", params: QueryParams = {}): string {
  const url = path`/api/pintail/dags/${dagId}/runs/${runId}/tasks/${taskId}` + rest;
  return withQuery(url, { map_index: mapIndex < 0 ? undefined : mapIndex, ...params });
}

export function useInstance(task: TaskKey) {
  return useQuery({
    queryKey: ["run", task.dagId, task.runId, "task", task.taskId, task.mapIndex],
    queryFn: ({ signal }) => api<Instance>(taskUrl(task), { signal, exact: true }),
    refetchInterval: ({ state }) => !isFinished(state.data?.state) && POLL_MS,
  });
}

/** Reads what only a change in this attempt can alter, so other tasks' events do not read it again. */
export function useOfAttempt<T>(url: string, { try_number, state }: Attempt, enabled = true) {
  return useQuery({
    queryKey: ["attempt", url, try_number, state],
    queryFn: ({ signal }) => api<T>(url, { signal, exact: true }),
    enabled,
  });
}
