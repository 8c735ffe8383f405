import "./assets.css";

import { ChevronLeft, ChevronRight, Database, SearchX, Zap } from "lucide-react";
import { Link } from "wouter";

import { withQuery } from "../api/client";
import type { AssetLineage, AssetUsers } from "../api/wire";
import { dagLink } from "../links";
import { Button, count, Empty, Loaded, Page, Search, Time, useParam, useSetParams } from "../ui";
import { AssetPanel } from "./AssetPanel";
import { assetIcons, useLineage } from "./lineage";

const PAGE_SIZE = 50;

export function TablesPage() {
  const setParams = useSetParams();
  const [search] = useParam("search");
  const [uri] = useParam("asset");
  const [offsetText, setOffset] = useParam("offset");
  const offset = Math.max(parseInt(offsetText) || 0, 0);
  const listing = useLineage({ search, offset, limit: PAGE_SIZE });
  const linkTo = (asset: AssetLineage, column?: string) =>
    withQuery("/tables", { search, offset: offsetText, asset: asset.uri, column });
  return (
    <Page title="Tables">
      <div className="row">
        <Search
          label="Search tables and columns"
          value={search}
          onChange={(search) => setParams({ search, offset: "" }, { replace: true })}
        />
      </div>
      <div className={`assets ${uri ? "with-panel" : ""} ${uri.startsWith("table://") ? "with-table" : ""}`}>
        <div className="stack assets-list">
          <Loaded query={listing}>
            {({ assets, more }) => (
              <>
                <div className="card scrolls">
                  {assets.length ? (
                    <AssetTable assets={assets} selected={uri} linkTo={linkTo} />
                  ) : (
                    <NoAssets filtered={!!(search || offset)} />
                  )}
                </div>
                {(more || offset > 0) && (
                  <nav className="row" aria-label="Pages">
                    <span className="muted grow">
                      {assets.length > 0 && `${count(offset + 1)}–${count(offset + assets.length)}`}
                    </span>
                    <Button
                      icon={ChevronLeft}
                      label="Previous page"
                      disabled={!offset}
                      onClick={() => setOffset(Math.max(offset - PAGE_SIZE, 0) || "")}
                    />
                    <Button
                      icon={ChevronRight}
                      label="Next page"
                      disabled={!more}
                      onClick={() => setOffset(offset + PAGE_SIZE)}
                    />
                  </nav>
                )}
              </>
            )}
          </Loaded>
        </div>
        {uri && (
          <AssetPanel
            key={uri}
            uri={uri}
            listed={listing.data?.assets.find((asset) => asset.uri === uri)}
            onClose={() => setParams({ asset: "", changes: "", column: "", of: "" })}
          />
        )}
      </div>
    </Page>
  );
}

interface TableProps {
  assets: AssetLineage[];
  selected: string;
  linkTo: (asset: AssetLineage, column?: string) => string;
}

function AssetTable({ assets, selected, linkTo }: TableProps) {
  return (
    <table className="list assets-table">
      <thead>
        <tr>
          <th>Table or file</th>
          <th className="wide-only">Made by</th>
          <th className="wide-only">Read by</th>
          <th>Last change</th>
        </tr>
      </thead>
      <tbody>
        {assets.map((asset, index) => {
          const Icon = assetIcons[asset.kind];
          return (
            // Masking can give two assets the same URI.
            <tr key={`${asset.uri} ${asset.id ?? index}`}>
              <td>
                <Link className="assets-name" href={linkTo(asset)} aria-current={asset.uri === selected}>
                  <Icon />
                  <span>
                    {asset.name} <span className="muted small">{asset.conn_id}</span>
                  </span>
                </Link>
                {asset.matching_columns && (
                  <div className="row wrap assets-dags assets-matches">
                    {asset.matching_columns.map((column) => (
                      <Link key={column} className="tag clip mono" href={linkTo(asset, column)}>
                        {column}
                      </Link>
                    ))}
                  </div>
                )}
              </td>
              <td className="wide-only">
                <DagNames users={asset.makers} />
              </td>
              <td className="wide-only">
                <DagNames users={asset.readers} />
              </td>
              <td>
                <Time at={asset.changed_at} relative />
              </td>
            </tr>
          );
        })}
      </tbody>
    </table>
  );
}

function DagNames({ users: { dags, total } }: { users: AssetUsers }) {
  if (!total) return <span className="muted">–</span>;
  return (
    <div className="row wrap assets-dags">
      {dags.map(({ dag_id, scheduled }) => (
        <Link key={dag_id} className="tag clip" href={dagLink(dag_id)} title={scheduled ? "Scheduled on it" : dag_id}>
          {scheduled && <Zap />}
          {dag_id}
        </Link>
      ))}
      {total > dags.length && <span className="muted small">+{count(total - dags.length)}</span>}
    </div>
  );
}

function NoAssets({ filtered }: { filtered: boolean }) {
  return filtered ? (
    <Empty icon={SearchX} title="Nothing matches">
      <Link href="/tables">Show them all</Link>
    </Empty>
  ) : (
    <Empty icon={Database} title="No tables yet">
      <p>
        Give a task an <code>output_table</code>, a file to load or export, or <code>outlets</code>, and it shows here.
      </p>
    </Empty>
  );
}
