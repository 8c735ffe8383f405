import "@xyflow/react/dist/base.css";
import "./graph.css";

import { ReactFlowProvider } from "@xyflow/react";
import { useMemo } from "react";
import { useLocation } from "wouter";

import { useDefinition } from "../api/definition";
import { useRun } from "../api/runs";
import type { TaskDefinition } from "../api/wire";
import { dagLink, runLink } from "../links";
import { Loaded, useParam } from "../ui";
import { Canvas } from "./Canvas";
import { layOut } from "./layout";

interface Props {
  dagId: string;
  runId?: string;
}

export function Graph({ dagId, runId }: Props) {
  const definition = useDefinition(dagId, runId, { keepPrevious: true });
  return (
    <Loaded query={definition}>
      {({ tasks }) => (
        <ReactFlowProvider>
          <LiveGraph dagId={dagId} runId={runId} tasks={tasks} />
        </ReactFlowProvider>
      )}
    </Loaded>
  );
}

function LiveGraph({ dagId, runId, tasks }: Props & { tasks: TaskDefinition[] }) {
  const run = useRun(dagId, runId).data;
  const [, navigate] = useLocation();
  const [selected] = useParam("task");
  const [tab] = useParam("tab");
  const [version] = useParam("version");
  const [fold, setFold] = useParam("fold");
  const folded = useMemo(() => new Set(fold.split(",").filter(Boolean)), [fold]);
  const layout = useMemo(() => layOut(tasks, folded), [tasks, folded]);

  // The link names the run, so that a newer one does not take the panel over.
  const select = (task: string) => {
    if (task === selected) return;
    const params = { fold, task, tab };
    navigate(runId ? runLink(dagId, runId, "", params) : dagLink(dagId, "", { ...params, version }));
  };
  return (
    <Canvas
      tasks={tasks}
      layout={layout}
      run={run}
      selected={selected}
      onSelect={select}
      folded={folded}
      onFold={(groups) => setFold(groups.join(","))}
    />
  );
}
