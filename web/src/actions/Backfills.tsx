import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Ban, CalendarRange, Plus } from "lucide-react";
import { useState } from "react";

import { api, path, withQuery } from "../api/client";
import type { RunState } from "../api/states";
import type { BackfillProgress } from "../api/wire";
import { useCan } from "../session/user";
import { Button, Confirm, count, Duration, Empty, Loaded, Pager, StateIcon, Time, useParam } from "../ui";
import { BackfillDialog, redoNames } from "./BackfillDialog";
import { useDetails } from "./details";
import { clockTime } from "./moments";

interface Backfill {
  id: number;
  dag_id: string;
  from_date: string;
  to_date: string;
  reprocess_behavior: keyof typeof redoNames;
  created_at: string;
  completed_at: string | null;
}

type BackfillState = RunState | "cancelled";

const PAGE_SIZE = 15;
const states = ["success", "failed", "running", "queued", "cancelled"] as const;

export function Backfills({ dagId }: { dagId: string }) {
  const [offsetText, setOffset] = useParam("offset");
  const offset = Math.max(parseInt(offsetText) || 0, 0);
  const [open, setOpen] = useState(false);
  const { data: details } = useDetails(dagId);
  const allowed = useCan("operator");
  const list = useQuery({
    queryKey: ["dag", dagId, "backfills", offset],
    queryFn: ({ signal }) =>
      api<{ backfills: Backfill[]; total_entries: number }>(
        withQuery("/api/v2/backfills", { dag_id: dagId, order_by: "-id", limit: PAGE_SIZE, offset }),
        { signal },
      ),
    placeholderData: keepPreviousData,
  });
  const untimed = details && (!details.timetable_summary || !!details.asset_expression);
  const start = allowed && details && !untimed && (
    <Button icon={Plus} onClick={() => setOpen(true)}>
      New backfill
    </Button>
  );
  return (
    <div className="page stack actions-backfills">
      <Loaded query={list}>
        {({ backfills, total_entries: total }) =>
          total === 0 ? (
            <Empty icon={CalendarRange} title="No backfills yet">
              <p>
                A backfill runs the DAG for past dates of its schedule.
                {untimed ? " Give this DAG a schedule with times first." : !allowed && " An operator can start one."}
              </p>
              {start}
            </Empty>
          ) : (
            <>
              <div className="row">
                <h2 className="grow">{count(total, "backfill")}</h2>
                {start}
              </div>
              <ul className="card">
                {backfills.map((backfill) => (
                  <BackfillRow key={backfill.id} backfill={backfill} zone={details?.timezone ?? "UTC"} />
                ))}
              </ul>
              <Pager offset={offset} size={PAGE_SIZE} total={total} onChange={(next) => setOffset(next || null)} />
            </>
          )
        }
      </Loaded>
      {open && details && <BackfillDialog dagId={dagId} details={details} onClose={() => setOpen(false)} />}
    </div>
  );
}

function BackfillRow({ backfill, zone }: { backfill: Backfill; zone: string }) {
  const { id, completed_at: ended } = backfill;
  const [open, setOpen] = useState<"cancel" | "resume">();
  const close = () => setOpen(undefined);
  const url = path`/api/pintail/backfills/${id}`;
  const { data: status } = useQuery({
    // One that has ended does not follow the DAG's events.
    queryKey: ended ? ["backfill", id, ended] : ["dag", backfill.dag_id, "backfill", id],
    queryFn: ({ signal }) => api<BackfillProgress>(url, { signal }),
    placeholderData: keepPreviousData,
  });
  const allowed = useCan("operator");
  return (
    <li>
      <Icon state={status?.state} />
      <div className="actions-range">
        <time dateTime={backfill.from_date}>{clockTime(backfill.from_date, zone)}</time> →{" "}
        <time dateTime={backfill.to_date}>{clockTime(backfill.to_date, zone)}</time>{" "}
        <span className="muted">{zone}</span>
        <p className="muted small">
          #{id} · {redoNames[backfill.reprocess_behavior]} · <Time at={backfill.created_at} relative /> ·{" "}
          <Duration start={backfill.created_at} end={ended} />
        </p>
      </div>
      <div className="actions-progress">{status && <Progress id={id} runs={status.runs} />}</div>
      <div className="actions-stop">
        {allowed && status?.can_cancel && (
          <Button aria-label={`Cancel backfill ${id}`} onClick={() => setOpen("cancel")}>
            Cancel
          </Button>
        )}
        {allowed && status?.can_resume && (
          <Button aria-label={`Resume backfill ${id}`} onClick={() => setOpen("resume")}>
            Resume
          </Button>
        )}
      </div>
      {open === "cancel" && (
        <Confirm
          title={`Cancel backfill ${id}`}
          verb="Stop the backfill"
          danger
          action={() => api(path`/api/v2/backfills/${id}/cancel`, { method: "PUT" })}
          onClose={close}
        >
          <p>Its queued runs will not start, unless you resume it. Those that are running go on to their end.</p>
        </Confirm>
      )}
      {open === "resume" && (
        <Confirm
          title={`Resume backfill ${id}`}
          verb="Resume"
          action={() => api(`${url}/resume`, { method: "PUT" })}
          onClose={close}
        >
          <p>Its cancelled runs are queued again, but for dates that have had another run since.</p>
        </Confirm>
      )}
    </li>
  );
}

function Icon({ state, quiet }: { state: BackfillState | undefined; quiet?: boolean }) {
  if (state !== "cancelled") return <StateIcon state={state} quiet={quiet} />;
  return <Ban className="state-icon" data-state={state} {...(!quiet && { role: "img", "aria-label": "Cancelled" })} />;
}

function Progress({ id, runs }: { id: number; runs: BackfillProgress["runs"] }) {
  const present = states.filter((state) => runs[state]);
  const done = runs.success + runs.failed;
  const total = done + runs.running + runs.queued + runs.cancelled;
  return (
    <>
      <div role="progressbar" aria-label={`Backfill ${id}`} aria-valuenow={done} aria-valuemax={total}>
        {present.map((state) => (
          <span key={state} data-state={state} style={{ flexGrow: runs[state] }} />
        ))}
      </div>
      <p className="row wrap muted small">
        {present.map((state) => (
          <span key={state} className="row">
            <Icon state={state} quiet />
            {count(runs[state])} {state === "success" ? "succeeded" : state}
          </span>
        ))}
        {!total && "No runs"}
      </p>
    </>
  );
}
