import { useQuery } from "@tanstack/react-query";

import { api, path } from "./client";
import { isFinished, type RunState, type State } from "./states";

export type Reference = { type: "table"; conn_id: string; name: string; rows: number } | { type: "path"; url: string };

export type StateCounts = Partial<Record<NonNullable<State> | "none", number>>;

export interface Try {
  state: State;
  try_number: number;
  start_date: string | null;
  end_date: string | null;
}

/** A task or an item, at its latest try. */
export interface Timed extends Try {
  first_start_date: string | null;
  earlier_tries?: Try[];
}

/** A task lasts from its first try to the end of its last, in every view. */
export function timesOf({ state, first_start_date, end_date }: Timed) {
  return { start: first_start_date, end: isFinished(state) ? end_date : null };
}

export interface TaskRun extends Timed {
  error: string | null;
  /** Any other result is left out, since it may be large. */
  result: Reference | null;
  /** For a task with expand, once it has items. */
  item_counts?: StateCounts;
}

export interface Run {
  dag_id: string;
  run_id: string;
  run_type: string;
  triggered_by: string | null;
  served: boolean;
  can_cancel: boolean;
  state: RunState;
  logical_date: string | null;
  start_date: string | null;
  end_date: string | null;
  error: string | null;
  params: Record<string, unknown>;
  /** A partial run has only some of its DAG's tasks. */
  tasks: Record<string, TaskRun>;
}

/** Another process sends no task events: `pintail run`, or `pintail retry` of one of the server's runs. */
function pollingOf(run: Run | undefined): number | false {
  if (!run || isFinished(run.state)) return false;
  return run.served ? 3000 : 500;
}

export function useRun(dagId: string, runId: string | undefined) {
  return useQuery({
    queryKey: ["run", dagId, runId],
    queryFn: ({ signal }) =>
      api<Run>(path`/api/pintail/dags/${dagId}/runs/${runId!}?results=brief`, { signal, exact: true }),
    enabled: runId !== undefined,
    refetchInterval: ({ state }) => pollingOf(state.data),
  });
}
