import "./task.css";

import { useQuery } from "@tanstack/react-query";
import { File, RefreshCw, type LucideIcon, Table2, TimerOff } from "lucide-react";
import { useState } from "react";

import { api, ApiError } from "../api/client";
import { queries } from "../api/queries";
import { isFinished } from "../api/states";
import { Button, count, Empty, ErrorNote, Loaded } from "../ui";
import { Code } from "../ui/Code";
import { DataTable, type Rows } from "../ui/DataTable";
import { type Instance, type TaskKey, type TaskResult, taskUrl } from "./queries";

const FIRST_ROWS = 100;
const MOST_ROWS = 1000;

interface Preview extends Rows {
  /** A workbook's sheets, and the one that the rows are from. */
  sheets?: string[];
  sheet?: string;
}

interface Props {
  task: TaskKey;
  instance: Instance;
}

export function Result({ task, instance }: Props) {
  const { result, state } = instance;
  if (result?.kind === "value") return <Code language="json" text={JSON.stringify(result.value, null, 2)} />;
  if (result) return <Data task={task} instance={instance} result={result} />;
  if (state === "success") return <Empty title="The task gave no result">What it printed is under Logs.</Empty>;
  return (
    <Empty title={isFinished(state) ? "There is no result" : "There is no result yet"}>
      A table, a file or a value shows here once the task succeeds.
    </Empty>
  );
}

/** Reads a table or a file as it is now, and so again whenever a run ends. */
function useData<T>(url: string, { try_number }: Instance, enabled = true) {
  return useQuery({
    queryKey: ["data", url, try_number],
    queryFn: ({ signal }) => api<T>(url, { signal, exact: true }),
    enabled,
    gcTime: 0,
  });
}

function Data({ task, instance, result }: Props & { result: Exclude<TaskResult, { kind: "value" }> }) {
  const [limit, setLimit] = useState(result.kind === "rows" ? MOST_ROWS : FIRST_ROWS);
  const [sheet, setSheet] = useState<string>();
  const first = useData<Preview>(taskUrl(task, "/preview", { limit }), instance);
  const sheets = first.data?.sheets ?? [];
  const chosen = sheets.find((name) => name === sheet && name !== first.data?.sheet);
  const preview = useData<Preview>(taskUrl(task, "/preview", { limit, sheet: chosen }), instance);
  const { data, error } = preview;
  const isFile = result.kind === "file";
  const mustCount = result.kind !== "rows" && !!data?.truncated;
  const counted = useData<{ rows: number }>(taskUrl(task, "/count", { sheet: chosen }), instance, mustCount);
  const total = result.kind === "rows" ? result.rows : mustCount ? counted.data?.rows : data?.rows.length;
  const [Icon, name]: [LucideIcon, string] = isFile
    ? [File, result.url]
    : [Table2, result.kind === "rows" ? "Rows" : result.temporary ? "Temporary table" : result.name];
  const gone = result.kind === "table" && error instanceof ApiError && error.status === 404;
  const size = gone ? [] : [total !== undefined && count(total, "row"), data && count(data.columns.length, "column")];
  const changed = result.kind === "table" && total !== undefined && total !== result.rows;
  return (
    <>
      <div className="row wrap">
        <h3 className="row task-data-name">
          <Icon className="muted" /> {name}
        </h3>
        {result.kind === "table" && <span className="tag">{result.conn_id}</span>}
        <span className="muted task-data-size">{size.filter(Boolean).join(" · ")}</span>
      </div>
      {sheets.length > 1 && (
        <label className="row muted">
          Sheet
          <select value={chosen ?? first.data?.sheet} onChange={({ target }) => setSheet(target.value)}>
            {sheets.map((name) => (
              <option key={name} value={name}>
                {name}
              </option>
            ))}
          </select>
          of {count(sheets.length)}
        </label>
      )}
      {gone && result.temporary ? (
        <Empty icon={TimerOff} title="This temporary table is gone">
          <p>
            It lasted until its run succeeded. To keep it, give the task an <code>output_table</code> in a database that
            is not in memory.
          </p>
        </Empty>
      ) : gone ? (
        <Empty icon={Table2} title="This table is gone">
          It has been dropped or renamed since. Run the task again to make it.
        </Empty>
      ) : (
        <Loaded query={preview}>
          {({ columns, rows, truncated, masked }) => (
            <>
              <ErrorNote error={error} />
              {columns.length > 0 && (
                <DataTable key={chosen} label="Result" columns={columns} rows={rows} masked={masked} />
              )}
              <div className="row">
                <span className="muted small grow">
                  {truncated ? `The first ${count(rows.length, "row")}` : rows.length ? "All rows" : "No rows"}
                  {sheets.length > 1 && " of this sheet"}
                  {result.kind !== "rows" && `, as the ${result.kind} is now`}
                  {changed && `. This task left it with ${count(result.rows, "row")}.`}
                </span>
                {truncated && limit < MOST_ROWS && (
                  <Button onClick={() => setLimit(MOST_ROWS)}>Show up to {count(MOST_ROWS)}</Button>
                )}
                {result.kind !== "rows" && (
                  <Button
                    variant="ghost"
                    icon={RefreshCw}
                    label="Read it again"
                    onClick={() => void queries.invalidateQueries({ queryKey: ["data"] })}
                  />
                )}
              </div>
            </>
          )}
        </Loaded>
      )}
    </>
  );
}
