import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Check, ChevronLeft, ChevronRight, RefreshCw, X } from "lucide-react";

import { api, withQuery } from "../api/client";
import { Button, count, Empty, formatDuration, Loaded, Search, Time, useParam, useSetParams } from "../ui";

interface Entry {
  id: number;
  at: string;
  username: string;
  token: string;
  address: string;
  action: string;
  detail: string;
  method: string;
  path: string;
  status: number;
}

const PAGE_SIZE = 50;
const DAY_SECONDS = 86_400;

const period = (seconds: number) =>
  seconds % DAY_SECONDS ? formatDuration(seconds) : count(seconds / DAY_SECONDS, "day");

export function AuditLog() {
  // The log pages only backwards, so the URL keeps where each page so far began.
  const [before, setBefore] = useParam("before");
  const [search] = useParam("search");
  const setParams = useSetParams();
  const starts = before.split("-").filter(Boolean);
  const url = withQuery("/api/pintail/audit", { search, before: starts.at(-1), limit: PAGE_SIZE + 1 });
  const log = useQuery({
    queryKey: ["audit", url],
    queryFn: ({ signal }) => api<{ entries: Entry[]; retention_seconds: number }>(url, { signal }),
    placeholderData: keepPreviousData,
  });
  const hasOlder = !log.isPlaceholderData && (log.data?.entries.length ?? 0) > PAGE_SIZE;
  const showOlder = () => setBefore([...starts, log.data?.entries[PAGE_SIZE - 1]?.id].join("-"));
  return (
    <>
      <p className="muted">
        Logins, and changes made here or through the API.
        {log.data && ` They are kept for ${period(log.data.retention_seconds)}, as the setting retention says.`}
      </p>
      <div className="row">
        <Search
          label="Search the log"
          value={search}
          onChange={(search) => setParams({ search, before: "" }, { replace: true })}
        />
        <span className="grow" />
        <Button
          icon={RefreshCw}
          label="Show the newest"
          onClick={() => (before ? setBefore("") : void log.refetch())}
        />
        <Button
          icon={ChevronLeft}
          label="Newer entries"
          disabled={!before}
          onClick={() => setBefore(starts.slice(0, -1).join("-"))}
        />
        <Button icon={ChevronRight} label="Older entries" disabled={!hasOlder} onClick={showOlder} />
      </div>
      <Loaded query={log}>
        {({ entries }) => (
          <div className="card scrolls" role="region" aria-label="Entries" tabIndex={0}>
            {entries.length ? (
              <Entries entries={entries.slice(0, PAGE_SIZE)} />
            ) : (
              <Empty title={search ? "No entry matches" : "No entries here"}>
                {search
                  ? "An entry must have every word, in its user, token, action, request or address."
                  : "Go back to the newest."}
              </Empty>
            )}
          </div>
        )}
      </Loaded>
    </>
  );
}

function Entries({ entries }: { entries: Entry[] }) {
  return (
    <table className="list admin-audit">
      <thead>
        <tr>
          <th>Time</th>
          <th>User</th>
          <th>Action</th>
          <th>Result</th>
          <th>Request</th>
          <th>From</th>
        </tr>
      </thead>
      <tbody>
        {entries.map(({ id, at, username, token, address, action, detail, method, path, status }) => (
          <tr key={id}>
            <td className="muted">
              <Time at={at} />
            </td>
            <td>
              {username || <span className="muted">–</span>}
              {token && <div className="muted small">with token {token}</div>}
            </td>
            <td>
              {action}
              {detail && <div className="muted small">{detail}</div>}
            </td>
            <td>
              <span className="state-badge" data-state={status < 400 ? "success" : "failed"}>
                {status < 400 ? <Check /> : <X />}
                {status < 400 ? "Done" : `Failed: ${status}`}
              </span>
            </td>
            <td className="mono admin-request">
              <span className="muted">{method}</span> {path}
            </td>
            <td className="muted">{address}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
