import { keepPreviousData, useQuery } from "@tanstack/react-query";

import { api, path, withQuery } from "./client";
import type { DagDefinition } from "./wire";

/** The way to a task: each group around it, and then the task itself. */
export function stepsTo(taskId: string, groups?: string[]): { name: string; label: string }[] {
  const parts = taskId.split(".");
  const names = groups ? [...groups, taskId] : parts.map((_, depth) => parts.slice(0, depth + 1).join("."));
  return names.map((name, depth) => {
    const prefix = depth > 0 ? `${names[depth - 1]}.` : "";
    return { name, label: name.startsWith(prefix) ? name.slice(prefix.length) : name };
  });
}

/** The DAG as a run had it, or with no run, as it is now. `keepPrevious` bridges a change of run. */
export function useDefinition(dagId: string, runId?: string, { keepPrevious = false } = {}) {
  return useQuery({
    queryKey: ["definition", dagId, runId],
    queryFn: ({ signal }) =>
      api<DagDefinition>(withQuery(path`/api/pintail/dags/${dagId}/definition`, { run_id: runId }), { signal }),
    placeholderData: keepPrevious ? keepPreviousData : undefined,
  });
}
