import "./dags.css";

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { SearchX, Workflow } from "lucide-react";
import { Link } from "wouter";

import { api, withQuery } from "../api/client";
import { useProblems } from "../api/problems";
import type { DagOverview, DagOverviews } from "../api/wire";
import { Empty, Loaded, Page, Pager, Search, useParam, useSetParams } from "../ui";
import { BrokenFiles } from "./BrokenFiles";
import { DagRow } from "./DagRow";

const PAGE_SIZE = 25;
const filters = { "": "All", running: "Running", failed: "Failed", paused: "Paused" };

export function DagList() {
  const setParams = useSetParams();
  const [search] = useParam("search");
  const [tag] = useParam("tag");
  const [only] = useParam("only");
  const [offset, setOffset] = useParam("offset");
  const url = withQuery("/api/pintail/dags", { search, tag, only, offset, limit: PAGE_SIZE });
  const listing = useQuery({
    queryKey: ["dags", url],
    queryFn: ({ signal }) => api<DagOverviews>(url, { signal }),
    placeholderData: keepPreviousData,
  });
  const setTag = (tag: string) => setParams({ tag, offset: "" });
  return (
    <Page title="DAGs">
      <BrokenFiles />
      <div className="row wrap">
        <Search
          label="Search DAGs"
          value={search}
          onChange={(search) => setParams({ search, offset: "" }, { replace: true })}
        />
        <select className="dags-tags" aria-label="Tag" value={tag} onChange={(event) => setTag(event.target.value)}>
          <option value="">All tags</option>
          {listing.data?.tags.map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
        <div className="dags-filters" role="group" aria-label="Show only">
          {Object.entries(filters).map(([value, name]) => (
            <button key={value} aria-pressed={only === value} onClick={() => setParams({ only: value, offset: "" })}>
              {name}
            </button>
          ))}
        </div>
      </div>
      <Loaded query={listing}>
        {({ dags, total_entries }) => (
          <>
            <div className="card scrolls">
              {dags.length ? (
                <DagTable dags={dags} onTag={setTag} />
              ) : (
                <NoDags filtered={!!(search || tag || only || offset)} />
              )}
            </div>
            <Pager
              offset={Number(offset)}
              size={PAGE_SIZE}
              total={total_entries}
              onChange={(to) => setOffset(to || "")}
            />
          </>
        )}
      </Loaded>
    </Page>
  );
}

function DagTable({ dags, onTag }: { dags: DagOverview[]; onTag: (tag: string) => void }) {
  const problems = useProblems(dags.flatMap((dag) => (dag.broken ? [] : dag.dag_id)));
  return (
    <table className="list dags">
      <thead>
        <tr>
          <th>DAG</th>
          <th className="wide-only">Schedule</th>
          <th className="wide-only">Next run</th>
          <th>Last run</th>
          <th className="wide-only">Recent runs</th>
          <th>
            <span className="unseen">Controls</span>
          </th>
        </tr>
      </thead>
      <tbody>
        {dags.map((dag) => (
          <DagRow
            key={dag.dag_id}
            dag={dag}
            mistakes={problems.filter(({ dag_id }) => dag_id === dag.dag_id).length}
            onTag={onTag}
          />
        ))}
      </tbody>
    </table>
  );
}

function NoDags({ filtered }: { filtered: boolean }) {
  return filtered ? (
    <Empty icon={SearchX} title="No DAG matches">
      <Link href="/">Show them all</Link>
    </Empty>
  ) : (
    <Empty icon={Workflow} title="No DAGs yet">
      <p>
        Save a DAG file in the project's <code>dags/</code> folder, and it shows here at once. <code>pintail init</code>{" "}
        writes one to start from.
      </p>
    </Empty>
  );
}
