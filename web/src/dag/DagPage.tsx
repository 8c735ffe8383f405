import "./dag.css";

import { Compass, History } from "lucide-react";
import { Link } from "wouter";

import { ApiError } from "../api/client";
import { useProblems } from "../api/problems";
import { dagLink, runLink } from "../links";
import { lazy, Empty, Loaded, Tabs, useParam, useSetParams } from "../ui";
import { DagHeader } from "./DagHeader";
import { Problems } from "./Problems";
import { latestOf, useDagStatus, useRecentRuns } from "./queries";
import { RunBar } from "./RunBar";

const Graph = lazy(() => import("../graph/Graph").then((m) => m.Graph));
const Grid = lazy(() => import("../history/Grid").then((m) => m.Grid));
const Timeline = lazy(() => import("../history/Timeline").then((m) => m.Timeline));
const Durations = lazy(() => import("../history/Durations").then((m) => m.Durations));
const Backfills = lazy(() => import("../actions/Backfills").then((m) => m.Backfills));
const Source = lazy(() => import("./Source").then((m) => m.Source));
const Docs = lazy(() => import("./Docs").then((m) => m.Docs));
const TaskPanel = lazy(() => import("../task/TaskPanel").then((m) => m.TaskPanel));

const tabs = [
  { tab: "", name: "Graph", ofRun: true },
  { tab: "grid", name: "Grid" },
  { tab: "timeline", name: "Timeline", ofRun: true },
  { tab: "durations", name: "Durations" },
  { tab: "backfills", name: "Backfills" },
  { tab: "source", name: "Source", ofRun: true },
  { tab: "docs", name: "Docs", ofRun: true },
];

export function DagPage({ dagId, runId: named, tab = "" }: { dagId: string; runId?: string; tab?: string }) {
  const status = useDagStatus(dagId);
  const recent = useRecentRuns(dagId);
  const problems = useProblems([dagId]);
  const [taskId] = useParam("task");
  const [gridRun] = useParam("run");
  const [version] = useParam("version");
  const setParams = useSetParams();

  const gone = status.error instanceof ApiError && status.error.status === 404;
  const latest = latestOf(recent.data)?.run_id;
  const asItIsNow = !gone && (tab === "source" || tab === "docs" || version === "current");
  const runId = named ?? (asItIsNow ? undefined : latest);
  const chosen = gridRun || named;
  const panelRun = chosen ?? runId;
  const known = named !== undefined || recent.data !== undefined;
  const broken = gone && problems.length > 0;
  const empty = gone && recent.data && !runId;

  if (empty && !broken) return <Loaded query={status}>{() => null}</Loaded>;
  return (
    <div className="dag">
      <title>{`${dagId} · Pintail`}</title>
      <div className="dag-top">
        <DagHeader dagId={dagId} status={gone ? undefined : status.data} gone={gone && !broken} />
        <Problems problems={problems} broken={broken} />
        {!empty && (
          <Tabs
            label="Views"
            tabs={tabs.map((each) => ({
              name: each.name,
              href: chosen && each.ofRun ? runLink(dagId, chosen, each.tab) : dagLink(dagId, each.tab, { run: chosen }),
              current: each.tab === tab,
            }))}
          />
        )}
      </div>
      {known && !empty && tabs.some((each) => each.tab === tab && each.ofRun) && (
        <RunBar dagId={dagId} runId={runId} tab={tab} recent={recent.data ?? []} gone={gone} />
      )}
      <div className="dag-body">
        <div className="dag-view" data-tab={tab || "graph"}>
          {!known && <Loaded query={recent}>{() => null}</Loaded>}
          {known && !empty && <View dagId={dagId} runId={runId} tab={tab} />}
        </div>
        {known && taskId && (
          <div className="dag-panel">
            <TaskPanel
              dagId={dagId}
              runId={panelRun}
              taskId={taskId}
              onClose={() => setParams({ task: null, map: null, tab: null, try: null })}
            />
          </div>
        )}
      </div>
    </div>
  );
}

function View({ dagId, runId, tab }: { dagId: string; runId?: string; tab: string }) {
  switch (tab) {
    case "":
      return <Graph dagId={dagId} runId={runId} />;
    case "grid":
      return <Grid dagId={dagId} />;
    case "timeline":
      if (runId) return <Timeline dagId={dagId} runId={runId} />;
      return (
        <Empty icon={History} title="There is no run to show">
          Once the DAG has run, this shows when each task started and how long it took.
        </Empty>
      );
    case "durations":
      return <Durations dagId={dagId} />;
    case "backfills":
      return <Backfills dagId={dagId} />;
    case "source":
      return <Source dagId={dagId} runId={runId} />;
    case "docs":
      return <Docs dagId={dagId} runId={runId} />;
    default:
      return (
        <Empty icon={Compass} title="There is no such view">
          <Link href={dagLink(dagId)}>Go to the graph</Link>
        </Empty>
      );
  }
}
