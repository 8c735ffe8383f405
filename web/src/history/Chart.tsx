import { type KeyboardEvent, useState } from "react";
import { Link } from "wouter";

import { runLink } from "../links";
import { formatDuration, StateBadge, stateName, useFormatTime } from "../ui";
import type { Outcome, PastRun } from "./history";
import { durationTicks, timeTicks, useSize } from "./scales";

export interface Series {
  name: string;
  /** One for each run. */
  outcomes: Outcome[];
}

const margin = { top: 20, right: 40, bottom: 34, left: 66 };
const TICK_WIDTH = 120;
const TIP_WIDTH = 270;

export function Swatch({ index }: { index: number }) {
  return (
    <svg className="chart-swatch" data-series={index} aria-hidden>
      <path className="chart-line" d="M1 5H23" />
    </svg>
  );
}

/** Durations by the time at which each run fell due. Each run is a link, and arrow keys move between them. */
export function Chart({ dagId, runs, series }: { dagId: string; runs: PastRun[]; series: Series[] }) {
  const format = useFormatTime();
  const [frame, { width, height }] = useSize<HTMLDivElement>();
  const [activeId, setActiveId] = useState<string>();
  const active = runs.findIndex((run) => run.run_id === activeId);

  const [left, right, bottom] = [margin.left, Math.max(width - margin.right, margin.left), height - margin.bottom];
  const times = runs.map((run) => Date.parse(run.run_after));
  const spare = Math.max((times.at(-1)! - times[0]!) / 100, 1000);
  const [from, to] = [times[0]! - spare, times.at(-1)! + spare];
  const levels = durationTicks(
    Math.max(...series.flatMap((one) => one.outcomes.map(({ seconds }) => seconds ?? 0))),
    5,
  );
  const x = (at: number) => left + ((at - from) / (to - from)) * (right - left);
  const y = (seconds: number) => bottom - (seconds / levels.at(-1)!.at) * (bottom - margin.top);
  const xs = times.map(x);
  const radius = (right - left) / runs.length > 7 ? 3 : 1.5;

  const step = (event: KeyboardEvent<SVGElement>) => {
    const index = { ArrowLeft: active - 1, ArrowRight: active + 1, Home: 0, End: runs.length - 1 }[event.key];
    if (index === undefined || event.altKey || event.metaKey) return;
    event.preventDefault();
    event.currentTarget.querySelectorAll("a")[index]?.focus();
  };

  return (
    <div className="card chart" ref={frame} onMouseLeave={() => setActiveId(undefined)}>
      {width > 0 && (
        <svg role="group" aria-label="Durations over time" onKeyDown={step}>
          <g className="chart-axes" aria-hidden>
            {levels.map(({ at, label }) => (
              <g key={at} transform={`translate(0 ${y(at)})`}>
                <path d={`M${left} 0H${right}`} />
                <text x={left - 10} y={4} textAnchor="end">
                  {label}
                </text>
              </g>
            ))}
            {timeTicks(from, to, Math.floor((right - left) / TICK_WIDTH), format).map(({ at, label }) => (
              <g key={at} transform={`translate(${x(at)} ${bottom})`}>
                <path d="M0 0v5" />
                <text y={20} textAnchor="middle">
                  {label}
                </text>
              </g>
            ))}
          </g>
          {active >= 0 && <path className="chart-cursor" d={`M${xs[active]} ${margin.top}V${bottom}`} />}
          {series.map(({ name, outcomes }, index) => {
            const points = outcomes.flatMap(({ state, seconds }, i) =>
              seconds === null ? [] : { i, state, x: xs[i]!, y: y(seconds) },
            );
            return (
              <g key={name} data-series={index}>
                <polyline className="chart-line" points={points.map(({ x, y }) => `${x},${y}`).join(" ")} />
                {points.map(({ i, state, x, y }) =>
                  state === "failed" ? (
                    <path key={i} className="chart-failure" d={`M${x - 4} ${y - 4}l8 8m0 -8l-8 8`} />
                  ) : (
                    <circle key={i} cx={x} cy={y} r={i === active ? 4.5 : radius} />
                  ),
                )}
              </g>
            );
          })}
          {runs.map(({ run_id, state }, i) => {
            const start = i ? (xs[i - 1]! + xs[i]!) / 2 : left;
            const end = i < runs.length - 1 ? (xs[i]! + xs[i + 1]!) / 2 : right;
            const lengths = series.map(({ name, outcomes }) => `${name} ${lengthOf(outcomes[i]!)}`);
            return (
              <Link
                key={run_id}
                href={runLink(dagId, run_id)}
                aria-label={`Run ${run_id}: ${stateName(state)}, ${lengths.join(", ")}`}
                tabIndex={i === (active < 0 ? runs.length - 1 : active) ? 0 : -1}
                onMouseEnter={() => setActiveId(run_id)}
                onFocus={() => setActiveId(run_id)}
                onBlur={() => setActiveId(undefined)}
              >
                <rect x={start} y={margin.top} width={Math.max(end - start, 1)} height={bottom - margin.top} />
              </Link>
            );
          })}
        </svg>
      )}
      {active >= 0 && (
        <div
          role="tooltip"
          className="card chart-tip small"
          style={{
            width: TIP_WIDTH,
            left: Math.max(4, xs[active]! + (xs[active]! + TIP_WIDTH + 16 < width ? 12 : -TIP_WIDTH - 12)),
          }}
        >
          <div className="row">
            <strong className="grow">{format(times[active]!)}</strong>
            <StateBadge state={runs[active]!.state} />
          </div>
          <div className="muted clip">{activeId}</div>
          {series.map(({ name, outcomes }, index) => (
            <div key={name} className="row">
              <span className="grow chart-name">
                <Swatch index={index} />
                {name}
              </span>
              {lengthOf(outcomes[active]!)}
            </div>
          ))}
        </div>
      )}
    </div>
  );
}

function lengthOf({ state, seconds }: Outcome): string {
  return seconds === null ? stateName(state).toLowerCase() : formatDuration(seconds);
}
