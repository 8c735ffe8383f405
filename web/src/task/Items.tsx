import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Layers } from "lucide-react";
import { Link, useSearchParams } from "wouter";

import { api, type QueryParams, withQuery } from "../api/client";
import { timesOf } from "../api/runs";
import { isFinished, type State } from "../api/states";
import type { ItemPage } from "../api/wire";
import { count, Duration, Empty, Loaded, Pager, StateIcon, stateName, useSetParams } from "../ui";
import { POLL_MS, type TaskKey, taskUrl } from "./queries";

const PAGE_SIZE = 50;

/** `state` is the task's own, a change in which makes its items stale. */
export function useItems(task: TaskKey, state: State, params: QueryParams) {
  const url = taskUrl(task, "/items", params);
  return useQuery({
    queryKey: ["run", task.dagId, task.runId, "items", url, state],
    queryFn: ({ signal }) => api<ItemPage>(url, { signal, exact: true }),
    placeholderData: keepPreviousData,
    refetchInterval: !isFinished(state) && POLL_MS,
  });
}

export function useItemLink() {
  const [params] = useSearchParams();
  return (map: number) => withQuery(location.pathname, { ...Object.fromEntries(params), map, tab: null, try: null });
}

export function Items({ task, state }: { task: TaskKey; state: State }) {
  const [params] = useSearchParams();
  const setParams = useSetParams();
  // The page and filter name their task, since they stay in the URL when another is opened.
  const [only = "", from, ...owner] = params.get("items")?.split(":") ?? [];
  const [filter, offset] = owner.join(":") === task.taskId ? [only, Number(from) || 0] : ["", 0];
  const show = (state: string, at: number) => setParams({ items: state || at ? `${state}:${at}:${task.taskId}` : "" });
  const query = useItems(task, state, { state: filter, limit: PAGE_SIZE, offset });
  const linkTo = useItemLink();
  return (
    <Loaded query={query}>
      {({ items, total_entries, states }) =>
        Object.keys(states).length === 0 ? (
          <Empty icon={Layers} title={isFinished(state) ? "There are no items" : "There are no items yet"}>
            The task runs once for each item of its expand, which is listed when the task starts.
          </Empty>
        ) : (
          <>
            <div className="row wrap" role="group" aria-label="Filter by state">
              {Object.entries(filter ? { [filter]: 0, ...states } : states)
                .sort(([a], [b]) => a.localeCompare(b))
                .map(([each, amount]) => (
                  <button
                    key={each}
                    className="tag"
                    aria-pressed={each === filter}
                    onClick={() => show(each === filter ? "" : each, 0)}
                  >
                    {stateName(each as State)} {count(amount)}
                  </button>
                ))}
            </div>
            <div className="card task-items">
              <table className="list task-list">
                <thead>
                  <tr>
                    <th>Index</th>
                    <th>Item</th>
                    <th>Duration</th>
                  </tr>
                </thead>
                <tbody>
                  {items.map(({ map_index, item, error, ...timed }) => (
                    <tr key={map_index}>
                      <td>
                        <span className="row">
                          <StateIcon state={timed.state} /> {map_index}
                        </span>
                      </td>
                      <td>
                        <Link className="mono clip" href={linkTo(map_index)}>
                          {(typeof item === "string" && item.trim() ? item : JSON.stringify(item)).slice(0, 200)}
                        </Link>
                        {error && <div className="muted small clip">{error}</div>}
                      </td>
                      <td>
                        <Duration {...timesOf(timed)} />
                      </td>
                    </tr>
                  ))}
                </tbody>
              </table>
            </div>
            <Pager offset={offset} size={PAGE_SIZE} total={total_entries} onChange={(at) => show(filter, at)} />
          </>
        )
      }
    </Loaded>
  );
}
