import { ChevronDown, ChevronRight, Layers } from "lucide-react";
import { memo } from "react";

import { type StateCounts, timesOf } from "../api/runs";
import type { State } from "../api/states";
import type { TaskDefinition, TaskRun } from "../api/wire";
import { count, Duration, StateIcon, stateName } from "../ui";
import { Name } from "../ui/Name";
import { byUrgency } from "./progress";
import { type Box, groupName } from "./shape";

interface BoxProps {
  box: Box;
  selected: boolean;
  /** One box at a time is in the page's tab order. The arrow keys reach the others. */
  tabStop: boolean;
}

const common = ({ box, selected, tabStop }: BoxProps) => ({
  "data-box": box.id,
  "aria-current": selected || undefined,
  tabIndex: tabStop ? 0 : -1,
});

interface TaskProps extends BoxProps {
  task: TaskDefinition;
  taskRun?: TaskRun;
  /** Whether a partial run leaves the task out. */
  leftOut: boolean;
}

export const TaskBox = memo(function TaskBox(props: TaskProps) {
  const { box, task, taskRun, leftOut } = props;
  const state = taskRun?.state ?? null;
  const rows = taskRun?.result?.type === "table" && count(taskRun.result.rows, "row");
  const items = taskRun?.item_counts;
  const name = [box.id, leftOut ? "Not in this run" : stateName(state), rows, items && inWords(items)];
  return (
    <button
      className={`graph-box ${task.mapped ? "graph-stacked" : ""} ${leftOut ? "graph-left-out" : ""}`}
      data-state={state ?? "none"}
      aria-label={name.filter(Boolean).join(", ")}
      title={[box.id, taskRun?.error].filter(Boolean).join("\n")}
      {...common(props)}
    >
      <span className="graph-name">
        <StateIcon state={state} quiet />
        <Name parts={box.label} />
        {taskRun && taskRun.try_number > 1 && <span className="graph-note">try {taskRun.try_number}</span>}
        {task.mapped && <Layers className="muted" />}
      </span>
      <span className="graph-detail">
        <span className="clip grow">{leftOut ? "not in this run" : task.operator}</span>
        {rows && <span className="graph-rows">{rows}</span>}
        {items && <Counts counts={items} />}
        {!rows && !items && taskRun?.first_start_date && <Duration {...timesOf(taskRun)} />}
      </span>
    </button>
  );
});

export function FoldedBox(props: BoxProps & { counts: StateCounts; state: State }) {
  const { box, counts, state } = props;
  return (
    <button
      className="graph-box graph-stacked"
      data-state={state ?? "none"}
      aria-label={`Group ${groupName(box)}, ${inWords(counts) || "not in this run"}`}
      aria-expanded={false}
      title={groupName(box)}
      {...common(props)}
    >
      <span className="graph-name">
        <ChevronRight className="muted" />
        <Name parts={box.label} />
      </span>
      <span className="graph-detail">
        <span className="clip grow">{count(box.tasks.length, "task")}</span>
        <Counts counts={counts} />
      </span>
    </button>
  );
}

export function OpenGroup(props: BoxProps) {
  return (
    <div className="graph-group">
      <button aria-label={`Group ${groupName(props.box)}`} aria-expanded {...common(props)}>
        <ChevronDown />
        <Name parts={props.box.label} />
      </button>
    </div>
  );
}

function Counts({ counts }: { counts: StateCounts }) {
  return byUrgency(counts).map(({ state, total }) => (
    <span key={state} className="graph-count">
      <StateIcon state={state} quiet />
      {count(total)}
    </span>
  ));
}

function inWords(counts: StateCounts): string {
  return byUrgency(counts)
    .map(({ state, total }) => `${count(total)} ${stateName(state).toLowerCase()}`)
    .join(", ");
}
