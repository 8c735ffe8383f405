import { useQuery } from "@tanstack/react-query";
import { type ComponentType, useEffect } from "react";

import { ApiError, request } from "../api/client";
import { Empty, Loading } from "./frames";

const RELOADED_AT = "pintail.reloaded";
const RELOAD_PAUSE_MS = 10_000;

let scripts = 0;

/** A component whose script is fetched on first use. React's own lazy would hold it back for 300 ms. */
export function lazy<Props extends object>(load: () => Promise<ComponentType<Props>>) {
  const queryKey = ["script", ++scripts];
  return function Lazy(props: Props) {
    const script = useQuery({
      queryKey,
      queryFn: load,
      staleTime: "static",
      gcTime: Infinity,
      networkMode: "online", // It waits for a server that is known to be away.
    });
    if (script.data) return <script.data {...props} />;
    if (script.error) return <Reload cause={script.error} />;
    return script.isPaused ? <Waiting /> : <Loading />;
  };
}

function Waiting() {
  return (
    <Empty title="Waiting for the server">
      <p>This opens by itself when the server is back.</p>
    </Empty>
  );
}

/**
 * Reloads the page once the server answers. A browser never fetches a script again that it has failed to get, and a
 * server that was upgraded has other scripts. A script that fails straight after a reload is broken.
 */
function Reload({ cause }: { cause: Error }) {
  const { data: mayHelp, failureCount } = useQuery({
    queryKey: ["reload"],
    queryFn: async () => {
      await request("/", { method: "HEAD" });
      return Date.now() - Number(sessionStorage.getItem(RELOADED_AT)) > RELOAD_PAUSE_MS;
    },
    retry: (_, error) => error instanceof ApiError,
    retryDelay: 500,
    gcTime: 0,
    throwOnError: true,
  });
  useEffect(() => {
    if (!mayHelp) return;
    sessionStorage.setItem(RELOADED_AT, String(Date.now()));
    location.reload();
  }, [mayHelp]);
  if (mayHelp === false) throw cause;
  return failureCount ? <Waiting /> : <Loading />;
}
