// Links, and boxes seen from afar, are a few SVG paths. An element for each would make a large graph pan slowly.
import { ViewportPortal } from "@xyflow/react";
import { type CSSProperties, memo, useMemo } from "react";

import type { State } from "../api/states";
import type { Run } from "../api/wire";
import { byUrgency, stateOf } from "./progress";
import { append, type Box } from "./shape";
import type { Stroke } from "./strokes";

const outlineOf = (boxes: Box[]) => boxes.map((b) => `M${b.x} ${b.y}h${b.width}v${b.height}h${-b.width}z`).join("");

export const Links = memo(function Links({ strokes, className }: { strokes: Stroke[]; className: string }) {
  // Strokes that start in one column are one path: few elements, and each cheap to leave out of a repaint.
  const columns = new Map<number, string[]>();
  for (const { x, path } of strokes) append(columns, x, path);
  return (
    <ViewportPortal>
      <svg className={`graph-drawing ${className}`} aria-hidden>
        {[...columns].map(([x, paths]) => (
          <path key={x} d={paths.join(" ")} />
        ))}
      </svg>
    </ViewportPortal>
  );
});

export function Overview({ boxes, run, pixel }: { boxes: Box[]; run?: Run; pixel: number }) {
  const shapes = useMemo(() => {
    const byState = new Map<State, Box[]>();
    for (const box of boxes) if (box.kind !== "open") append(byState, stateOf(box.tasks, run), box);
    // What most needs a look is painted last.
    const states = byUrgency(Object.fromEntries([...byState].map(([state, all]) => [state ?? "none", all.length])));
    return states
      .reverse()
      .map(({ state }) => <path key={state} data-state={state ?? "none"} d={outlineOf(byState.get(state)!)} />);
  }, [boxes, run]);
  return (
    <ViewportPortal>
      <svg className="graph-drawing graph-overview" style={{ "--pixel": `${pixel}px` } as CSSProperties} aria-hidden>
        <path d={outlineOf(boxes.filter((box) => box.kind === "open"))} />
        {shapes}
      </svg>
    </ViewportPortal>
  );
}
