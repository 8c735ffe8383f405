import { Play } from "lucide-react";
import { useState } from "react";
import { navigate } from "wouter/use-browser-location";

import { api, ApiError, path } from "../api/client";
import { runLink } from "../links";
import { useCan } from "../session/user";
import { Button, Confirm, Dialog, ErrorNote, Field, useNow } from "../ui";
import { type Details, dsOf, useDetails } from "./details";
import { fromInput, isMoment, momentInput } from "./moments";
import { type Refusal, useParamFields } from "./ParamFields";
import { faultsByParam } from "./params";
import { Check } from "./pieces";

export function TriggerButton({ dagId, compact = false }: { dagId: string; compact?: boolean }) {
  const [open, setOpen] = useState(false);
  if (!useCan("operator")) return null;
  const look = compact
    ? ({ variant: "ghost", label: `Trigger ${dagId}` } as const)
    : ({ variant: "primary", children: "Trigger" } as const);
  return (
    <>
      <Button icon={Play} {...look} onClick={() => setOpen(true)} />
      {open && <TriggerDialog dagId={dagId} onClose={() => setOpen(false)} />}
    </>
  );
}

interface Props {
  dagId: string;
  /** The selectors to start with. */
  select?: string;
  onClose: () => void;
}

export function TriggerDialog({ dagId, select, onClose }: Props) {
  const { data, error } = useDetails(dagId);
  if (data) return <TriggerForm dagId={dagId} details={data} select={select} onClose={onClose} />;
  return (
    error && (
      <Dialog title={`${dagId} cannot be triggered`} onClose={onClose}>
        <ErrorNote error={error} />
      </Dialog>
    )
  );
}

/** Which of the form's own fields a refusal is about, if any. */
function fieldOf(fault: string): "date" | "id" | undefined {
  if (fault.includes("logical date")) return "date";
  return /run id|already has a run/.test(fault) ? "id" : undefined;
}

function TriggerForm({ dagId, details, select = "", onClose }: Props & { details: Details }) {
  const { fields, conf } = useParamFields(details.params);
  const [typed, setTyped] = useState({ date: "", id: "" });
  const [unpause, setUnpause] = useState(false);
  const [fullRefresh, setFullRefresh] = useState(false);
  const [reuse, setReuse] = useState(false);
  const [choice, setChoice] = useState({ select, exclude: "" });
  const [refusal, setRefusal] = useState<Refusal & { typed: typeof typed }>();
  // If only the unpausing fails, trying again must not make a second run.
  const [made, setMade] = useState<string>();
  const now = useNow(15_000);
  const dag = path`/api/v2/dags/${dagId}`;
  const logicalDate = isMoment(typed.date) ? fromInput(typed.date, details.timezone) : null;
  const otherFault = (message = "") => faultsByParam(message, details.params).get("") ?? "";

  async function makeRun(note: string) {
    const body = {
      conf,
      logical_date: logicalDate,
      dag_run_id: typed.id.trim() || null,
      note: note.trim() || null,
      full_refresh: fullRefresh || undefined,
      reuse: reuse || undefined,
      select: choice.select.trim() ? [choice.select] : undefined,
      exclude: choice.exclude.trim() ? [choice.exclude] : undefined,
    };
    setRefusal(undefined);
    try {
      return (await api<{ dag_run_id: string }>(`${dag}/dagRuns`, { body })).dag_run_id;
    } catch (error) {
      const { message, status } = error as ApiError;
      setRefusal({ message, conf, typed });
      throw new ApiError(status, fieldOf(otherFault(message)) ? "" : otherFault(message));
    }
  }

  async function trigger(form: FormData) {
    const runId = made ?? (await makeRun(form.get("note") as string));
    setMade(runId);
    if (unpause) await api(dag, { method: "PATCH", body: { is_paused: false } });
    navigate(runLink(dagId, runId));
  }

  function ownField(name: keyof typeof typed, label: string, hint: string, input: object) {
    const fault = otherFault(refusal?.message);
    const refused = fieldOf(fault) === name && refusal?.typed[name] === typed[name];
    return (
      <Field label={label} hint={refused ? <span className="actions-fault">{fault}</span> : hint}>
        <input
          {...input}
          aria-invalid={refused}
          value={typed[name]}
          onChange={({ target }) => setTyped({ ...typed, [name]: target.value })}
        />
      </Field>
    );
  }

  function selectors(name: keyof typeof choice, label: string, hint: string) {
    return (
      <Field label={label} hint={hint}>
        <input
          autoComplete="off"
          spellCheck={false}
          value={choice[name]}
          onChange={({ target }) => setChoice({ ...choice, [name]: target.value })}
        />
      </Field>
    );
  }

  return (
    <Confirm title={`Trigger ${dagId}`} verb="Trigger" action={trigger} onClose={onClose}>
      {Object.keys(details.params).length ? fields(refusal) : <p className="muted">This DAG has no params.</p>}
      <Check on={fullRefresh} onChange={setFullRefresh}>
        Full refresh: replace incremental tables from scratch
      </Check>
      <details className="actions-more" open={select !== ""}>
        <summary>Run less</summary>
        <div className="stack">
          {selectors(
            "select",
            "Only these tasks",
            "Tasks, groups, globs or tag:name. task+ adds what follows it, and +task what it needs.",
          )}
          {selectors("exclude", "But not these", "The table of a task that is left out is read as it is now.")}
          <Check on={reuse} onChange={setReuse}>
            Reuse tables that are certain to come out the same
          </Check>
        </div>
      </details>
      <details className="actions-more">
        <summary>Logical date, run id and note</summary>
        <div className="stack">
          {ownField(
            "date",
            "Logical date",
            `In the DAG's zone, ${details.timezone}. It is now if left empty.`,
            momentInput,
          )}
          {ownField("id", "Run id", "One is made if this is left empty.", { autoComplete: "off", spellCheck: false })}
          <Field label="Note">
            <input name="note" autoComplete="off" maxLength={1000} />
          </Field>
        </div>
      </details>
      <p className="muted" role="status">
        <code>ds</code> will be {dsOf(logicalDate ?? now, details)}.
      </p>
      {details.is_paused && (
        <div className="actions-notice">
          <p>This DAG is paused, so the run will wait in the queue.</p>
          <Check on={unpause} onChange={setUnpause}>
            Unpause it, which also starts its schedule
          </Check>
        </div>
      )}
    </Confirm>
  );
}
