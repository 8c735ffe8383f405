// A row's icons are a few SVG paths, each filled with a pattern. An element for each icon makes a large grid scroll slowly.
import type { State } from "../api/states";
import { urgency } from "../graph/progress";
import { append } from "../graph/shape";
import { StateIcon } from "../ui";
import { ROW_HEIGHT } from "./Sheet";

const ICON_SIZE = 15;
/** The size at which icons are drawn, before they are scaled. */
const ICON_UNITS = 24;

const patternOf = (state: State | "none") => `grid-icon-${state ?? "none"}`;

export function IconPatterns({ columnWidth }: { columnWidth: number }) {
  const corner = `${(columnWidth - ICON_SIZE) / 2} ${(ROW_HEIGHT - ICON_SIZE) / 2}`;
  return (
    <svg className="grid-patterns unseen" aria-hidden>
      {urgency.map((state) => (
        <pattern
          key={state}
          id={patternOf(state)}
          width={columnWidth}
          height={ROW_HEIGHT}
          patternUnits="userSpaceOnUse"
        >
          <g transform={`translate(${corner}) scale(${ICON_SIZE / ICON_UNITS})`}>
            <StateIcon state={state === "none" ? null : state} quiet />
          </g>
        </pattern>
      ))}
    </svg>
  );
}

/** `chosen` is the index of the column to shade, or -1. */
export function RowIcons({ states, columnWidth, chosen }: { states: State[]; columnWidth: number; chosen: number }) {
  const boxOf = (column: number) => `M${column * columnWidth} 0h${columnWidth}v${ROW_HEIGHT}h${-columnWidth}z`;
  const boxes = new Map<State, string[]>();
  states.forEach((state, column) => append(boxes, state, boxOf(column)));
  return (
    <svg className="grid-icons" width={states.length * columnWidth} height={ROW_HEIGHT} aria-hidden>
      {chosen >= 0 && <path className="chosen" d={boxOf(chosen)} />}
      {[...boxes].map(([state, all]) => (
        <path key={state} fill={`url(#${patternOf(state)})`} d={all.join("")} />
      ))}
    </svg>
  );
}
