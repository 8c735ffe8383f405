// What a timeline draws. Times are in milliseconds.
import { type Timed, timesOf } from "../api/runs";
import { isFinished, type State } from "../api/states";

export interface Span {
  start: number;
  end: number;
}

/** A try, a wait, or with neither `try` nor `wait`, a whole group. */
export interface Segment extends Span {
  try?: number;
  wait?: "to start" | "to retry";
  state?: State;
}

export const secondsOf = ({ start, end }: Span) => Math.max(end - start, 0) / 1000;

/** From the first start to the last end. */
export function around(spans: Span[]): Span | undefined {
  return spans.reduce<Span | undefined>(
    (all, { start, end }) => ({ start: Math.min(all?.start ?? start, start), end: Math.max(all?.end ?? end, end) }),
    undefined,
  );
}

/** What has no end lasts until `now`. */
export function spanOf(start: string | null, end: string | null, now: number): Span[] {
  return start ? [{ start: Date.parse(start), end: end ? Date.parse(end) : Math.max(now, Date.parse(start)) }] : [];
}

/** The span whose length every view gives as the task's duration. */
export function wholeOf(task: Timed, now: number): Span[] {
  const { start, end } = timesOf(task);
  return spanOf(start, end, now);
}

export function triesOf(task: Timed, now: number): Segment[] {
  return [...(task.earlier_tries ?? []), task].flatMap(({ start_date, end_date, try_number, state }) =>
    spanOf(start_date, end_date, now).map((span) => ({
      ...span,
      try: try_number,
      state: state === "up_for_retry" ? "failed" : state,
    })),
  );
}

/** A run that is retried or cleared starts afresh, and what had ended by then is earlier. */
export const isEarlier = (span: Span, run: Span) => span.end < run.start;

/** A task's tries with the waits before them. `ready` is when its upstream tasks let it start. */
export function segmentsOf(task: Timed, run: Span, ready: number): Segment[] {
  const segments: Segment[] = [];
  let last: Segment | undefined;
  for (const next of triesOf(task, run.end)) {
    if (last && isEarlier(last, run) === isEarlier(next, run)) {
      segments.push({ start: last.end, end: next.start, wait: "to retry" });
    } else if (!isEarlier(next, run) && ready < next.start) {
      segments.push({ start: ready, end: next.start, wait: "to start" });
    }
    segments.push((last = next));
  }
  if (last && !isEarlier(last, run) && task.state && !isFinished(task.state) && last.state === "failed") {
    segments.push({ start: last.end, end: run.end, wait: "to retry" });
  }
  return segments;
}
