import { hashKey, onlineManager, type QueryKey } from "@tanstack/react-query";
import { useEffect, useSyncExternalStore } from "react";

import { queries } from "./queries";
import type { ServerEvent } from "./wire";

const RECONNECT_MS = 1000;

/** The queries, by the start of their keys, that an event makes stale. */
function keysOf({ kind, dag_id, run_id }: ServerEvent): QueryKey[] {
  switch (kind) {
    case "task":
      return [["run", dag_id, run_id], ["dag", dag_id], ["pools"]];
    case "run":
      return [["run", dag_id, run_id], ["dag", dag_id], ["dags"], ["definition", dag_id], ["data"]];
    case "dags":
      return [["definition"], ...keysOf({ kind: "store" })];
    case "store":
      return [["dags"], ["dag"], ["run"], ["assets"], ["data"]];
  }
}

/** Keys that are being fetched, and whether each has gone stale again since. */
const refreshing = new Map<string, boolean>();

/** Fetches at once, but a burst of events keeps the server busy for only half of the time. */
async function refresh(queryKey: QueryKey) {
  const id = hashKey(queryKey);
  const busy = refreshing.has(id);
  refreshing.set(id, true);
  if (busy) return;
  while (refreshing.get(id)) {
    // A fetch that is under way may have been answered before the event.
    refreshing.set(id, queries.isFetching({ queryKey }) > 0);
    const started = performance.now();
    await queries.invalidateQueries({ queryKey }, { cancelRefetch: false });
    await new Promise((rested) => setTimeout(rested, Math.max(50, performance.now() - started)));
  }
  refreshing.delete(id);
}

export function refreshAll() {
  return queries.invalidateQueries();
}

/** Follows the server's events while the page is in sight, and says whether the server is lost. */
export function useLiveUpdates(): { lost: boolean } {
  const online = useSyncExternalStore(
    (changed) => onlineManager.subscribe(changed),
    () => onlineManager.isOnline(),
  );
  useEffect(() => {
    let source: EventSource | undefined;
    let retry: number | undefined;
    const disconnect = () => {
      source?.close();
      clearTimeout(retry);
    };
    const connect = () => {
      disconnect();
      // A browser has six connections to a host, which hidden tabs must not use up.
      if (document.hidden) return;
      source = new EventSource("/api/pintail/events");
      source.onopen = () => {
        onlineManager.setOnline(true);
        // Events are not replayed.
        for (const key of ["me", "dags", "dag", "definition", "run", "assets", "pools", "data"]) void refresh([key]);
      };
      source.onerror = () => {
        disconnect();
        onlineManager.setOnline(false);
        void refresh(["me"]); // The stream also ends with its login.
        retry = setTimeout(connect, RECONNECT_MS);
      };
      for (const kind of ["run", "task", "dags", "store"]) {
        source.addEventListener(kind, ({ data }: MessageEvent<string>) => {
          for (const key of keysOf(JSON.parse(data) as ServerEvent)) void refresh(key);
        });
      }
    };
    connect();
    document.addEventListener("visibilitychange", connect);
    return () => {
      document.removeEventListener("visibilitychange", connect);
      disconnect();
      onlineManager.setOnline(true); // The next login starts afresh.
    };
  }, []);
  return { lost: !online };
}
