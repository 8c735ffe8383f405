import { useMutation } from "@tanstack/react-query";
import { CircleCheck, CircleSlash, Download, LoaderCircle, SquareTerminal } from "lucide-react";

import { Button, count, Duration, Empty, ErrorNote, formatDuration } from "../ui";
import { cellText } from "../ui/cells";
import { DataTable, type Rows } from "../ui/DataTable";
import { download } from "./download";
import type { Outcome } from "./statement";

export function Results({ outcome, waiting }: { outcome: Outcome; waiting: string }) {
  switch (outcome.status) {
    case "idle":
      return (
        <Empty icon={SquareTerminal} title="Nothing has run yet">
          <p>
            Write SQL, and press Ctrl+Enter or ⌘ Enter. That runs the selection, or else all of it. It can change data
            as well as read it.
          </p>
        </Empty>
      );
    case "pending":
      return (
        <p className="row muted query-status">
          <LoaderCircle className="spin" />
          <span role="status">{waiting ? waiting.charAt(0).toUpperCase() + waiting.slice(1) : "Running…"}</span>
          <Duration start={new Date(outcome.submittedAt).toISOString()} end={null} />
        </p>
      );
    case "error":
      return outcome.error.name === "AbortError" ? (
        <p className="row muted query-status" role="status">
          <CircleSlash />
          Cancelled. What was not yet committed is rolled back.
        </p>
      ) : (
        <div className="mono query-error">
          <ErrorNote error={outcome.error} />
        </div>
      );
    case "success":
      return <Answer answer={outcome.data} connId={outcome.variables.conn_id} />;
  }
}

/** The text of what EXPLAIN gave on DuckDB or PostgreSQL, whose lines would not be readable as cells. */
function planOf({ columns, rows }: Rows): string | undefined {
  if (!["explain_key,explain_value", "QUERY PLAN"].includes(columns.map(({ name }) => name).join())) return undefined;
  return rows.map((row) => cellText(row.at(-1), "", 2)).join("\n");
}

function Answer({ answer, connId }: { answer: Rows & { seconds: number }; connId: string }) {
  const { columns, rows, truncated, masked, seconds } = answer;
  const plan = planOf(answer);
  const saving = useMutation({ mutationFn: () => download(answer) });
  return (
    <>
      <div className="row query-status">
        <CircleCheck className="state-icon" data-state="success" />
        <p className="grow" role="status">
          {columns.length ? `${truncated ? "First " : ""}${count(rows.length, "row")}` : "Done"}
          <span className="muted">
            {` · ${formatDuration(seconds)} · ${connId}`}
            {truncated && " · Raise the row cap for more"}
            {masked && ` · A secret is masked in ${count(masked.length, "cell")}, in the download too`}
          </span>
        </p>
        {rows.length > 0 && (
          <Button icon={Download} busy={saving.isPending} onClick={() => saving.mutate()}>
            Download CSV
          </Button>
        )}
      </div>
      <ErrorNote error={saving.error} />
      {plan !== undefined ? (
        <pre className="query-plan" role="group" aria-label="Plan" tabIndex={0}>
          {plan}
        </pre>
      ) : (
        columns.length > 0 && <DataTable label="Results" {...answer} />
      )}
    </>
  );
}
