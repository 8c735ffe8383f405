import { useQuery } from "@tanstack/react-query";

import { api, path, withQuery } from "../api/client";
import type { Timed } from "../api/runs";
import type { Run } from "../api/wire";
import { count, formatDuration, StateIcon, stateName, useFormatTime } from "../ui";
import { type Line, nameOf } from "./outline";
import { overallState } from "./states";
import { around, isEarlier, secondsOf, type Segment, segmentsOf, type Span, triesOf, wholeOf } from "./tries";

const ITEMS_PER_PAGE = 100;
/** Every task waits a moment to start, which is not worth a word. */
const BRIEF_SECONDS = 0.5;

export interface Axis {
  run: Span;
  /** The run, up to the last tick. */
  shown: Span;
  /** The tries from before the run was last retried, if there are any. */
  earlier?: Span;
}

interface Props {
  line: Line;
  axis: Axis;
  /** When the line's upstream tasks let it start. */
  ready: number;
  onOpen: (tryNumber?: number) => void;
}

function inWords(segment: Segment): string {
  const length = formatDuration(secondsOf(segment));
  if (segment.wait) return `waited ${length} ${segment.wait}`;
  return `try ${segment.try} ${stateName(segment.state).toLowerCase()} ${length}`;
}

/** One span for what is earlier than the run, and one for the rest. */
function joined(spans: Span[], run: Span): Span[] {
  return [true, false].flatMap((earlier) => around(spans.filter((span) => isEarlier(span, run) === earlier)) ?? []);
}

export function TimelineCell({ line, axis, ready, onOpen, tasks }: Props & { tasks: Timed[] }) {
  const { run } = axis;
  const format = useFormatTime();
  const state = overallState(tasks.map((task) => task.state));
  const whole = joined(
    tasks.flatMap((task) => wholeOf(task, run.end)),
    run,
  ).at(-1);
  const segments: Segment[] = line.isGroup
    ? joined(
        tasks.flatMap((task) => triesOf(task, run.end)),
        run,
      )
    : tasks.flatMap((task) => segmentsOf(task, run, ready));
  const tries = segments.filter((segment) => segment.try !== undefined).length;
  const told = segments.filter((one) => (one.wait === "to start" ? secondsOf(one) > BRIEF_SECONDS : tries > 1));
  const label = [
    `${nameOf(line)}: ${tasks.length ? stateName(state) : "Not loaded"}`,
    whole && `${formatDuration(secondsOf(whole))} from ${format(whole.start)}`,
    ...told.map(inWords),
  ]
    .filter(Boolean)
    .join(", ");

  const track = (range: Span, earlier: boolean) => {
    const percent = (at: number) => 100 * Math.max(0, Math.min((at - range.start) / (range.end - range.start || 1), 1));
    return (
      <span className={earlier ? "timeline-earlier" : "timeline-track"}>
        {segments.map(
          (segment, index) =>
            isEarlier(segment, run) === earlier && (
              <span
                key={index}
                className={segment.wait ? "timeline-wait" : `timeline-bar ${line.open ? "summary" : ""}`}
                data-state={segment.state}
                title={line.isGroup ? undefined : `${inWords(segment)}, from ${format(segment.start)}`}
                style={{ left: `${percent(segment.start)}%`, right: `${100 - percent(segment.end)}%` }}
                onClick={(event) => {
                  event.stopPropagation();
                  onOpen(segment.try === tasks[0]?.try_number ? undefined : segment.try);
                }}
              />
            ),
        )}
      </span>
    );
  };
  return (
    <div
      role="gridcell"
      tabIndex={-1}
      className="timeline-cell"
      aria-label={label}
      title={label}
      data-state={state ?? "none"}
      onClick={() => onOpen()}
    >
      <span className="timeline-facts muted small">
        {tasks.length > 0 && <StateIcon state={state} quiet />}
        <span className="wide-only clip">
          {whole && formatDuration(secondsOf(whole))}
          {tries > 1 && ` · ${count(tries, "try", "tries")}`}
        </span>
      </span>
      {axis.earlier && track(axis.earlier, true)}
      {track(axis.shown, false)}
    </div>
  );
}

/** Items are fetched a page at a time, as they come into sight. */
export function ItemCell({ run, mapIndex, ...cell }: Props & { run: Run; mapIndex: number }) {
  const items = path`/api/pintail/dags/${run.dag_id}/runs/${run.run_id}/tasks/${cell.line.taskIds[0]!}/items`;
  const url = withQuery(items, { offset: mapIndex - (mapIndex % ITEMS_PER_PAGE), limit: ITEMS_PER_PAGE });
  const { data } = useQuery({
    queryKey: ["run", run.dag_id, run.run_id, "timeline", url],
    queryFn: ({ signal }) => api<{ items: (Timed & { map_index: number })[] }>(url, { signal }),
    staleTime: 1000,
    refetchInterval: !run.served && !run.end_date && 1000,
  });
  return <TimelineCell {...cell} tasks={data?.items.filter((item) => item.map_index === mapIndex) ?? []} />;
}
