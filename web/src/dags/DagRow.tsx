import { FileWarning } from "lucide-react";
import { Link } from "wouter";

import { TriggerButton } from "../actions/TriggerButton";
import type { DagOverview } from "../api/wire";
import { dagLink, runLink } from "../links";
import { count, StateIcon, stateName, Time, useFormatTime } from "../ui";
import { PauseSwitch } from "./PauseSwitch";

export function DagRow({ dag, mistakes, onTag }: { dag: DagOverview; mistakes: number; onTag: (tag: string) => void }) {
  const { dag_id: id, runs } = dag;
  const format = useFormatTime();
  const last = runs[0];
  return (
    <tr>
      <td className="dags-name">
        <div className="row wrap">
          <Link href={dagLink(id)}>{id}</Link>
          {(dag.broken || mistakes > 0) && (
            <Link href={dagLink(id)} className="row small dags-fault">
              <FileWarning />
              {dag.broken ? "Does not load" : count(mistakes, "mistake")}
            </Link>
          )}
          {dag.tags.map((tag) => (
            <button key={tag} className="tag wide-only" onClick={() => onTag(tag)}>
              {tag}
            </button>
          ))}
        </div>
        <div className="muted small clip">{dag.description}</div>
      </td>
      <td className="wide-only">
        {dag.schedule ? <code>{dag.schedule}</code> : <span className="muted">{dag.broken ? "–" : "Manual"}</span>}
      </td>
      <td className="wide-only">
        {dag.is_paused ? <span className="muted">Paused</span> : <Time at={dag.next_run} relative />}
      </td>
      <td>
        {last ? (
          <Link href={runLink(id, last.run_id)} className="row dags-last">
            <StateIcon state={last.state} />
            {last.start_date ? <Time at={last.start_date} relative /> : stateName(last.state)}
          </Link>
        ) : (
          <span className="muted">None yet</span>
        )}
      </td>
      <td className="wide-only">
        <div className="dags-strip">
          {runs.toReversed().map((run) => {
            const label = `${stateName(run.state)}: ${format(run.logical_date)}`;
            return (
              <Link
                key={run.run_id}
                href={runLink(id, run.run_id)}
                data-state={run.state}
                title={label}
                aria-label={label}
                tabIndex={-1}
              >
                <StateIcon state={run.state} quiet />
              </Link>
            );
          })}
        </div>
      </td>
      <td>
        {!dag.broken && (
          <div className="row dags-controls">
            <PauseSwitch dagId={id} paused={dag.is_paused} />
            <TriggerButton dagId={id} compact />
          </div>
        )}
      </td>
    </tr>
  );
}
