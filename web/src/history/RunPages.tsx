import { CalendarClock, ChevronLeft, ChevronRight, SearchX } from "lucide-react";

import { Button, Empty, stateName, useParam, useSetParams } from "../ui";
import type { History } from "./history";

const states = ["failed", "success", "running", "queued"] as const;
const firstPage = { before: "", through: "" };

/** Which runs the URL asks for. The first size is the default. */
export function useRunPage(sizes: number[]) {
  const [size] = useParam("runs");
  const [state] = useParam("state");
  const [before] = useParam("before");
  const [through] = useParam("through");
  return {
    limit: sizes.find((option) => option === Number(size)) ?? sizes[0]!,
    state: states.find((option) => option === state),
    before,
    through,
  };
}

export function RunPages({ sizes, history }: { sizes: number[]; history: History | undefined }) {
  const { limit, state } = useRunPage(sizes);
  const setParams = useSetParams();
  const turn = (before: string | undefined) => ({
    disabled: before === undefined,
    onClick: () => setParams({ ...firstPage, before }),
  });
  return (
    <div className="row history-pages">
      <select
        aria-label="Run state"
        value={state ?? ""}
        onChange={(event) => setParams({ state: event.target.value, ...firstPage })}
      >
        <option value="">All states</option>
        {states.map((option) => (
          <option key={option} value={option}>
            {stateName(option)}
          </option>
        ))}
      </select>
      <select aria-label="Runs to show" value={limit} onChange={(event) => setParams({ runs: event.target.value })}>
        {sizes.map((size) => (
          <option key={size} value={size}>
            {size} runs
          </option>
        ))}
      </select>
      <Button icon={ChevronLeft} label="Older runs" {...turn(history?.older)} />
      <Button icon={ChevronRight} label="Newer runs" {...turn(history?.newer)} />
    </div>
  );
}

export function NoRuns({ filtered }: { filtered: boolean }) {
  const setParams = useSetParams();
  return filtered ? (
    <Empty icon={SearchX} title="No run matches">
      <Button onClick={() => setParams({ state: "", ...firstPage })}>Show the latest runs</Button>
    </Empty>
  ) : (
    <Empty icon={CalendarClock} title="No runs yet">
      <p>Trigger the DAG or wait for its schedule, and its runs show here.</p>
    </Empty>
  );
}
