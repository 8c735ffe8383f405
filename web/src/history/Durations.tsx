import "./history.css";

import { X } from "lucide-react";

import { useDefinition } from "../api/definition";
import { Button, formatDuration, Loaded, secondsBetween, useParam } from "../ui";
import { Chart, type Series, Swatch } from "./Chart";
import { type PastRun, useHistory } from "./history";
import { NoRuns, RunPages, useRunPage } from "./RunPages";

const sizes = [50, 100, 250, 500];
const MAX_TASKS = 5;

export function Durations({ dagId }: { dagId: string }) {
  const page = useRunPage(sizes);
  const [param, setParam] = useParam("tasks");
  const chosen = [...new Set(param.split(",").filter(Boolean))].slice(0, MAX_TASKS);
  const history = useHistory(dagId, { ...page, task_id: chosen, only_runs: !chosen.length });
  const others = useDefinition(dagId).data?.tasks.filter(({ task_id }) => !chosen.includes(task_id)) ?? [];
  const full = chosen.length === MAX_TASKS;
  return (
    <div className="history durations">
      <div className="row wrap">
        <select
          className="durations-add"
          aria-label="Add a task"
          value=""
          disabled={full || !others.length}
          onChange={(event) => setParam([...chosen, event.target.value].join(","))}
        >
          <option value="">{full ? `At most ${MAX_TASKS} tasks` : "Add a task…"}</option>
          {others.map(({ task_id }) => (
            <option key={task_id}>{task_id}</option>
          ))}
        </select>
        <RunPages sizes={sizes} history={history.data} />
      </div>
      <Loaded query={history}>
        {({ runs }) => {
          if (!runs.length) return <NoRuns filtered={!!(page.state || page.before)} />;
          const series = [wholeRun(runs), ...chosen.map((id) => oneTask(runs, id))];
          return (
            <>
              <Chart dagId={dagId} runs={runs} series={series} />
              <Legend series={series} onRemove={(name) => setParam(chosen.filter((id) => id !== name).join(","))} />
            </>
          );
        }}
      </Loaded>
    </div>
  );
}

function wholeRun(runs: PastRun[]): Series {
  const outcomes = runs.map(({ state, start_date, end_date }) => ({
    state,
    seconds: start_date && end_date ? secondsBetween(start_date, end_date, 0) : null,
  }));
  return { name: "Whole run", outcomes };
}

function oneTask(runs: PastRun[], name: string): Series {
  return { name, outcomes: runs.map((run) => run.tasks.get(name) ?? { state: null, seconds: null }) };
}

/** The latest, the median and the longest. */
function figuresOf({ outcomes }: Series): (number | undefined)[] {
  const lengths = outcomes.flatMap(({ seconds }) => seconds ?? []);
  const sorted = lengths.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  const median = sorted.length ? (sorted[Math.floor(middle)]! + sorted[Math.ceil(middle)]!) / 2 : undefined;
  return [lengths.at(-1), median, sorted.at(-1)];
}

function Legend({ series, onRemove }: { series: Series[]; onRemove: (name: string) => void }) {
  return (
    <div className="card">
      <table className="list durations-legend" aria-label="Lines of the chart">
        <thead>
          <tr>
            <th>Line</th>
            <th>Latest</th>
            <th>Median</th>
            <th>Longest</th>
            <th className="wide-only">Failures</th>
            <th>
              <span className="unseen">Remove</span>
            </th>
          </tr>
        </thead>
        <tbody>
          {series.map((one, index) => (
            <tr key={one.name}>
              <th scope="row">
                <Swatch index={index} />
                {one.name}
              </th>
              {figuresOf(one).map((seconds, column) => (
                <td key={column}>{seconds === undefined ? "–" : formatDuration(seconds)}</td>
              ))}
              <td className="wide-only">{one.outcomes.filter(({ state }) => state === "failed").length}</td>
              <td>
                {index > 0 && (
                  <Button variant="ghost" icon={X} label={`Remove ${one.name}`} onClick={() => onRemove(one.name)} />
                )}
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
