import { ChevronsDownUp, ChevronsUpDown, Maximize, Minus, Plus } from "lucide-react";
import { useState } from "react";

import type { Run, TaskDefinition } from "../api/wire";
import { Button, count, Search, StateIcon, stateName } from "../ui";
import { byUrgency, countStates, stateOfTask, tasksOfRun } from "./progress";

interface FinderProps {
  tasks: TaskDefinition[];
  run?: Run;
  selected: string;
  onSelect: (taskId: string) => void;
}

/** Finds tasks by name or by state. Asking again goes on to the next. */
export function Finder({ tasks, run, selected, onSelect }: FinderProps) {
  const [text, setText] = useState("");
  const named = tasks.filter((task) => task.task_id.toLowerCase().includes(text.trim().toLowerCase()));
  const selectNext = (found: TaskDefinition[]) => {
    const next = found[(found.findIndex((task) => task.task_id === selected) + 1) % found.length];
    if (next) onSelect(next.task_id);
  };
  return (
    <div className="graph-finder row wrap">
      <form
        className="row wide-only"
        onSubmit={(event) => {
          event.preventDefault();
          selectNext(named);
        }}
      >
        <Search label="Find a task" value={text} onChange={setText} />
        <span role="status" className="graph-chip" hidden={!text}>
          {count(named.length, "match", "matches")}
        </span>
      </form>
      {run &&
        byUrgency(countStates(tasks, run)).map(({ state, total }) => (
          <button
            key={state}
            className="graph-chip"
            title="Go to the next one"
            onClick={() => selectNext(tasksOfRun(tasks, run).filter((task) => stateOfTask(task, run) === state))}
          >
            <StateIcon state={state} quiet />
            {count(total)} {stateName(state).toLowerCase()}
          </button>
        ))}
    </div>
  );
}

interface ControlsProps {
  onZoom: (factor: number) => void;
  onFit: () => void;
  /** Absent if the graph has no groups. */
  onFoldAll?: () => void;
  anyFolded: boolean;
}

export const ZOOM_STEP = 1.3;

export function Controls({ onZoom, onFit, onFoldAll, anyFolded }: ControlsProps) {
  return (
    <div className="graph-controls card">
      <Button variant="ghost" icon={Minus} label="Zoom out" onClick={() => onZoom(1 / ZOOM_STEP)} />
      <Button variant="ghost" icon={Plus} label="Zoom in" onClick={() => onZoom(ZOOM_STEP)} />
      <Button variant="ghost" icon={Maximize} label="Fit the graph" onClick={onFit} />
      {onFoldAll && (
        <Button
          variant="ghost"
          icon={anyFolded ? ChevronsUpDown : ChevronsDownUp}
          label={anyFolded ? "Unfold all groups" : "Fold all groups"}
          onClick={onFoldAll}
        />
      )}
    </div>
  );
}
