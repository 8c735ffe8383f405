import { acceptCompletion, autocompletion, closeCompletion, moveCompletionSelection } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { bracketMatching, HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { type EditorState, StateEffect, StateField } from "@codemirror/state";
import { Decoration, drawSelection, EditorView, keymap, lineNumbers, placeholder } from "@codemirror/view";
import { tags } from "@lezer/highlight";

/** Marks the word at an offset as the error's place, or with undefined, nothing. */
export const errorMark = StateEffect.define<number | undefined>();

function marksAt(state: EditorState, offset: number) {
  const line = state.doc.lineAt(offset);
  const at = Math.max(Math.min(offset, line.to - 1), line.from);
  const word = /^[\p{L}\p{N}_]+/u.exec(state.sliceDoc(at, line.to))?.[0] ?? " ";
  const marks = [Decoration.line({ class: "cm-failed-line" }).range(line.from)];
  if (line.length > 0) marks.push(Decoration.mark({ tagName: "mark" }).range(at, at + word.length));
  return Decoration.set(marks);
}

const errorMarks = StateField.define({
  create: () => Decoration.none,
  update(marks, { docChanged, effects, state }) {
    const effect = effects.find((each) => each.is(errorMark));
    if (effect?.value !== undefined) return marksAt(state, effect.value);
    return effect || docChanged ? Decoration.none : marks;
  },
  provide: (field) => EditorView.decorations.from(field),
});

const colours = HighlightStyle.define([
  { tag: tags.keyword, color: "var(--running)" },
  { tag: tags.string, color: "var(--success)" },
  { tag: [tags.number, tags.bool, tags.null], color: "var(--warning)" },
  { tag: tags.typeName, color: "var(--waiting)" },
  { tag: tags.comment, color: "var(--muted)" },
]);

const theme = EditorView.theme({
  "&": { height: "100%" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { fontFamily: "var(--mono)", lineHeight: "1.6" },
  ".cm-content": { padding: "10px 0" },
  ".cm-gutters": { border: "none", background: "var(--surface)", color: "var(--muted)", paddingLeft: "8px" },
  ".cm-cursor": { borderColor: "var(--text)" },
  ".cm-placeholder": { color: "var(--muted)" },
  ".cm-selectionBackground, &.cm-focused > .cm-scroller > .cm-selectionLayer .cm-selectionBackground": {
    background: "color-mix(in srgb, var(--accent) 22%, transparent)",
  },
  ".cm-failed-line": { background: "color-mix(in srgb, var(--danger) 8%, transparent)" },
  mark: { background: "none", color: "inherit", textDecoration: "underline wavy var(--danger)" },
  ".cm-tooltip": { border: "1px solid var(--border-strong)", background: "var(--surface)" },
  ".cm-tooltip.cm-tooltip-autocomplete > ul": { fontFamily: "var(--mono)" },
  ".cm-tooltip-autocomplete ul li[aria-selected]": { background: "var(--accent)", color: "var(--on-accent)" },
});

export const extensions = [
  lineNumbers(),
  history(),
  drawSelection(), // It stays in sight while the Run button has the focus.
  bracketMatching(),
  autocompletion({ icons: false, selectOnOpen: false }), // Enter after an alias must not turn it into a keyword.
  syntaxHighlighting(colours),
  placeholder("SELECT …"),
  errorMarks,
  theme,
  EditorView.lineWrapping,
  EditorView.contentAttributes.of({ "aria-label": "SQL", tabindex: "0" }),
  keymap.of([
    {
      key: "Tab",
      run: (view) => acceptCompletion(view) || (moveCompletionSelection(true)(view) && acceptCompletion(view)),
    },
    { key: "Mod-Enter", run: closeCompletion }, // The page runs the SQL.
    ...defaultKeymap.filter(({ key }) => key !== "Mod-Enter"),
    ...historyKeymap,
  ]),
];
