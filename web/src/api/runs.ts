import { useQuery } from "@tanstack/react-query";

import { api, path } from "./client";
import { isFinished } from "./states";
import type { ItemPage, Run, TaskRun, Try } from "./wire";

export type StateCounts = ItemPage["states"];

/** A task or an item, at its latest try. */
export type Timed = Try & Pick<TaskRun, "first_start_date" | "earlier_tries">;

/** A task lasts from its first try to the end of its last, in every view. */
export function timesOf({ state, first_start_date, end_date }: Timed) {
  return { start: first_start_date, end: isFinished(state) ? end_date : null };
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
