import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";

import { api } from "../api/client";
import { isFinished, type State } from "../api/states";
import { Confirm, count, ErrorNote, StateBadge } from "../ui";
import { useDetails } from "./details";
import { Check } from "./pieces";

export interface Instance {
  task_id: string;
  map_index: number;
  state: State;
}

export interface Instances {
  task_instances: Instance[];
}

export function instanceName(taskId: string, mapIndex: number): string {
  return mapIndex < 0 ? taskId : `${taskId}[${mapIndex}]`;
}

const MOST_LISTED = 200;

interface Props {
  dagId: string;
  title: string;
  verb: string;
  /** The request that clears. It is made as a dry run first. */
  url: string;
  body: object;
  /** Tasks that have not started, and will run as well. */
  unreached?: string[];
  /** Sets the run going where there is nothing to clear. */
  resume?: () => Promise<unknown>;
  onClose: () => void;
  children?: ReactNode;
}

/** Shows what will run again, and then clears it. */
export function ClearDialog({ dagId, url, body, unreached = [], resume, children, ...dialog }: Props) {
  const [latest, setLatest] = useState(false);
  const paused = useDetails(dagId).data?.is_paused;
  const preview = useQuery({
    queryKey: ["preview", url, body],
    queryFn: ({ signal }) => api<Instances>(url, { body: { ...body, dry_run: true }, signal }),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const cleared = preview.data?.task_instances ?? [];
  const named = new Set(cleared.map(({ task_id }) => task_id));
  const waiting = unreached.filter((id) => !named.has(id)).map((id) => ({ task_id: id, map_index: -1, state: null }));
  const listed = [...cleared, ...waiting];
  const onlyResumes = resume && !cleared.length;
  const clear = () => api(url, { body: { ...body, dry_run: false, run_on_latest_version: latest } });
  return (
    <Confirm
      {...dialog}
      action={onlyResumes ? resume : clear}
      disabled={!preview.isSuccess || preview.isPlaceholderData || !listed.length}
    >
      {children}
      {preview.data && <Listed instances={listed} />}
      <ErrorNote error={preview.error} />
      {!onlyResumes && (
        <Check on={latest} onChange={setLatest}>
          Use the DAG as it is now, not as it was for this run
        </Check>
      )}
      {paused && <p className="actions-notice">This DAG is paused. A run that has ended will wait in the queue.</p>}
    </Confirm>
  );
}

function Listed({ instances }: { instances: Instance[] }) {
  const underWay = instances.some(({ state }) => state && !isFinished(state));
  return (
    <div className="actions-preview">
      <p role="status">
        {instances.length ? `${count(instances.length, "task")} will run.` : "There is nothing to run again."}
        {underWay && " Those under way are stopped first."}
      </p>
      <ul aria-label="What will run" tabIndex={0}>
        {instances.slice(0, MOST_LISTED).map(({ task_id, map_index, state }) => (
          <li key={instanceName(task_id, map_index)} className="row">
            <code className="grow clip">{instanceName(task_id, map_index)}</code>
            <StateBadge state={state} />
          </li>
        ))}
        {instances.length > MOST_LISTED && <li className="muted">and {count(instances.length - MOST_LISTED)} more</li>}
      </ul>
    </div>
  );
}
