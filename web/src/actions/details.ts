import { useQuery } from "@tanstack/react-query";

import { api, path } from "../api/client";
import { dayOf } from "./moments";
import type { DeclaredParams } from "./params";

export interface Details {
  params: DeclaredParams;
  is_paused: boolean;
  max_active_runs: number;
  timezone: string;
  fileloc: string;
  timetable_summary: string | null;
  asset_expression: object | null;
}

/** What templates get as `ds` for a triggered run's logical date. Airflow's own DAGs have its day in UTC. */
export function dsOf(logicalDate: string | number, { timezone, fileloc }: Details): string {
  return dayOf(logicalDate, fileloc.endsWith(".py") ? "UTC" : timezone);
}

export function useDetails(dagId: string) {
  return useQuery({
    // Not under ["dag", id], which every task's change makes stale.
    queryKey: ["dags", "details", dagId],
    queryFn: ({ signal }) => api<Details>(path`/api/v2/dags/${dagId}/details`, { signal, exact: true }),
  });
}
