import { useQuery } from "@tanstack/react-query";
import { ChevronDown, ChevronRight, RefreshCw } from "lucide-react";
import { useState } from "react";

import { api, withQuery } from "../api/client";
import type { ListedTable } from "../api/wire";
import { Button, count, ErrorNote, Loaded, Search } from "../ui";

const MOST_SHOWN = 300;

const RETRY_MS = 5000;

/** It is read again when a run ends, and while it fails, as it does for as long as the file is locked. */
export function useTables(connId: string) {
  return useQuery({
    queryKey: ["data", "tables", connId],
    queryFn: ({ signal }) =>
      api<{ tables: ListedTable[]; truncated: boolean }>(withQuery("/api/pintail/query/tables", { conn_id: connId }), {
        signal,
      }),
    refetchInterval: ({ state }) => !!state.error && RETRY_MS,
    refetchOnWindowFocus: true,
  });
}

export function Tables({ list, onPick }: { list: ReturnType<typeof useTables>; onPick: (sql: string) => void }) {
  const [search, setSearch] = useState("");
  return (
    <>
      <div className="row query-find">
        <Search label="Find a table" value={search} onChange={setSearch} />
        <Button icon={RefreshCw} label="Refresh the tables" onClick={() => void list.refetch()} />
      </div>
      <ErrorNote error={list.data && list.error} />
      <div className="query-tables">
        <Loaded query={list}>
          {({ tables, truncated }) => {
            const found = tables.filter(({ name }) => name.toLowerCase().includes(search.trim().toLowerCase()));
            return (
              <>
                <ul aria-label="Tables">
                  {found.slice(0, MOST_SHOWN).map((table) => (
                    <TableItem key={table.sql} table={table} onPick={onPick} />
                  ))}
                </ul>
                <p className="muted small">
                  {!tables.length && "There are no tables yet. A task with output_table makes one."}
                  {tables.length > 0 && !found.length && "No table has that in its name. "}
                  {found.length > MOST_SHOWN && `Search to reach ${count(found.length - MOST_SHOWN)} more. `}
                  {truncated && `Only the first ${count(tables.length)} tables are listed.`}
                </p>
              </>
            );
          }}
        </Loaded>
      </div>
    </>
  );
}

function TableItem({ table, onPick }: { table: ListedTable; onPick: (sql: string) => void }) {
  const [open, setOpen] = useState(false);
  const pick = ({ name, sql }: Pick<ListedTable, "name" | "sql">, type?: string) => (
    <button className="query-name" title={`Insert ${sql}`} onClick={() => onPick(sql)}>
      <span className="clip">{name}</span>
      {type && <span className="clip muted">{type}</span>}
    </button>
  );
  return (
    <li>
      <div className="row">
        <Button
          variant="ghost"
          icon={open ? ChevronDown : ChevronRight}
          label={`Columns of ${table.name}`}
          aria-expanded={open}
          onClick={() => setOpen(!open)}
        />
        {pick(table)}
      </div>
      {open && (
        <ul>
          {table.columns.map((column) => (
            <li key={column.sql}>{pick(column, column.type)}</li>
          ))}
        </ul>
      )}
    </li>
  );
}
