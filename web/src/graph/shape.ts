// What a graph shows once its groups are folded, before anything has a place.
import { stepsTo } from "../api/definition";
import type { TaskDefinition } from "../api/wire";
import { splitNames } from "../ui/Name";

export const BOX_WIDTH = 208;
export const BOX_HEIGHT = 52;
export const COLUMN_GAP = 64;
export const ROW_GAP = 20;

export interface Point {
  x: number;
  y: number;
}

export interface Area extends Point {
  width: number;
  height: number;
}

export interface Box extends Area {
  /** A task's id, or a group's with a dot at its end, since a task may have a group's name. */
  id: string;
  /** Its label, in the parts of a Name. */
  label: string[];
  kind: "task" | "folded" | "open";
  parent?: Box;
  /** The task itself, or every task within the group. */
  tasks: TaskDefinition[];
}

export interface Link {
  from: Box;
  to: Box;
  /** Points to pass through, to keep clear of other boxes. */
  via: Point[];
}

export interface Shape {
  /** A group comes before its members. */
  boxes: Box[];
  links: Link[];
  /** The box that stands for each task. */
  boxOf: Map<string, Box>;
}

export const groupName = (box: Box) => box.id.slice(0, -1);
export const middle = (area: Area): Point => ({ x: area.x + area.width / 2, y: area.y + area.height / 2 });

export const overlap = (a: Area, b: Area) =>
  a.x <= b.x + b.width && b.x <= a.x + a.width && a.y <= b.y + b.height && b.y <= a.y + a.height;

export function around(points: Point[]): Area {
  let [left, top, right, bottom] = [Infinity, Infinity, -Infinity, -Infinity];
  for (const { x, y } of points) {
    [left, top, right, bottom] = [Math.min(left, x), Math.min(top, y), Math.max(right, x), Math.max(bottom, y)];
  }
  return { x: left, y: top, width: right - left, height: bottom - top };
}

export function append<Key, Value>(lists: Map<Key, Value[]>, key: Key, value: Value) {
  const list = lists.get(key);
  if (list) list.push(value);
  else lists.set(key, [value]);
}

export function shapeOf(tasks: TaskDefinition[], folded: ReadonlySet<string>): Shape {
  const boxes = new Map<string, Box>();
  const boxOf = new Map<string, Box>();
  for (const task of tasks) {
    let box: Box | undefined;
    for (const { name, label } of stepsTo(task.task_id, task.groups)) {
      const kind = name === task.task_id ? "task" : folded.has(name) ? "folded" : "open";
      const id = kind === "task" ? name : `${name}.`;
      const parent: Box | undefined = box;
      box = boxes.get(id) ?? {
        id,
        label: [label],
        kind,
        parent,
        tasks: [],
        x: 0,
        y: 0,
        width: BOX_WIDTH,
        height: BOX_HEIGHT,
      };
      boxes.set(id, box);
      box.tasks.push(task);
      if (kind === "open") continue;
      boxOf.set(task.task_id, box);
      break;
    }
  }
  const split = splitNames([...boxes.values()].flatMap((box) => box.label));
  for (const box of boxes.values()) box.label = box.label.flatMap(split);
  const links: Link[] = [];
  for (const to of boxes.values()) {
    if (to.kind === "open") continue;
    for (const from of new Set(to.tasks.flatMap((task) => task.upstream.map((id) => boxOf.get(id))))) {
      if (from && from !== to) links.push({ from, to, via: [] });
    }
  }
  return { boxes: [...boxes.values()], links, boxOf };
}
