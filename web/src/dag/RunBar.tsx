import { Braces, TriangleAlert } from "lucide-react";
import { Fragment, useState } from "react";
import { Link, useLocation } from "wouter";

import { RunActions } from "../actions/RunActions";
import { useRun } from "../api/runs";
import type { Run } from "../api/wire";
import { dagLink, runLink } from "../links";
import { useCan } from "../session/user";
import { Button, count, Dialog, Duration, ErrorNote, StateBadge, stateName, Time, useParam } from "../ui";
import type { RunSummary } from "./queries";

interface Props {
  dagId: string;
  runId?: string;
  tab: string;
  recent: RunSummary[];
  gone: boolean;
}

export function RunBar({ dagId, runId, tab, recent, gone }: Props) {
  const run = useRun(dagId, runId).data;
  const [, navigate] = useLocation();
  const [task] = useParam("task");
  const [fold] = useParam("fold");
  const [file] = useParam("file");
  const mayTrigger = useCan("operator");

  if (!runId && recent.length === 0) {
    return (
      <p className="dag-run row muted">
        This DAG has not run yet. {mayTrigger ? "Trigger it" : "An operator can trigger it"} to see its tasks at work.
      </p>
    );
  }
  const pick = (id: string) => {
    const kept = { task, fold, file };
    navigate(id ? runLink(dagId, id, tab, kept) : dagLink(dagId, tab, { ...kept, version: "current" }));
  };
  return (
    <section className="dag-run row wrap" aria-label="Run">
      <select aria-label="Show run" value={runId ?? ""} onChange={(event) => pick(event.target.value)}>
        {!gone && tab !== "timeline" && <option value="">The DAG as it is now</option>}
        {runId && !recent.some((each) => each.run_id === runId) && <option value={runId}>{runId}</option>}
        {recent.map(({ run_id, state }) => (
          <option key={run_id} value={run_id}>
            {run_id === runId ? run_id : `${run_id} · ${stateName(state)}`}
          </option>
        ))}
      </select>
      {run && (
        <>
          <StateBadge state={run.state} />
          <dl className="dag-facts row grow">
            <div className="wide-only">
              <dt>Logical date</dt>
              <dd>
                <Time at={run.logical_date} />
              </dd>
            </div>
            <div className="wide-only">
              <dt>Started</dt>
              <dd>
                <Time at={run.start_date} relative />
                {run.triggered_by && ` by ${run.triggered_by}`}
              </dd>
            </div>
            <div>
              <dt className="wide-only">Duration</dt>
              <dd>
                <Duration start={run.start_date} end={run.end_date} />
              </dd>
            </div>
          </dl>
          <Warnings run={run} tab={tab} />
          <Params run={run} />
          <RunActions dagId={dagId} runId={run.run_id} />
        </>
      )}
      <ErrorNote error={run?.error} />
    </section>
  );
}

function Warnings({ run, tab }: { run: Run; tab: string }) {
  const [open, setOpen] = useState(false);
  const warnings = Object.entries(run.tasks).flatMap(([task, { warnings = [] }]) =>
    warnings.map((text) => ({ task, text })),
  );
  if (warnings.length === 0) return null;
  const name = count(warnings.length, "warning");
  return (
    <>
      <Button className="dag-warnings" icon={TriangleAlert} onClick={() => setOpen(true)}>
        {name}
      </Button>
      {open && (
        <Dialog title={`Warnings of ${run.run_id}`} onClose={() => setOpen(false)}>
          <dl className="facts">
            {warnings.map(({ task, text }) => (
              <Fragment key={`${task} ${text}`}>
                <dt>
                  <Link href={runLink(run.dag_id, run.run_id, tab, { task })} onClick={() => setOpen(false)}>
                    {task}
                  </Link>
                </dt>
                <dd>{text}</dd>
              </Fragment>
            ))}
          </dl>
        </Dialog>
      )}
    </>
  );
}

function Params({ run }: { run: Run }) {
  const [open, setOpen] = useState(false);
  const params = Object.entries(run.params);
  if (params.length === 0) return null;
  const name = count(params.length, "param");
  return (
    <>
      <Button variant="ghost" icon={Braces} label={name} onClick={() => setOpen(true)}>
        <span className="wide-only">{name}</span>
      </Button>
      {open && (
        <Dialog title={`Params of ${run.run_id}`} onClose={() => setOpen(false)}>
          <dl className="facts dag-params">
            {params.map(([name, value]) => (
              <Fragment key={name}>
                <dt>{name}</dt>
                <dd className="mono">{JSON.stringify(value, null, 2)}</dd>
              </Fragment>
            ))}
          </dl>
        </Dialog>
      )}
    </>
  );
}
