import "./history.css";

import { Clock } from "lucide-react";
import { type CSSProperties, useMemo } from "react";

import { useDefinition } from "../api/definition";
import { useRun } from "../api/runs";
import type { DagDefinition, Run, TaskRun } from "../api/wire";
import { count, Empty, formatDuration, Loaded, useFormatTime, useNow, useParam, useSetParams } from "../ui";
import { type Line, useOutline } from "./outline";
import { durationTicks, useSize } from "./scales";
import { FindTask, NAMES_WIDTH, Sheet } from "./Sheet";
import { ItemCell, TimelineCell } from "./TimelineCell";
import { around, isEarlier, secondsOf, spanOf, triesOf } from "./tries";

/** About how much of the width a label of the axis needs. */
const TICK_WIDTH = 90;

export function Timeline({ dagId, runId }: { dagId: string; runId: string }) {
  const { data } = useDefinition(dagId, runId);
  return <Loaded query={useRun(dagId, runId)}>{(run) => <Gantt key={runId} run={run} definition={data} />}</Loaded>;
}

const itemsOf = (task: TaskRun) => Object.values(task.item_counts ?? {}).reduce((sum, total) => sum + total, 0);

function Gantt({ run, definition }: { run: Run; definition?: DagDefinition }) {
  const format = useFormatTime();
  const setParams = useSetParams();
  const [task] = useParam("task");
  const [map] = useParam("map");
  const [frame, { width }] = useSize<HTMLDivElement>();
  const clock = useNow(!run.end_date && 250);
  const now = run.end_date ? Date.parse(run.end_date) : clock;

  const { taskIds, itemCounts } = useMemo(() => {
    const started = (id: string) => triesOf(run.tasks[id]!, 0)[0]?.start ?? Number.MAX_SAFE_INTEGER;
    const taskIds = Object.keys(run.tasks).sort((a, b) => started(a) - started(b));
    return { taskIds, itemCounts: new Map(taskIds.map((id) => [id, itemsOf(run.tasks[id]!)])) };
  }, [run]);
  const { lines, toggle } = useOutline(taskIds, definition, itemCounts);
  const upstream = useMemo(() => new Map(definition?.tasks.map((one) => [one.task_id, one.upstream])), [definition]);

  const tries = Object.values(run.tasks).flatMap((one) => triesOf(one, now));
  const whole = spanOf(run.start_date, run.end_date, now)[0] ?? around(tries) ?? { start: now, end: now };
  const earlier = around(tries.filter((one) => isEarlier(one, whole)));
  const room = (width - NAMES_WIDTH) * (earlier ? 0.6 : 1);
  const ticks = durationTicks(secondsOf(whole), Math.floor(room / TICK_WIDTH) - 1);
  const axis = { run: whole, shown: { start: whole.start, end: whole.start + 1000 * ticks.at(-1)!.at }, earlier };
  const open = (line: Line, tryNumber?: number) =>
    setParams({ task: line.taskIds[0], map: line.mapIndex, try: tryNumber });

  /** An item may start with its task, and a task once the last of those before it has ended. */
  const readyAt = ({ taskIds: [id = ""], mapIndex }: Line) => {
    const started = Date.parse(run.tasks[id]!.first_start_date ?? "");
    const ends = (upstream.get(id) ?? []).map((other) => Date.parse(run.tasks[other]?.end_date ?? ""));
    return Math.max(whole.start, ...(mapIndex === undefined ? ends : [started]).filter((at) => at <= started));
  };

  const cells = (line: Line) => {
    const onOpen = (tryNumber?: number) => (line.isGroup ? toggle(line) : open(line, tryNumber));
    const cell = { line, axis, ready: readyAt(line), onOpen };
    if (line.mapIndex !== undefined) return <ItemCell {...cell} run={run} mapIndex={line.mapIndex} />;
    return <TimelineCell {...cell} tasks={line.taskIds.map((id) => run.tasks[id]!)} />;
  };

  return (
    <div className="history" ref={frame}>
      {tries.length > 0 ? (
        <>
          <div className="row wrap">
            <FindTask />
            <span className="row muted history-pages timeline-key">
              <span className="timeline-wait" /> Waiting
              <span className="wide-only">·</span>
              <span className="wide-only">
                {formatDuration(secondsOf(whole))} from {format(whole.start)}
              </span>
            </span>
          </div>
          <Sheet
            label="Timeline"
            className="timeline"
            style={{ "--parts": ticks.length - 1 } as CSSProperties}
            headHeight={32}
            head={
              <>
                <div role="columnheader" tabIndex={-1} className="sheet-name muted small">
                  Task
                </div>
                <div role="columnheader" tabIndex={-1} aria-label="Time from the start" className="timeline-cell">
                  <span className="timeline-facts" />
                  {earlier && (
                    <span className="timeline-earlier muted small clip" title={`From ${format(earlier.start)}`}>
                      Before the run started again
                    </span>
                  )}
                  <span className="timeline-axis muted small">
                    {ticks.map(({ at, label }) => (
                      <span key={at} style={{ left: `${(100 * at) / ticks.at(-1)!.at}%` }}>
                        {label}
                      </span>
                    ))}
                  </span>
                </div>
              </>
            }
            lines={lines}
            cells={cells}
            note={(line) => (line.open === undefined ? undefined : count(itemCounts.get(line.key)!, "item"))}
            selected={task + (map && `[${map}]`)}
            onToggle={toggle}
            onOpen={open}
          />
        </>
      ) : (
        <Empty icon={Clock} title="No task has started">
          <p>
            {run.end_date
              ? "The run ended before any task started. Retry it to see a timeline."
              : "Each task gets a bar here as it starts. If the run stays queued, check that the DAG is not paused."}
          </p>
        </Empty>
      )}
    </div>
  );
}
