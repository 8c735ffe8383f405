import { useQuery } from "@tanstack/react-query";
import { Link } from "wouter";

import { api, withQuery } from "../api/client";
import type { AssetLineage, TableGraph, TableNode } from "../api/wire";
import { taskLink } from "../links";
import { type TaskKey, useInstance } from "../task/queries";
import { Result } from "../task/Result";
import { Loaded, Time, useParam, useSetParams } from "../ui";
import { useEvents } from "./Events";
import { keyOf } from "./graph";
import { LineageGraph } from "./LineageGraph";

export function TableDetails({ asset }: { asset: AssetLineage }) {
  const graph = useQuery({
    queryKey: ["assets", "table", asset.uri, asset.changed_at],
    queryFn: ({ signal }) => api<TableGraph>(withQuery("/api/pintail/assets/table", { uri: asset.uri }), { signal }),
    placeholderData: (previous) => previous,
  });
  const last = useEvents(asset.id, "").data?.asset_events.find((event) => event.source_dag_id);
  const task = last && {
    dagId: last.source_dag_id!,
    runId: last.source_run_id,
    taskId: last.source_task_id,
    mapIndex: last.source_map_index,
  };
  return (
    <>
      {task && (
        <p className="muted">
          Changed <Time at={last.timestamp} relative /> by the run{" "}
          <Link href={taskLink(task.dagId, task.runId, task.taskId, task.mapIndex)}>{task.runId}</Link> of {task.dagId}
        </p>
      )}
      <Loaded query={graph}>{(graph) => graph.tables[0] && <Shape table={graph.tables[0]} graph={graph} />}</Loaded>
      <section aria-label="Preview" className="stack">
        <h3>Preview</h3>
        {task ? (
          <Preview task={task} asset={asset} />
        ) : (
          <p className="muted">Its rows show here once a task has made it.</p>
        )}
      </section>
    </>
  );
}

function Shape({ table, graph }: { table: TableNode; graph: TableGraph }) {
  const setParams = useSetParams();
  const [column] = useParam("column");
  const [of] = useParam("of");
  const chosen = column && keyOf(of || table.uri, column);
  const choose = (uri: string, name: string) =>
    setParams(
      keyOf(uri, name) === chosen ? { column: "", of: "" } : { column: name, of: uri === table.uri ? "" : uri },
      {
        replace: true,
      },
    );
  return (
    <>
      {table.description && <p>{table.description}</p>}
      <section aria-label="Lineage">
        <h3>Lineage</h3>
        <LineageGraph graph={graph} chosen={chosen} onChoose={choose} />
        <p className="muted small">
          Choose a column to see where it comes from and what reads it. A dashed line joins, filters, groups or orders.
          {graph.truncated && " Only the nearest tables are shown."}
        </p>
      </section>
      <section aria-label="Columns">
        <h3>Columns</h3>
        {table.columns.length ? (
          <table className="list table-columns">
            <thead>
              <tr>
                <th>Name</th>
                <th>Type</th>
                <th>Description</th>
              </tr>
            </thead>
            <tbody>
              {table.columns.map(({ name, type, description }) => (
                <tr key={name}>
                  <td>
                    <button
                      className="mono"
                      aria-pressed={chosen === keyOf(table.uri, name)}
                      onClick={() => choose(table.uri, name)}
                    >
                      {name}
                    </button>
                  </td>
                  <td className="mono muted">{type}</td>
                  <td>{description}</td>
                </tr>
              ))}
            </tbody>
          </table>
        ) : (
          <p className="muted">They cannot be known from the DAGs.</p>
        )}
      </section>
      <section aria-label="Checks">
        <h3>Checks</h3>
        <p className="row wrap assets-dags">
          {table.checks.map((name) => (
            <span key={name} className="tag">
              {name}
            </span>
          ))}
          {!table.checks.length && <span className="muted">None</span>}
        </p>
      </section>
    </>
  );
}

/** Shows the table through the task that changed it last, so it gives away no more than that task's page. */
function Preview({ task, asset }: { task: TaskKey; asset: AssetLineage }) {
  const { data: instance, error } = useInstance(task);
  const result = instance?.result;
  const name =
    result?.kind === "table" &&
    result.name
      .toLowerCase()
      .replaceAll('"', "")
      .replace(/^main\./, "");
  if (instance && name === asset.name) return <Result task={task} instance={instance} />;
  return (instance || error) && <p className="muted">The task that changed it last does not give it as its result.</p>;
}
