import { useQueries, useQuery } from "@tanstack/react-query";
import { useMemo } from "react";

import { api, path, type QueryParams, withQuery } from "../api/client";
import type { RunState, State } from "../api/states";

export interface Outcome {
  state: State;
  seconds: number | null;
}

export interface PastRun {
  run_id: string;
  run_type: string;
  state: RunState;
  run_after: string;
  start_date?: string;
  end_date?: string;
  tasks: Map<string, Outcome>;
}

export interface History {
  tasks: string[];
  /** The oldest comes first, as views show them. */
  runs: PastRun[];
  /** The values of `before` for the pages on either side. */
  older?: string;
  newer?: string;
}

interface Answer extends Omit<History, "runs"> {
  runs: (Omit<PastRun, "tasks"> & { states: (State | "")[]; seconds: (number | null)[] })[];
}

function unpack({ tasks, runs, ...pages }: Answer): History {
  const unpacked = runs.map(({ states, seconds, ...run }) => ({
    ...run,
    tasks: new Map(states.map((state, i) => [tasks[i]!, { state: state || null, seconds: seconds[i] ?? null }])),
  }));
  return { ...pages, tasks, runs: unpacked.reverse() };
}

function fetchHistory(dagId: string, params: QueryParams, signal: AbortSignal) {
  return api<Answer>(withQuery(path`/api/pintail/dags/${dagId}/history`, params), { signal });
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

const allData = (results: { data?: Answer }[]) => results.map(({ data }) => data);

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
