import { type Node, type NodeProps, ReactFlow, useOptionsStore, useReactFlow, useViewportStore } from "@xyflow/react";
import {
  createContext,
  type KeyboardEvent,
  type MouseEvent,
  use,
  useEffectEvent,
  useLayoutEffect,
  useMemo,
  useRef,
  useState,
} from "react";

import type { Run, TaskDefinition } from "../api/wire";
import { FoldedBox, OpenGroup, TaskBox } from "./Boxes";
import { useCamera, useSight } from "./camera";
import { Links, Overview } from "./Drawing";
import type { Layout } from "./layout";
import { arrows, nearest, neighbour } from "./neighbours";
import { countStates, stateOf } from "./progress";
import { type Box, groupName, overlap } from "./shape";
import { strokesOf } from "./strokes";
import { Controls, Finder, ZOOM_STEP } from "./Toolbar";

/** A graph with more boxes than this draws only those in sight. */
const SMALL = 120;
/** More links than this are a blur, and slow to draw. */
const MAX_STROKES = 4000;

type BoxNode = Node<{ box: Box }>;

/** States reach the boxes this way, so that React Flow's nodes change only with the layout. */
const Live = createContext<{ run?: Run; selected?: Box; cursor?: Box }>({});

function LiveBox({ data: { box } }: NodeProps<BoxNode>) {
  const { run, selected, cursor } = use(Live);
  const props = { box, selected: box === selected, tabStop: box === cursor };
  if (box.kind === "open") return <OpenGroup {...props} />;
  if (box.kind === "folded")
    return <FoldedBox {...props} counts={countStates(box.tasks, run)} state={stateOf(box.tasks, run)} />;
  const taskRun = run && Object.hasOwn(run.tasks, box.id) ? run.tasks[box.id] : undefined;
  return <TaskBox {...props} task={box.tasks[0]!} taskRun={taskRun} leftOut={!!run && !taskRun} />;
}

const nodeTypes = { box: LiveBox };

function nodeOf(box: Box): BoxNode {
  const { id, x, y, width, height } = box;
  const size = { width, height };
  return {
    id,
    type: "box",
    position: { x, y },
    ...size,
    measured: size,
    data: { box },
    zIndex: box.kind === "open" ? -2 : 1,
  };
}

interface Props {
  tasks: TaskDefinition[];
  layout: Layout;
  run?: Run;
  selected: string;
  onSelect: (taskId: string) => void;
  folded: ReadonlySet<string>;
  onFold: (groups: string[]) => void;
}

