import { ChevronDown, ChevronRight } from "lucide-react";
import { useEffect, useMemo, useRef, useState } from "react";
import { Link } from "wouter";

import type { TableGraph } from "../api/wire";
import { tableLink } from "./lineage";
import { BOX_WIDTH, HEAD_HEIGHT, keyOf, layOut, light, pathOf, ROW_HEIGHT } from "./graph";

interface Props {
  graph: TableGraph;
  /** The chosen column, as keyOf gives it, or "". */
  chosen: string;
  onChoose: (uri: string, column: string) => void;
}

export function LineageGraph({ graph, chosen, onChoose }: Props) {
  const own = graph.tables[0]!.uri;
  const [open, setOpen] = useState([own]);
  const lit = useMemo(() => light(graph.edges, chosen), [graph, chosen]);
  const { boxes, width, height } = layOut(graph, ({ uri, columns }) =>
    columns.map(({ name }) => name).filter((name) => open.includes(uri) || lit.ends.has(keyOf(uri, name))),
  );
  // Edges that share their ends are drawn once, and those that are lit last.
  const paths = new Map<string, { isLit: boolean; isRows: boolean }>();
  for (const edge of graph.edges.toSorted((a, b) => +lit.edges.has(a) - +lit.edges.has(b))) {
    if (edge.from === edge.to) continue;
    const [path, isLit] = [pathOf(edge, boxes), lit.edges.has(edge)];
    const other = paths.get(path);
    paths.delete(path);
    paths.set(path, { isLit, isRows: !edge.to_column && (other?.isLit !== isLit || other.isRows) });
  }
  const frame = useRef<HTMLDivElement>(null);
  const { x } = boxes.get(own)!;
  useEffect(() => {
    frame.current?.scrollTo({ left: x - (frame.current.clientWidth - BOX_WIDTH) / 2 });
  }, [x]);
  return (
    <div className="lineage" ref={frame} data-chosen={!!chosen}>
      <div style={{ width, height }}>
        <svg width={width} height={height} aria-hidden>
          {[...paths].map(([d, { isLit, isRows }]) => (
            <path key={d} d={d} data-lit={isLit} data-rows={isRows} />
          ))}
        </svg>
        {[...boxes.values()].map(({ table: { uri, name, conn_id, columns: all }, columns, x, y }) => {
          const isOpen = open.includes(uri);
          return (
            <div
              key={uri}
              role="group"
              aria-label={name}
              data-own={uri === own}
              style={{ left: x, top: y, width: BOX_WIDTH }}
            >
              <div className="lineage-head" style={{ height: HEAD_HEIGHT }} data-lit={lit.ends.has(keyOf(uri))}>
                <button
                  aria-label={`Columns of ${name}`}
                  aria-expanded={isOpen}
                  disabled={!all.length}
                  onClick={() => setOpen(isOpen ? open.filter((other) => other !== uri) : [...open, uri])}
                >
                  {isOpen ? <ChevronDown /> : <ChevronRight />}
                </button>
                <Link className="clip" href={tableLink(uri)} title={`${name} on ${conn_id}`}>
                  {name}
                </Link>
              </div>
              {columns.map((column) => (
                <button
                  key={column}
                  className="lineage-column clip mono"
                  style={{ height: ROW_HEIGHT }}
                  title={column}
                  aria-pressed={chosen === keyOf(uri, column)}
                  data-lit={lit.ends.has(keyOf(uri, column))}
                  onClick={() => onChoose(uri, column)}
                >
                  {column}
                </button>
              ))}
            </div>
          );
        })}
      </div>
    </div>
  );
}
