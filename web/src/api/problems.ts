import { useQuery } from "@tanstack/react-query";

import { api, withQuery } from "./client";
import type { DagProblem } from "./wire";

/** What `pintail check` finds in some DAGs. Its key is stale when a file changes, but not when a run does. */
export function useProblems(dagIds: string[]): DagProblem[] {
  const url = withQuery("/api/pintail/problems", { dag_id: dagIds });
  const { data } = useQuery({
    queryKey: ["definition", null, url],
    queryFn: ({ signal }) => api<DagProblem[]>(url, { signal }),
    enabled: dagIds.length > 0,
  });
  return data ?? [];
}
