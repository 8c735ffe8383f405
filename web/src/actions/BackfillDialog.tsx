import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";

import { api, parseExact } from "../api/client";
import type { BackfillDates } from "../api/wire";
import { Confirm, count, ErrorNote, Field } from "../ui";
import type { Details } from "./details";
import { clockTime, dayOf, fromInput, isMoment, momentInput } from "./moments";
import { useParamFields } from "./ParamFields";
import { faultsByParam } from "./params";
import { Check } from "./pieces";
import { Repeats } from "./Repeats";

const WEEK_MS = 7 * 86_400_000;
const MOST_LISTED = 200;

export const redoNames = { none: "Missing runs", failed: "Missing and failed runs", completed: "All runs" };

/** A text once it has stopped changing. */
function useSettled(text: string): string {
  const [settled, setSettled] = useState(text);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(text), 300);
    return () => clearTimeout(timer);
  }, [text]);
  return settled;
}

interface Props {
  dagId: string;
  details: Details;
  onClose: () => void;
}

export function BackfillDialog({ dagId, details, onClose }: Props) {
  const zone = details.timezone;
  const [from, setFrom] = useState(() => `${dayOf(Date.now() - WEEK_MS, zone)}T00:00`);
  const [to, setTo] = useState(() => `${dayOf(Date.now(), zone)}T23:59:59`);
  const [redo, setRedo] = useState("none");
  const [atOnce, setAtOnce] = useState("");
  const [backwards, setBackwards] = useState(false);
  const { fields, conf } = useParamFields(details.params);

  const complete = conf && [from, to].every(isMoment);
  const body = complete && {
    dag_id: dagId,
    from_date: fromInput(from, zone),
    to_date: fromInput(to, zone),
    reprocess_behavior: redo,
    run_backwards: backwards,
    dag_run_conf: conf,
  };
  const wanted = body ? JSON.stringify(body) : "";
  const asked = useSettled(wanted);
  const preview = useQuery({
    queryKey: ["preview", "backfill", asked],
    queryFn: ({ signal }) => api<BackfillDates>("/api/pintail/backfills/dry_run", { body: parseExact(asked), signal }),
    enabled: asked !== "",
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const plan = body ? preview.data : undefined;
  const current = body && wanted === asked && preview.isSuccess && !preview.isPlaceholderData;
  const refusal = preview.error && wanted === asked ? { message: preview.error.message, conf } : undefined;
  const otherFault = refusal && faultsByParam(refusal.message, details.params).get("");

  return (
    <Confirm
      title={`Backfill ${dagId}`}
      verb="Start"
      disabled={!current || !plan?.backfills.length}
      action={() => api("/api/v2/backfills", { body: { ...body, max_active_runs: Number(atOnce) || undefined } })}
      onClose={onClose}
    >
      <div className="actions-pairs">
        <Field label="From" hint={`A logical date, in the DAG's zone, ${zone}.`}>
          <input {...momentInput} required value={from} onChange={({ target }) => setFrom(target.value)} />
        </Field>
        <Field label="To" hint="Both ends are included.">
          <input {...momentInput} required value={to} onChange={({ target }) => setTo(target.value)} />
        </Field>
        <Field label="What to run">
          <select value={redo} onChange={({ target }) => setRedo(target.value)}>
            {Object.entries(redoNames).map(([value, name]) => (
              <option key={value} value={value}>
                {name}
              </option>
            ))}
          </select>
        </Field>
        <Field label="Runs at a time" hint={`If left empty, it shares the DAG's limit of ${details.max_active_runs}.`}>
          <input type="number" min={1} value={atOnce} onChange={({ target }) => setAtOnce(target.value)} />
        </Field>
      </div>
      <Check on={backwards} onChange={setBackwards}>
        Newest first
      </Check>
      {(!body || (refusal && !otherFault)) && <p className="muted">Complete the form to see which dates will run.</p>}
      <ErrorNote error={otherFault} />
      <Repeats appends={plan?.repeated_appends ?? []} />
      {plan && <Dates plan={plan} zone={zone} />}
      {Object.keys(details.params).length > 0 && <h3 className="muted">Params of each run</h3>}
      {fields(refusal)}
    </Confirm>
  );
}

function Dates({ plan: { backfills: dates, repeated_appends }, zone }: { plan: BackfillDates; zone: string }) {
  const repeating = new Set(repeated_appends.map(({ logical_date }) => logical_date));
  return (
    <div className="actions-preview">
      <p role="status">
        {dates.length
          ? `${count(dates.length, "run")} will be queued.`
          : "Nothing would run. Widen the range, or include dates that have run already."}
      </p>
      <ul className="actions-dates" aria-label="Dates that will run" tabIndex={0}>
        {dates.slice(0, MOST_LISTED).map(({ logical_date: date, ds, resumes }) => (
          <li key={date} className="row wrap">
            <code>{clockTime(date, zone)}</code>
            <code className="muted grow">ds {ds}</code>
            {resumes && <span className="muted small">goes on from its failure</span>}
            {repeating.has(date) && <strong className="small">appends again</strong>}
          </li>
        ))}
        {dates.length > MOST_LISTED && <li className="muted">and {count(dates.length - MOST_LISTED)} more</li>}
      </ul>
    </div>
  );
}
