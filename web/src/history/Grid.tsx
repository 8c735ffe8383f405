import "./history.css";

import { type CSSProperties, useEffect, useMemo, useRef } from "react";

import { useDefinition } from "../api/definition";
import type { State } from "../api/states";
import { formatDuration, Loaded, Loading, stateName, useParam, useSetParams } from "../ui";
import { GridHead } from "./GridHead";
import { IconPatterns, RowIcons } from "./GridIcons";
import { type History, type PastRun, useHistory, useLiveRuns } from "./history";
import { type Line, nameOf, useOutline } from "./outline";
import { NoRuns, RunPages, useRunPage } from "./RunPages";
import { useSize } from "./scales";
import { FindTask, NAMES_WIDTH, Sheet } from "./Sheet";
import { overallState } from "./states";

const sizes = [25, 50, 100];
const [NARROWEST_COLUMN, WIDEST_COLUMN] = [22, 48];

export function Grid({ dagId }: { dagId: string }) {
  const page = useRunPage(sizes);
  const history = useHistory(dagId, page);
  const definition = useDefinition(dagId);
  const defined = useMemo(() => definition.data?.tasks.map((task) => task.task_id) ?? [], [definition.data]);
  const [frame, { width }] = useSize<HTMLDivElement>();
  useChosenRunOnPage(history.isFetching ? undefined : history.data, page.limit);
  const shownPage = JSON.stringify([page, history.isPlaceholderData]);
  return (
    <div className="history" ref={frame}>
      <div className="row wrap">
        <FindTask />
        <RunPages sizes={sizes} history={history.data} />
      </div>
      <Loaded query={history}>
        {(data) => {
          if (!data.runs.length) return <NoRuns filtered={!!(page.state || page.before || page.through)} />;
          if (definition.isPending) return <Loading />;
          return <RunsByTasks dagId={dagId} history={data} defined={defined} width={width} page={shownPage} />;
        }}
      </Loaded>
    </div>
  );
}

/** Turns to the chosen run's page, once for each choice and page size, so that the user may still turn away. */
function useChosenRunOnPage(history: History | undefined, limit: number) {
  const [chosen] = useParam("run");
  const setParams = useSetParams();
  const found = useRef("");
  useEffect(() => {
    if (!history || found.current === `${limit} ${chosen}`) return;
    found.current = `${limit} ${chosen}`;
    if (chosen && !history.runs.some((run) => run.run_id === chosen)) {
      setParams({ through: chosen, before: "" }, { replace: true });
    }
  }, [history, limit, chosen, setParams]);
}

interface Props {
  dagId: string;
  history: History;
  defined: string[];
  width: number;
  page: string;
}

function RunsByTasks({ dagId, history, defined, width, page }: Props) {
  const runs = useLiveRuns(dagId, history.runs);
  const setParams = useSetParams();
  const [task] = useParam("task");
  const [chosenId] = useParam("run");
  const chosen = runs.findIndex((run) => run.run_id === chosenId);
  const current = useMemo(() => new Set(defined), [defined]);
  const taskIds = useMemo(() => [...new Set([...defined, ...history.tasks])], [defined, history]);
  const { lines, toggle } = useOutline(taskIds, useDefinition(dagId).data);
  const columnWidth = Math.max(
    NARROWEST_COLUMN,
    Math.min(Math.floor((width - NAMES_WIDTH) / runs.length), WIDEST_COLUMN),
  );
  const open = (line: Line, run: PastRun) => setParams({ task: line.key, run: run.run_id, map: "", try: "" });
  const latestWith = (line: Line) => runs.findLast((run) => run.tasks.get(line.key)?.state) ?? runs.at(-1)!;

  const cell = (line: Line, run: PastRun) => {
    const state = stateOf(line, run);
    const seconds = run.tasks.get(line.key)?.seconds;
    const took = seconds == null ? "" : `, ${formatDuration(seconds)}`;
    const label = `${nameOf(line)} in ${run.run_id}: ${stateName(state)}${took}`;
    return (
      <div
        key={run.run_id}
        role="gridcell"
        tabIndex={-1}
        className={`grid-cell ${run.run_id === chosenId ? "chosen" : ""}`}
        aria-label={label}
        title={label}
        onClick={() => (line.isGroup ? toggle(line) : open(line, run))}
      />
    );
  };

  return (
    <>
      <IconPatterns columnWidth={columnWidth} />
      <Sheet
        label="Runs by tasks"
        className="grid"
        style={{ "--runs": runs.length, "--column": `${columnWidth}px` } as CSSProperties}
        headHeight={124}
        head={<GridHead dagId={dagId} runs={runs} chosen={chosen} layout={`${page} ${chosenId} ${width}`} />}
        lines={lines}
        picture={(line) => (
          <RowIcons states={runs.map((run) => stateOf(line, run))} columnWidth={columnWidth} chosen={chosen} />
        )}
        cells={(line) => runs.map((run) => cell(line, run))}
        note={(line) => (current.size > 0 && !current.has(line.key) ? "removed" : undefined)}
        selected={task}
        onToggle={toggle}
        onOpen={(line) => open(line, runs[chosen] ?? latestWith(line))}
      />
    </>
  );
}

function stateOf(line: Line, run: PastRun): State {
  if (!line.isGroup) return run.tasks.get(line.key)?.state ?? null;
  const states = new Set(line.taskIds.map((id) => run.tasks.get(id)?.state ?? null));
  if (run.end_date) states.delete(null); // A task that the run never had does not count.
  return overallState([...states]);
}
