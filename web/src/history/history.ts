import { useQueries, useQuery } from "@tanstack/react-query";
import { useMemo } from "react";

import { api, path, type QueryParams, withQuery } from "../api/client";
import type { State } from "../api/states";
import type * as wire from "../api/wire";

export interface Outcome {
  state: State;
  seconds: number | null;
}

export interface PastRun extends Omit<wire.HistoryRun, "states" | "seconds"> {
  tasks: Map<string, Outcome>;
}

export interface History extends Omit<wire.History, "runs"> {
  /** The oldest comes first, as views show them. */
  runs: PastRun[];
}

function unpack({ tasks, runs, ...pages }: wire.History): History {
  const unpacked = runs.map(({ states, seconds, ...run }) => ({
    ...run,
    tasks: new Map(states.map((state, i) => [tasks[i]!, { state: state || null, seconds: seconds[i] ?? null }])),
  }));
  return { ...pages, tasks, runs: unpacked.reverse() };
}

function fetchHistory(dagId: string, params: QueryParams, signal: AbortSignal) {
  return api<wire.History>(withQuery(path`/api/pintail/dags/${dagId}/history`, params), { signal });
}

/** A page of runs. Under "dags", it is fetched again when a run changes, but not for each task. */
export function useHistory(dagId: string, params: QueryParams) {
  return useQuery({
    queryKey: ["dags", "history", dagId, params],
    queryFn: ({ signal }) => fetchHistory(dagId, params, signal),
    select: unpack,
    placeholderData: (previous) => previous,
  });
}

const allData = (results: { data?: wire.History }[]) => results.map(({ data }) => data);

/** Follows each task of the runs that are under way. */
export function useLiveRuns(dagId: string, runs: PastRun[]): PastRun[] {
  const running = runs.filter((run) => run.state === "running");
  const answers = useQueries({
    queries: running.map(({ run_id }) => ({
      queryKey: ["run", dagId, run_id, "history"],
      queryFn: ({ signal }: { signal: AbortSignal }) => fetchHistory(dagId, { run_id }, signal),
      gcTime: 0,
      refetchInterval: 2000, // A run in another process sends no task events.
    })),
    combine: allData,
  });
  return useMemo(() => {
    const live = answers.flatMap((answer) => (answer ? unpack(answer).runs : []));
    return runs.map((run) => live.find(({ run_id }) => run_id === run.run_id) ?? run);
  }, [runs, answers]);
}
