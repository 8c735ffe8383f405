import { useLayoutEffect, useRef } from "react";
import { Link } from "wouter";

import { runLink } from "../links";
import { formatDuration, secondsBetween, StateIcon, stateName, useFormatTime, useNow, useSetParams } from "../ui";
import type { PastRun } from "./history";
import { shortTime } from "./scales";

/** How many columns a date above them needs. */
const DATE_SPAN = 4;

interface Props {
  dagId: string;
  runs: PastRun[];
  /** The index of the chosen run, or -1. */
  chosen: number;
  /** When this changes, the chosen run comes into sight, or else the latest. */
  layout: string;
}

export function GridHead({ dagId, runs, chosen, layout }: Props) {
  const format = useFormatTime();
  const setParams = useSetParams();
  const now = useNow(runs.some((run) => run.state === "running") && 500);
  const lengths = runs.map(({ start_date, end_date }) => (start_date ? secondsBetween(start_date, end_date, now) : 0));
  const longest = Math.max(...lengths, 0.001);

  const corner = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const frame = corner.current!.closest(".sheet")!;
    const column = frame.querySelector(".grid-run[aria-current]")?.getBoundingClientRect();
    const [left, right] = [corner.current!.getBoundingClientRect().right, frame.getBoundingClientRect().right];
    if (!column) frame.scrollLeft = frame.scrollWidth;
    else if (column.left < left || column.right > right) frame.scrollLeft += column.left - (left + right) / 2;
  }, [layout]);

  return (
    <>
      <div
        ref={corner}
        role="columnheader"
        tabIndex={-1}
        aria-label="Task"
        className="sheet-name grid-scale muted small"
      >
        <span>{formatDuration(longest)}</span>
        <span>{formatDuration(longest / 2)}</span>
        <span>Run</span>
      </div>
      {runs.map((run, index) => {
        const due = format(run.run_after);
        const took = run.start_date ? `, ${formatDuration(lengths[index]!)}` : "";
        const label = `Run ${run.run_id}, due ${due}: ${stateName(run.state)}${took}`;
        const dated = index % DATE_SPAN === 0 && (index === 0 || index + DATE_SPAN <= runs.length);
        return (
          <div
            key={run.run_id}
            role="columnheader"
            aria-current={index === chosen || undefined}
            className="grid-run"
            data-state={run.state}
          >
            <Link
              href={runLink(dagId, run.run_id)}
              tabIndex={-1}
              aria-label={label}
              title={label}
              // Going back then finds the run chosen.
              onClick={() => setParams({ run: run.run_id }, { replace: true })}
            >
              <span className="grid-bar">
                <span style={{ height: `${(100 * lengths[index]!) / longest}%` }} />
              </span>
              <StateIcon state={run.state} quiet />
            </Link>
            {dated && (
              <span className="grid-date muted" aria-hidden>
                {shortTime(due)}
              </span>
            )}
          </div>
        );
      })}
    </>
  );
}
