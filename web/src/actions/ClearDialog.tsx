import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";

import { api } from "../api/client";
import { isFinished, type State } from "../api/states";
import type { RepeatedAppend } from "../api/wire";
import { Confirm, count, ErrorNote, StateBadge } from "../ui";
import { useDetails } from "./details";
import { Check } from "./pieces";
import { Repeats } from "./Repeats";

/** Why a task that was not picked will run. */
const reasons = {
  selected: "",
  waiting: "never ran",
  new: "new in the DAG",
  input: "its temporary table is needed",
  setup: "setup",
  teardown: "teardown",
};

interface Instance {
  task_id: string;
  map_index: number;
  state: State;
  reason?: keyof typeof reasons;
}

export interface Instances {
  task_instances: Instance[];
}

interface Plan extends Instances {
  repeated_appends: RepeatedAppend[];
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
  onClose: () => void;
  children?: ReactNode;
}

/** Shows what will run again, and then clears it. */
export function ClearDialog({ dagId, url, body, children, ...dialog }: Props) {
  const [latest, setLatest] = useState(false);
  const paused = useDetails(dagId).data?.is_paused;
  const request = { ...body, run_on_latest_version: latest };
  const preview = useQuery({
    queryKey: ["preview", url, request],
    queryFn: ({ signal }) => api<Plan>(url, { body: { ...request, dry_run: true }, signal }),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  return (
    <Confirm
      {...dialog}
      action={() => api(url, { body: { ...request, dry_run: false } })}
      disabled={!preview.isSuccess || preview.isPlaceholderData || !preview.data.task_instances.length}
    >
      {children}
      <Repeats appends={preview.data?.repeated_appends ?? []} />
      {preview.data && <Listed instances={preview.data.task_instances} />}
      <ErrorNote error={preview.error} />
      <Check on={latest} onChange={setLatest}>
        Use the DAG as it is now, not as it was for this run
      </Check>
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
        {instances.slice(0, MOST_LISTED).map(({ task_id, map_index, state, reason }) => (
          <li key={instanceName(task_id, map_index)} className="row">
            <code className="grow clip">{instanceName(task_id, map_index)}</code>
            {reason && <span className="muted small">{reasons[reason]}</span>}
            <StateBadge state={state} />
          </li>
        ))}
        {instances.length > MOST_LISTED && <li className="muted">and {count(instances.length - MOST_LISTED)} more</li>}
      </ul>
    </div>
  );
}
