import type { TableEdge, TableGraph, TableNode } from "../api/wire";

export const BOX_WIDTH = 180;
export const HEAD_HEIGHT = 34;
export const ROW_HEIGHT = 24;
const GAP_X = 56;
const GAP_Y = 16;
const LANE_HEIGHT = 10;

/** Names a column, or with none, a table's rows. */
export const keyOf = (uri: string, column = "") => `${uri}\n${column.toLowerCase()}`;

export interface Lit {
  ends: Set<string>;
  edges: Set<TableEdge>;
}

/** Finds the columns that a column's values come from, and all that read it: columns, and tables whose rows it decides. */
export function light(edges: TableEdge[], start: string): Lit {
  const lit: Lit = { ends: new Set([start]), edges: new Set() };
  for (const downstream of [false, true]) {
    const reached = new Set([start]);
    for (const end of reached) {
      for (const edge of edges) {
        const [from, to] = [keyOf(edge.from, edge.from_column), keyOf(edge.to, edge.to_column)];
        if ((downstream ? from : to) !== end) continue;
        reached.add(downstream ? to : from);
        lit.ends.add(from).add(to);
        lit.edges.add(edge);
      }
    }
  }
  return lit;
}

export interface Box {
  table: TableNode;
  /** The columns that show. */
  columns: string[];
  x: number;
  y: number;
  /** Where its edges pass under the tables that lie between it and its readers. */
  lanes: { x: number; y: number }[];
}

/** Puts each table to the right of all that it reads. */
export function layOut({ tables, edges }: TableGraph, columnsOf: (table: TableNode) => string[]) {
  const depths = new Map<string, number>();
  function depthOf(uri: string): number {
    if (!depths.has(uri)) {
      depths.set(uri, -1); // This ends a cycle.
      depths.set(uri, Math.max(0, ...edges.filter(({ to }) => to === uri).map(({ from }) => depthOf(from) + 1)));
    }
    return depths.get(uri)!;
  }
  const reachOf = (uri: string) =>
    Math.max(0, ...edges.filter(({ from }) => from === uri).map(({ to }) => depthOf(to)));
  // Those that are read from furthest away go lowest, where the lanes are.
  const placed = tables.map((table) => ({ table, depth: depthOf(table.uri), reach: reachOf(table.uri) }));
  placed.sort((a, b) => a.depth - b.depth || a.reach - b.reach);
  const bottoms = new Map<number, number>();
  function reserve(depth: number, height: number) {
    const y = bottoms.get(depth) ?? 0;
    bottoms.set(depth, y + height);
    return { x: depth * (BOX_WIDTH + GAP_X), y };
  }
  const boxes = new Map<string, Box>();
  for (const { table, depth } of placed) {
    const columns = columnsOf(table);
    const corner = reserve(depth, HEAD_HEIGHT + columns.length * ROW_HEIGHT + GAP_Y);
    boxes.set(table.uri, { table, columns, ...corner, lanes: [] });
  }
  for (const { table, depth, reach } of placed) {
    for (let next = depth + 1; next < reach; next++) boxes.get(table.uri)!.lanes.push(reserve(next, LANE_HEIGHT));
  }
  const width = Math.max(...bottoms.keys()) * (BOX_WIDTH + GAP_X) + BOX_WIDTH;
  return { boxes, width, height: Math.max(...bottoms.values()) - LANE_HEIGHT + 2 };
}

/** Draws an edge between its columns, or between their tables' heads where they do not show. */
export function pathOf(edge: TableEdge, boxes: Map<string, Box>): string {
  const heightOf = (box: Box, column = "") => {
    const row = box.columns.findIndex((name) => name.toLowerCase() === column.toLowerCase());
    return box.y + (row < 0 ? HEAD_HEIGHT / 2 : HEAD_HEIGHT + (row + 0.5) * ROW_HEIGHT);
  };
  const [from, to] = [boxes.get(edge.from)!, boxes.get(edge.to)!];
  let [x, y] = [from.x + BOX_WIDTH, heightOf(from, edge.from_column)];
  const curveTo = (x2: number, y2: number) => `C${x + GAP_X / 2} ${y} ${x2 - GAP_X / 2} ${y2} ${x2} ${y2}`;
  let path = `M${x} ${y}`;
  for (const lane of from.lanes.filter((lane) => lane.x < to.x)) {
    path += `${curveTo(lane.x, lane.y)}h${BOX_WIDTH}`;
    [x, y] = [lane.x + BOX_WIDTH, lane.y];
  }
  return path + curveTo(to.x, heightOf(to, edge.to_column));
}
