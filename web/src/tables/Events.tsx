import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Link } from "wouter";

import { api, withQuery } from "../api/client";
import type { RunState } from "../api/states";
import { runLink, taskLink } from "../links";
import { Loaded, Pager, StateIcon, Time, useParam } from "../ui";

const PAGE_SIZE = 10;

interface AssetEvent {
  id: number;
  timestamp: string;
  extra: object | null;
  source_dag_id: string | null;
  source_run_id: string;
  source_task_id: string;
  source_map_index: number;
  created_dagruns: { dag_id: string; run_id: string; state: RunState }[];
}

const none = (
  <p className="muted">
    None yet. One is recorded when a task makes it or has it in <code>outlets</code>, or when an event is posted.
  </p>
);

export function useEvents(assetId: number | undefined, offset: string) {
  const url = withQuery("/api/v2/assets/events", { asset_id: assetId, order_by: "-id", offset, limit: PAGE_SIZE });
  return useQuery({
    queryKey: ["dags", "asset events", url], // The runs that they start change them too.
    queryFn: ({ signal }) => api<{ asset_events: AssetEvent[]; total_entries: number }>(url, { signal, exact: true }),
    enabled: assetId !== undefined,
    placeholderData: keepPreviousData,
  });
}

export function Events({ assetId }: { assetId: number | undefined }) {
  const [offset, setOffset] = useParam("changes");
  const events = useEvents(assetId, offset);
  if (assetId === undefined) return none;
  return (
    <Loaded query={events}>
      {({ asset_events, total_entries }) =>
        total_entries ? (
          <>
            <ol className="asset-events" aria-label="Changes">
              {asset_events.map((event) => (
                <Change key={event.id} event={event} />
              ))}
            </ol>
            <Pager
              offset={Number(offset)}
              size={PAGE_SIZE}
              total={total_entries}
              onChange={(to) => setOffset(to || "")}
            />
          </>
        ) : (
          none
        )
      }
    </Loaded>
  );
}

function Change({ event }: { event: AssetEvent }) {
  const { source_dag_id: dagId, source_run_id: runId, source_task_id: taskId, source_map_index: mapIndex } = event;
  return (
    <li>
      <Time at={event.timestamp} />
      {dagId ? (
        <Link className="clip" href={taskLink(dagId, runId, taskId, mapIndex)} title={`Run ${runId}`}>
          {dagId} › {taskId}
          {mapIndex >= 0 && `[${mapIndex}]`}
        </Link>
      ) : (
        <span className="muted">Posted</span>
      )}
      {Object.keys(event.extra ?? {}).length > 0 && <code>{JSON.stringify(event.extra)}</code>}
      {event.created_dagruns.map(({ dag_id, run_id, state }) => (
        <p key={`${dag_id}/${run_id}`} className="row">
          <StateIcon state={state} />
          <Link className="clip" href={runLink(dag_id, run_id)} title={`Run ${run_id}`}>
            Started a run of {dag_id}
          </Link>
        </p>
      ))}
    </li>
  );
}
