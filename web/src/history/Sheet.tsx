import { defaultRangeExtractor, useVirtualizer } from "@tanstack/react-virtual";
import { ChevronDown, ChevronRight } from "lucide-react";
import {
  type CSSProperties,
  type FocusEvent,
  type KeyboardEvent,
  memo,
  type ReactNode,
  useLayoutEffect,
  useRef,
  useState,
} from "react";

import { Search, useParam } from "../ui";
import { Name } from "../ui/Name";
import { type Line, nameOf } from "./outline";

export const ROW_HEIGHT = 28;
/** The most of the width that the names and a scroll bar take. */
export const NAMES_WIDTH = 280;
const HEAD = -1;

interface SheetProps {
  label: string;
  className: string;
  style?: CSSProperties;
  headHeight: number;
  /** The head's cells. Those, and the cells of lines, take the focus if they have tabIndex -1. */
  head: ReactNode;
  lines: Line[];
  cells: (line: Line) => ReactNode;
  /** Shows what a line's cells hold, if they have no looks of their own. They then wait for scrolling to stop. */
  picture?: (line: Line) => ReactNode;
  /** Goes after a line's name. */
  note: (line: Line) => string | undefined;
  selected: string;
  onToggle: (line: Line) => void;
  onOpen: (line: Line) => void;
}

const cellsOf = (row: Element | null) => [...(row?.querySelectorAll<HTMLElement>('[tabindex="-1"]') ?? [])];

interface RowProps extends Pick<SheetProps, "cells" | "picture" | "note" | "onToggle" | "onOpen"> {
  line: Line;
  index: number;
  top: number;
  selected: boolean;
  /** Puts off drawing the cells, unless they have been drawn. */
  deferred: boolean;
}

/** Scrolling and moving the focus draw no cell again. */
const Drawn = memo(function Drawn({ line, draw }: { line: Line; draw: SheetProps["cells"] }) {
  return draw(line);
});

const Row = memo(function Row({ line, index, top, selected, deferred, cells, picture, note, ...on }: RowProps) {
  const [hasCells, setHasCells] = useState(!deferred);
  if (!deferred && !hasCells) setHasCells(true);
  const Chevron = line.open ? ChevronDown : ChevronRight;
  const remark = line.isGroup ? line.taskIds.length : note(line);
  return (
    <div
      role="row"
      aria-rowindex={index + 2}
      aria-level={line.depth + 1}
      aria-expanded={line.open}
      aria-selected={selected}
      data-row={index}
      className={`sheet-line ${line.isGroup ? "group" : ""}`}
      style={{ top }}
    >
      <div
        role="rowheader"
        tabIndex={-1}
        className="sheet-name"
        aria-label={`${line.label.join("")} ${remark ?? ""}`}
        title={nameOf(line)}
        style={{ paddingLeft: 26 + line.depth * 14 }}
        onClick={() => (line.open === undefined ? on.onOpen(line) : on.onToggle(line))}
      >
        {line.open !== undefined && <Chevron className="sheet-chevron" />}
        <Name parts={line.label} />
        {remark && <span className="muted small">{remark}</span>}
      </div>
      {picture && <Drawn line={line} draw={picture} />}
      {hasCells && <Drawn line={line} draw={cells} />}
    </div>
  );
});

/** Lines of tasks under a fixed head. It draws only those in sight, and arrow keys move through its cells. */
export function Sheet({ label, className, style, headHeight, head, lines, cells, picture, note, ...on }: SheetProps) {
  const frame = useRef<HTMLDivElement>(null);
  const [focus, setFocus] = useState({ row: 0, column: 0, byKey: false });
  const rows = useVirtualizer({
    count: lines.length,
    getScrollElement: () => frame.current,
    estimateSize: () => ROW_HEIGHT,
    scrollMargin: headHeight,
    overscan: 6,
    // The line that has the focus must stay, or the focus would be lost with it.
    rangeExtractor: (range) =>
      [...new Set([...defaultRangeExtractor(range), focus.row])]
        .filter((row) => row >= 0 && row < range.count)
        .sort((a, b) => a - b),
  });

  const selectedRow = useRef(lines.findIndex((line) => line.key === on.selected));
  useLayoutEffect(() => {
    const top = (selectedRow.current + 1) * ROW_HEIGHT;
    const { clientHeight } = frame.current!;
    frame.current!.scrollTop = top + headHeight > clientHeight ? top - clientHeight / 2 : 0;
  }, [headHeight]);

  useLayoutEffect(() => {
    if (!focus.byKey) return;
    const all = cellsOf(frame.current!.querySelector(`[data-row="${focus.row}"]`));
    const cell = all[Math.min(focus.column, all.length - 1)];
    cell?.focus({ preventScroll: true });
    cell?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }, [focus]);

  const followFocus = ({ target }: FocusEvent<HTMLElement>) => {
    const row = target.closest<HTMLElement>("[data-row]");
    if (row) setFocus({ row: Number(row.dataset.row), column: cellsOf(row).indexOf(target), byKey: false });
  };

  const moveFocus = (event: KeyboardEvent<HTMLElement>) => {
    const { row, column } = focus;
    const page = Math.floor((frame.current!.clientHeight - headHeight) / ROW_HEIGHT);
    const moves: Record<string, [number, number]> = {
      ArrowUp: [row - 1, column],
      ArrowDown: [row + 1, column],
      ArrowLeft: [row, column - 1],
      ArrowRight: [row, column + 1],
      PageUp: [row - page, column],
      PageDown: [row + page, column],
      Home: [event.ctrlKey ? 0 : row, 0],
      End: [event.ctrlKey ? Infinity : row, Infinity],
    };
    const move = event.altKey || event.metaKey ? undefined : moves[event.key];
    const inCell = event.target !== event.currentTarget;
    if (move) {
      const [toRow, toColumn] = inCell || !event.key.startsWith("Arrow") ? move : [row, column];
      setFocus({ row: Math.max(HEAD, Math.min(toRow, lines.length - 1)), column: Math.max(0, toColumn), byKey: true });
    } else if (inCell && (event.key === "Enter" || event.key === " ")) {
      (event.target as HTMLElement).click();
    } else {
      return;
    }
    event.preventDefault();
  };

  return (
    <div
      ref={frame}
      role="treegrid"
      aria-label={label}
      aria-rowcount={lines.length + 1}
      tabIndex={0}
      className={`card sheet ${className}`}
      style={{ ...style, "--head": `${headHeight}px`, "--line": `${ROW_HEIGHT}px` } as CSSProperties}
      onFocus={followFocus}
      onKeyDown={moveFocus}
    >
      <div role="rowgroup" className="sheet-lines" style={{ height: headHeight + rows.getTotalSize() }}>
        <div role="row" aria-rowindex={1} data-row={HEAD} className="sheet-head">
          {head}
        </div>
        {rows.getVirtualItems().map(({ index, start }) => (
          <Row
            key={lines[index]!.key}
            line={lines[index]!}
            index={index}
            top={start}
            selected={lines[index]!.key === on.selected}
            deferred={!!picture && rows.isScrolling && index !== focus.row}
            {...{ cells, picture, note }}
            onToggle={on.onToggle}
            onOpen={on.onOpen}
          />
        ))}
      </div>
      {!lines.length && (
        <div role="row">
          <p role="gridcell" className="empty">
            No task matches. Try another part of its name.
          </p>
        </div>
      )}
    </div>
  );
}

export function FindTask() {
  const [find, setFind] = useParam("find", { replace: true });
  return <Search label="Find a task" value={find} onChange={setFind} />;
}
