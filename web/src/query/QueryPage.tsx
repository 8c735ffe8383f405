import "./query.css";

import type { EditorView } from "@codemirror/view";
import { Play, Square } from "lucide-react";
import { type KeyboardEvent, useRef, useState } from "react";

import { Button, count, useParam } from "../ui";
import { ConnectionPicker, DEFAULT_CONNECTION, useReadable } from "./ConnectionPicker";
import { useDraft } from "./draft";
import { Editor } from "./Editor";
import { Results } from "./Results";
import { PlacedError, useStatement } from "./statement";
import { Tables, useTables } from "./Tables";

const rowCaps = [100, 1000, 10_000, 100_000];

export function QueryPage() {
  const [connParam, setConn] = useParam("conn");
  const [limitParam, setLimit] = useParam("limit", { replace: true });
  const readable = useReadable();
  const connId = connParam || (readable?.[0] ?? DEFAULT_CONNECTION);
  const limit = rowCaps.find((cap) => cap === Number(limitParam)) ?? 1000;
  const { sql, setSql, fits, keep } = useDraft();
  const { outcome, waiting, cancel } = useStatement();
  const tables = useTables(connId);
  const editor = useRef<EditorView>(null);
  const [selected, setSelected] = useState(false);
  const { error, variables } = outcome;
  const errorAt = error instanceof PlacedError && variables?.text === sql ? error.offset : undefined;

  function run() {
    const { doc, selection } = editor.current!.state;
    const { from, to } = selection.main.empty ? { from: 0, to: doc.length } : selection.main;
    if (outcome.isPending || !doc.sliceString(from, to).trim()) return;
    keep();
    outcome.mutate({ conn_id: connId, limit, text: doc.toString(), from, to });
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    if (!event.repeat) run();
  }

  function insert(name: string) {
    const view = editor.current!;
    const { from } = view.state.selection.main;
    const gap = /[^\s(.]/.test(view.state.sliceDoc(Math.max(from - 1, 0), from)) ? " " : "";
    view.dispatch(view.state.replaceSelection(gap + name), { scrollIntoView: true });
    view.focus();
  }

  return (
    <div className="query" onKeyDown={onKeyDown}>
      <title>Query · Pintail</title>
      <h1 className="unseen">Query</h1>
      <aside aria-label="Connection and tables">
        <ConnectionPicker connId={connId} onChange={setConn} />
        <Tables key={connId} list={tables} onPick={insert} />
      </aside>
      <section aria-label="SQL and results">
        <div className="card query-editor">
          <Editor
            viewRef={editor}
            text={sql}
            tables={tables.data?.tables}
            errorAt={errorAt}
            onChange={setSql}
            onSelect={setSelected}
            onBlur={keep}
          />
          <div className="row wrap">
            <Button variant="primary" icon={Play} busy={outcome.isPending} disabled={!sql.trim()} onClick={run}>
              {selected ? "Run selection" : "Run"}
            </Button>
            {outcome.isPending && (
              <Button icon={Square} onClick={cancel}>
                Cancel
              </Button>
            )}
            <span className="grow muted small">{!fits && "This is too long to be kept in the URL."}</span>
            <label className="row muted">
              Row cap
              <select value={limit} onChange={({ target }) => setLimit(target.value)}>
                {rowCaps.map((cap) => (
                  <option key={cap} value={cap}>
                    {count(cap)}
                  </option>
                ))}
              </select>
            </label>
          </div>
        </div>
        <Results outcome={outcome} waiting={waiting} />
      </section>
    </div>
  );
}
