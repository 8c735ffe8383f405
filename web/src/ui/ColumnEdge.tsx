import { useRef } from "react";

const NARROWEST = 48;
const KEY_STEP = 24;

interface Props {
  name: string;
  width: number;
  /** It is given the width of every column, since those of a narrow table are stretched until then. */
  onResize: (widths: number[]) => void;
}

/** The right edge of a header cell, which a drag or the arrow keys move. */
export function ColumnEdge({ name, width, onResize }: Props) {
  const grip = useRef(0);
  function resize(edge: HTMLElement, to: (box: DOMRect) => number) {
    const own = edge.closest("th")!;
    const widths = [...own.parentElement!.children].map((cell) => cell.getBoundingClientRect().width);
    onResize(widths.with(own.cellIndex, Math.max(to(own.getBoundingClientRect()), NARROWEST)));
  }
  return (
    <span
      className="data-edge"
      role="separator"
      aria-orientation="vertical"
      aria-label={`Width of ${name}`}
      aria-valuenow={Math.round(width)}
      aria-valuemin={NARROWEST}
      aria-valuemax={Math.max(Math.round(width), innerWidth)}
      tabIndex={0}
      onPointerDown={({ currentTarget, pointerId, clientX }) => {
        grip.current = currentTarget.closest("th")!.getBoundingClientRect().right - clientX;
        currentTarget.setPointerCapture(pointerId);
      }}
      onPointerMove={({ currentTarget, pointerId, clientX }) => {
        if (currentTarget.hasPointerCapture(pointerId))
          resize(currentTarget, (box) => clientX + grip.current - box.left);
      }}
      onKeyDown={(event) => {
        const step = { ArrowLeft: -KEY_STEP, ArrowRight: KEY_STEP }[event.key];
        if (!step) return;
        event.preventDefault();
        resize(event.currentTarget, (box) => box.width + step);
      }}
    />
  );
}
