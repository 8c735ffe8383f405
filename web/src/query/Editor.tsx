import { Compartment } from "@codemirror/state";
import { EditorView } from "@codemirror/view";
import { type RefObject, useEffect, useEffectEvent, useLayoutEffect, useRef } from "react";

import type { ListedTable } from "../api/wire";
import { languageOf } from "./completion";
import { errorMark, extensions } from "./extensions";

const language = new Compartment();

interface Props {
  viewRef: RefObject<EditorView | null>;
  text: string;
  tables: ListedTable[] | undefined;
  /** Where in the text the last run failed. */
  errorAt: number | undefined;
  onChange: (text: string) => void;
  onSelect: (selected: boolean) => void;
  onBlur: () => void;
}

export function Editor({ viewRef, text, tables, errorAt, onChange, onSelect, onBlur }: Props) {
  const host = useRef<HTMLDivElement>(null);
  const report = useEffectEvent((view: EditorView, edited: boolean) => {
    if (edited) onChange(view.state.doc.toString());
    onSelect(!view.state.selection.main.empty);
  });
  useLayoutEffect(() => {
    // The content security policy forbids style elements. In a shadow root, CodeMirror needs none.
    const root = host.current!.shadowRoot ?? host.current!.attachShadow({ mode: "open" });
    const listener = EditorView.updateListener.of(({ view, docChanged }) => report(view, docChanged));
    const view = new EditorView({ root, parent: root, extensions: [extensions, language.of([]), listener] });
    viewRef.current = view;
    view.focus();
    return () => view.destroy();
  }, [viewRef]);

  useLayoutEffect(() => {
    const view = viewRef.current!;
    const insert = view.state.toText(text);
    if (view.state.doc.eq(insert)) return;
    view.dispatch({ changes: { from: 0, to: view.state.doc.length, insert }, selection: { anchor: insert.length } });
  }, [viewRef, text]);
  useEffect(
    () => viewRef.current!.dispatch({ effects: language.reconfigure(languageOf(tables ?? [])) }),
    [viewRef, tables],
  );
  useEffect(() => {
    const scroll = errorAt === undefined ? [] : [EditorView.scrollIntoView(errorAt)];
    viewRef.current!.dispatch({ effects: [errorMark.of(errorAt), ...scroll] });
  }, [viewRef, errorAt]);

  return <div ref={host} className="query-text" onBlur={onBlur} />;
}
