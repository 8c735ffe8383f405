import { useQuery } from "@tanstack/react-query";

import { api, withQuery } from "../api/client";
import { useUser } from "../session/user";
import { ErrorNote, Field } from "../ui";

export const DEFAULT_CONNECTION = "duckdb_default";
const databaseTypes = ["duckdb", "duckdb_aws", "sqlite", "postgres"];

interface Listing {
  connections: { connection_id: string; conn_type: string }[];
  total_entries: number;
}

async function listDatabases(signal: AbortSignal): Promise<string[]> {
  const all: Listing["connections"] = [];
  for (let more = true; more;) {
    const page = await api<Listing>(withQuery("/api/v2/connections", { limit: 100, offset: all.length }), { signal });
    more = all.push(...page.connections) < page.total_entries && page.connections.length > 0;
  }
  return all.filter(({ conn_type }) => databaseTypes.includes(conn_type)).map(({ connection_id }) => connection_id);
}

/** The only connections that the user may query, or undefined if they may query all. */
export function useReadable(): string[] | undefined {
  const user = useUser().data;
  return user?.role === "admin" ? undefined : user?.read;
}

export function ConnectionPicker({ connId, onChange }: { connId: string; onChange: (id: string) => void }) {
  const readable = useReadable();
  const { data = [], error } = useQuery({
    queryKey: ["databases"],
    queryFn: ({ signal }) => listDatabases(signal),
    enabled: !readable,
  });
  return (
    <>
      <Field label="Connection">
        <select value={connId} onChange={({ target }) => onChange(target.value)}>
          {[...new Set([...(readable ?? [DEFAULT_CONNECTION, ...data]), connId])].map((id) => (
            <option key={id}>{id}</option>
          ))}
        </select>
      </Field>
      <ErrorNote error={error} />
    </>
  );
}
