import { Link } from "wouter";

import type { State } from "../api/states";
import { count } from "../ui";
import { useItemLink, useItems } from "./Items";
import type { TaskKey } from "./queries";

const MOST_SHOWN = 10;

/** Links to the items that failed, which may be on no near page of the list. */
export function FailedItems({ task, state }: { task: TaskKey; state: State }) {
  const { data } = useItems(task, state, { state: "failed", limit: MOST_SHOWN });
  const linkTo = useItemLink();
  if (!data?.total_entries) return null;
  return (
    <nav className="row wrap task-status" aria-label="Failed items">
      <span className="muted">Failed:</span>
      {data.items.map(({ map_index }) => (
        <Link key={map_index} href={linkTo(map_index)}>
          {`${task.taskId}[${map_index}]`}
        </Link>
      ))}
      {data.total_entries > MOST_SHOWN && `and ${count(data.total_entries - MOST_SHOWN)} more`}
    </nav>
  );
}
