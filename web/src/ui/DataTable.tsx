import "./DataTable.css";

import { useVirtualizer } from "@tanstack/react-virtual";
import { EyeOff } from "lucide-react";
import { type KeyboardEvent, useMemo, useRef, useState } from "react";

import { CellDialog } from "./CellDialog";
import { cellText } from "./cells";
import { ColumnEdge } from "./ColumnEdge";
import { Visible } from "./Visible";

export interface Column {
  name: string;
  type: string;
}

type Place = [row: number, column: number];

/** Rows as the API sends them. Fetch them with `exact`, to keep every digit. */
export interface Rows {
  columns: Column[];
  rows: unknown[][];
  truncated?: boolean;
  /** The cells in which a secret is masked. */
  masked?: Place[];
}

const ROW_HEIGHT = 28;
const MAX_SHOWN = 2000;
const numeric = /^(U?(TINY|SMALL|BIG|HUGE)?INT(EGER)?|FLOAT|DOUBLE|REAL|DECIMAL(\(.*\))?)$/i;
const moves: Record<string, Place> = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

/** Columns keep their width while rows scroll, so it is judged from the first rows. */
function widthsOf(columns: Column[], rows: unknown[][]): number[] {
  return columns.map(({ name, type }, index) => {
    const lengths = rows.slice(0, 200).map((row) => (cellText(row[index], type) ?? "NULL").length + 2);
    return 26 + 7.3 * Math.min(Math.max(name.length, type.length * 0.9, ...lengths), 48);
  });
}

/** Users' data. It shrinks to fit a flex column, and draws only the rows in sight. A cell opens whole. */
export function DataTable({ columns, rows, masked, label }: Rows & { label: string }) {
  const frame = useRef<HTMLDivElement>(null);
  const fitted = useMemo(() => widthsOf(columns, rows), [columns, rows]);
  const hidden = useMemo(() => new Set(masked?.map(String)), [masked]);
  const [resized, setResized] = useState<number[]>();
  const [[row, column], setCurrent] = useState<Place>([0, 0]);
  // The dialog keeps its own value, as rows may be read again while it is open.
  const [opened, setOpened] = useState<Omit<Parameters<typeof CellDialog>[0], "onClose">>();
  const virtual = useVirtualizer({
    count: rows.length,
    getScrollElement: () => frame.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 12,
    scrollPaddingEnd: 2 * ROW_HEIGHT,
  });

  function open(place: Place) {
    const [row, at] = place;
    setCurrent(place);
    if (rows[row] && columns[at]) {
      setOpened({ column: columns[at], row, value: rows[row][at], masked: hidden.has(String(place)) });
    }
  }

  function onKeyDown(event: KeyboardEvent) {
    const move = moves[event.key];
    if (event.target !== frame.current || event.ctrlKey || event.metaKey || event.altKey) return;
    if (!move && event.key !== "Enter") return;
    event.preventDefault();
    if (!move) return open([row, column]);
    const within = (index: number, { length }: unknown[]) => Math.max(Math.min(index, length - 1), 0);
    const next: Place = [within(row + move[0], rows), within(column + move[1], columns)];
    setCurrent(next);
    frame.current.querySelectorAll("th")[next[1]]?.scrollIntoView({ block: "nearest", inline: "nearest" });
    virtual.scrollToIndex(next[0]);
  }

  const shown = virtual.getVirtualItems();
  const kinds = columns.map(({ type }) => (numeric.test(type) ? "data-number" : ""));
  const widths = resized?.length === columns.length ? resized : fitted;
  const size = { width: widths.reduce((sum, width) => sum + width, 0), minWidth: widths === fitted ? "100%" : 0 };
  return (
    <>
      <div ref={frame} className="data" role="group" aria-label={label} tabIndex={0} onKeyDown={onKeyDown}>
        <table aria-rowcount={rows.length + 1} style={size}>
          <thead>
            <tr>
              {columns.map(({ name, type }, index) => (
                <th key={index} className={kinds[index]} style={{ width: widths[index] }} title={`${name} ${type}`}>
                  {name} <small>{type}</small>
                  <ColumnEdge name={name} width={widths[index]!} onResize={setResized} />
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            <tr aria-hidden style={{ height: shown[0]?.start ?? 0 }} />
            {shown.map(({ index }) => (
              <tr key={index} aria-rowindex={index + 2} style={{ height: ROW_HEIGHT }}>
                {rows[index]!.map((value, at) => (
                  <td
                    key={at}
                    className={`${kinds[at]} ${index === row && at === column ? "data-current" : ""}`}
                    // A drag selects text, and ends in a click too.
                    onClick={({ currentTarget }) => hasSelection(currentTarget) || open([index, at])}
                  >
                    {hidden.has(String([index, at])) && <EyeOff role="img" aria-label="A secret is masked" />}
                    <Cell text={cellText(value, columns[at]!.type)} />
                  </td>
                ))}
              </tr>
            ))}
            <tr aria-hidden style={{ height: virtual.getTotalSize() - (shown.at(-1)?.end ?? 0) }} />
          </tbody>
        </table>
      </div>
      {opened && <CellDialog {...opened} onClose={() => setOpened(undefined)} />}
    </>
  );
}

function hasSelection(cell: Node): boolean {
  const selection = getSelection();
  return selection?.type === "Range" && selection.containsNode(cell, true);
}

function Cell({ text }: { text: string | null }) {
  if (text === null) return <span className="data-null">NULL</span>;
  return <Visible text={text.length > MAX_SHOWN ? `${text.slice(0, MAX_SHOWN)}…` : text} />;
}
