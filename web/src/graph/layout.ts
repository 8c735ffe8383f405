import dagre from "@dagrejs/dagre";

import type { TaskDefinition } from "../api/wire";
import { placeInColumns } from "./columns";
import {
  type Area,
  around,
  BOX_WIDTH,
  COLUMN_GAP,
  middle,
  overlap,
  type Point,
  ROW_GAP,
  type Shape,
  shapeOf,
} from "./shape";
import { type Stroke, strokesOf } from "./strokes";

/** Dagre's time grows steeply with the boxes and the columns that links cross. */
const DAGRE_BUDGET = 400;

export interface Layout extends Shape {
  bounds: Area;
  strokes: Stroke[];
}

export function layOut(tasks: TaskDefinition[], folded: ReadonlySet<string>): Layout {
  const shape = shapeOf(tasks, folded);
  placeInColumns(shape);
  const crossed = shape.links.reduce((sum, { from, to }) => sum + Math.abs(to.x - from.x), 0);
  if (shape.boxes.length + crossed / (BOX_WIDTH + COLUMN_GAP) <= DAGRE_BUDGET) placeWithDagre(shape);
  const corners = shape.boxes.flatMap((box) => [box, { x: box.x + box.width, y: box.y + box.height }]);
  return { ...shape, bounds: around(corners), strokes: strokesOf(shape.links) };
}

function placeWithDagre({ boxes, links }: Shape) {
  const graph = new dagre.graphlib.Graph({ compound: true });
  const grouped = boxes.some((box) => box.kind === "open");
  // Dagre pads a group by half of ranksep, and by the mean of nodesep and edgesep.
  graph.setGraph({
    rankdir: "LR",
    nodesep: ROW_GAP + 4,
    edgesep: grouped ? 24 : 12,
    ranksep: grouped ? 40 : COLUMN_GAP,
  });
  // Dagre keeps nodes in plain objects, where an id such as "constructor" is not safe.
  const key = (id: string) => `#${id}`;
  for (const { id, kind, width, height, parent } of boxes) {
    graph.setNode(key(id), kind === "open" ? {} : { width, height });
    if (parent) graph.setParent(key(id), key(parent.id));
  }
  for (const { from, to } of links) graph.setEdge(key(from.id), key(to.id), {});
  // Dagre gives up on some nestings and muddles others. The columns are then still in place.
  try {
    dagre.layout(graph);
  } catch {
    return;
  }
  const places = boxes.map((box) => {
    const { x, y, width, height } = graph.node(key(box.id)) as Area;
    return { box, area: { x: Math.round(x - width / 2), y: Math.round(y - height / 2), width, height } };
  });
  const muddled = places.some(({ box, area }) =>
    places.some((other) => other.box.parent === box.parent && overlap(area, other.area) !== (other.box === box)),
  );
  if (muddled) return;
  for (const { box, area } of places) Object.assign(box, area);
  const solid = boxes.filter((box) => box.kind !== "open");
  for (const link of links) {
    const { points } = graph.edge(key(link.from.id), key(link.to.id)) as { points: Point[] };
    // Only the points beside other boxes matter, and a link runs level while it passes those.
    link.via = points
      .slice(1, -1)
      .filter((point) => solid.some((box) => Math.abs(middle(box).x - point.x) < 1))
      .flatMap(({ x, y }) =>
        (link.to.x > link.from.x ? [-1, 1] : [1, -1]).map((side) => ({ x: x + (side * BOX_WIDTH) / 2, y })),
      );
  }
}
