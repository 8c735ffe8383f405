import { useMemo, useState } from "react";

import { stepsTo } from "../api/definition";
import type { DagDefinition } from "../api/wire";
import { useParam } from "../ui";
import { splitNames } from "../ui/Name";

/** A row of the grid or the timeline. */
export interface Line {
  /** A group's ends in a dot, since a task may have a group's name. */
  key: string;
  /** In the parts of a Name. */
  label: string[];
  depth: number;
  /** The task, or every task within the group. */
  taskIds: string[];
  isGroup?: boolean;
  mapIndex?: number;
  /** Absent for a line that has nothing under it. */
  open?: boolean;
}

export const nameOf = (line: Line) => (line.isGroup ? line.key.slice(0, -1) : line.key);

/** A task with more items than this starts folded. */
const FEW_ITEMS = 20;

interface Branch extends Line {
  children: Branch[];
}

function branchesOf(taskIds: string[], definition?: DagDefinition): Branch[] {
  const groupsOf = new Map(definition?.tasks.map((task) => [task.task_id, task.groups]));
  const roots: Branch[] = [];
  const branches = new Map<string, Branch>();
  const steps = new Map(taskIds.map((id) => [id, stepsTo(id, groupsOf.get(id))]));
  const split = splitNames([...steps.values()].flat().map(({ label }) => label));
  for (const [id, path] of steps) {
    let siblings = roots;
    for (const [depth, { name, label }] of path.entries()) {
      const isGroup = name !== id;
      const key = isGroup ? `${name}.` : id;
      let branch = branches.get(key);
      if (!branch) {
        branch = { key, label: split(label), depth, isGroup, taskIds: [], children: [] };
        branches.set(key, branch);
        siblings.push(branch);
      }
      branch.taskIds.push(id);
      siblings = branch.children;
    }
  }
  return roots;
}

/** Lists the tasks that the URL's `find` picks, under their groups and above their items. */
export function useOutline(taskIds: string[], definition?: DagDefinition, itemCounts?: Map<string, number>) {
  const [find] = useParam("find");
  const [opened, setOpened] = useState<ReadonlyMap<string, boolean>>(new Map());
  const lines = useMemo(() => {
    const flatten = ({ children, ...line }: Branch): Line[] => {
      const items = itemCounts?.get(line.key) ?? 0;
      if (!children.length && !items) return [line];
      if (!(opened.get(line.key) ?? items <= FEW_ITEMS)) return [{ ...line, open: false }];
      const item = (_: unknown, mapIndex: number) => {
        const label = `[${mapIndex}]`;
        return { key: line.key + label, label: [label], depth: line.depth + 1, taskIds: line.taskIds, mapIndex };
      };
      return [{ ...line, open: true }, ...children.flatMap(flatten), ...Array.from({ length: items }, item)];
    };
    const found = taskIds.filter((id) => id.toLowerCase().includes(find.trim().toLowerCase()));
    return branchesOf(found, definition).flatMap(flatten);
  }, [taskIds, definition, itemCounts, find, opened]);
  const toggle = ({ key, open }: Line) => setOpened(new Map(opened).set(key, !open));
  return { lines, toggle };
}
