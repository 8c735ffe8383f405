import { Link } from "wouter";

import { runLink } from "../links";
import { count, StateIcon } from "../ui";
import { DataTable } from "../ui/DataTable";
import type { FailedCheck, Problem, TaskKey } from "./queries";

/** Why a try failed, and where. Failed checks have a tab of their own, at `checksLink`. */
export function ProblemNote({ task, problem, checksLink }: { task: TaskKey; problem: Problem; checksLink?: string }) {
  const { message, file, line, excerpt, checks } = problem;
  return (
    <div className="task-problem" role="group" aria-label="Error" tabIndex={0}>
      <p className="error-note">
        {checks ? message.split("\n", 1)[0] : message}
        {checksLink && (
          <>
            . <Link href={checksLink}>See the checks and their rows</Link>
          </>
        )}
      </p>
      {file && (
        <div className="row">
          <Link className="mono" href={runLink(task.dagId, task.runId, "source", { file, line: line || undefined })}>
            {line ? `${file}:${line}` : file}
          </Link>
          <code className="clip grow muted">{excerpt}</code>
        </div>
      )}
    </div>
  );
}

export function Checks({ checks }: { checks: FailedCheck[] }) {
  return checks.map(({ check, message, columns, rows, masked }) => (
    <section key={check} className="task-check">
      <h3 className="row">
        <StateIcon state="failed" /> {check}
      </h3>
      <p className="muted">
        {message}
        {rows.length > 0 && ` · showing ${count(rows.length, "row")}`}
      </p>
      {rows.length > 0 && <DataTable label={`Rows that fail ${check}`} columns={columns} rows={rows} masked={masked} />}
    </section>
  ));
}