export function Canvas({ tasks, layout, run, selected: selectedId, onSelect, folded, onFold }: Props) {
  const frame = useRef<HTMLDivElement>(null);
  const flow = useReactFlow();
  const camera = useCamera();
  const sight = useSight();
  const size = useViewportStore(({ width, height }) => width * height);
  const ready = useOptionsStore(({ panZoom }) => !!panZoom) && size > 0;
  const [cursorId, setCursorId] = useState("");

  const all = useMemo(() => new Map(layout.boxes.map((box) => [box.id, nodeOf(box)])), [layout]);
  const first = useMemo(
    () => [...layout.boxOf.values()].reduce((best, box) => (box.x < best.x ? box : best)),
    [layout],
  );
  const selected = layout.boxOf.get(selectedId);
  const cursor = all.get(cursorId)?.data.box ?? selected ?? first;

  const small = layout.boxes.length <= SMALL;
  const overview = !small && sight.far;
  const seen = useMemo(() => layout.boxes.filter((box) => small || overlap(box, sight)), [layout, small, sight]);
  // The cursor's box stays, or the keyboard would lose its place.
  const nodes = useMemo(
    () => [...new Set([...(overview ? [] : seen), cursor])].map((box) => all.get(box.id)!),
    [all, seen, overview, cursor],
  );
  const strokes = useMemo(() => layout.strokes.filter((stroke) => overlap(stroke, sight)), [layout, sight]);
  const marked = useMemo(() => {
    const own = layout.links.filter(({ from, to }) => from === selected || to === selected);
    return strokesOf(own, layout.links);
  }, [layout, selected]);
  const crowded = strokes.length > MAX_STROKES;
  const live = useMemo(() => ({ run, selected, cursor }), [run, selected, cursor]);

  // Until the user moves the view, it follows the layout and the room that it has.
  const moved = useRef(false);
  const toggled = useRef("");
  const settle = useEffectEvent(() => {
    const wanted = all.get(toggled.current)?.data.box ?? selected;
    toggled.current = "";
    if (!moved.current) camera.start(layout.bounds, wanted ?? first, !!selected);
    if (wanted) camera.reveal(wanted);
  });
  useLayoutEffect(() => void (ready && settle()), [ready, size, layout]);
  const revealSelected = useEffectEvent(() => selected && ready && camera.reveal(selected));
  useLayoutEffect(() => void revealSelected(), [selectedId]);

  const byHand = (move: () => void) => {
    moved.current = true;
    move();
  };
  const zoom = (factor: number) => byHand(() => camera.zoom(factor));
  const fit = () => byHand(() => camera.fit(layout.bounds));

  // React Flow draws a new node a moment after it is given, so focus waits for it.
  const focus = (box: Box) => {
    setCursorId(box.id);
    const give = () =>
      frame.current?.querySelector<HTMLElement>(`[data-box="${CSS.escape(box.id)}"]`)?.focus({ preventScroll: true });
    give();
    requestAnimationFrame(give);
  };
  const boxAt = ({ target }: KeyboardEvent | MouseEvent) =>
    all.get((target as Element).closest<HTMLElement>("[data-box]")?.dataset.box ?? "")?.data.box;

  const click = (event: MouseEvent) => {
    const box = boxAt(event);
    if (!box) {
      const point = flow.screenToFlowPosition({ x: event.clientX, y: event.clientY });
      if (overview) byHand(() => camera.centre(nearest([...layout.boxOf.values()], point) ?? first));
      return;
    }
    setCursorId(box.id);
    if (box.kind === "task") return onSelect(box.id);
    const name = groupName(box);
    focus(box);
    toggled.current = box.id;
    onFold(box.kind === "open" ? [...folded, name] : [...folded].filter((other) => other !== name));
  };

  const press = (event: KeyboardEvent) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const way = arrows[event.key];
    if (way) {
      const next = neighbour(layout, boxAt(event) ?? cursor, way) ?? cursor;
      byHand(() => camera.reveal(next));
      focus(next);
    } else if (event.key === "+" || event.key === "=") zoom(ZOOM_STEP);
    else if (event.key === "-") zoom(1 / ZOOM_STEP);
    else if (event.key === "0") fit();
    else return;
    event.preventDefault();
  };

  const groups = layout.boxes.filter((box) => box.kind !== "task");
  const anyFolded = groups.some((box) => box.kind === "folded");
  const foldAll = () => {
    moved.current = false;
    onFold(anyFolded ? [] : groups.map(groupName));
  };

  return (
    <div className="graph" ref={frame} data-overview={overview || undefined}>
      <Finder tasks={tasks} run={run} selected={selectedId} onSelect={onSelect} />
      <Live value={live}>
        <ReactFlow
          aria-label="Graph of tasks. The arrow keys move between them."
          nodes={nodes}
          nodeTypes={nodeTypes}
          minZoom={Math.min(0.2, 200 / Math.max(layout.bounds.width, layout.bounds.height))}
          maxZoom={1.6}
          nodesDraggable={false}
          nodesConnectable={false}
          nodesFocusable={false}
          elementsSelectable={false}
          disableKeyboardA11y
          deleteKeyCode={null}
          selectionKeyCode={null}
          panActivationKeyCode={null}
          zoomOnDoubleClick={false}
          paneDragThreshold={4}
          onMove={(event) => (moved.current ||= !!event)}
          onClick={click}
          onKeyDown={press}
          onFocus={({ target }) => {
            const box = all.get(target.dataset.box ?? "")?.data.box;
            if (box && target.matches(":focus-visible")) camera.reveal(box);
          }}
        >
          {!crowded && <Links strokes={strokes} className="graph-links" />}
          <Links strokes={marked} className="graph-marked" />
          {overview && <Overview boxes={seen} run={run} pixel={sight.pixel} />}
        </ReactFlow>
      </Live>
      {crowded && <p className="graph-chip graph-hint">Too many links to draw. Select a task to see its own.</p>}
      <Controls onZoom={zoom} onFit={fit} onFoldAll={groups.length > 0 ? foldAll : undefined} anyFolded={anyFolded} />
    </div>
  );
}
