import { type Completion, type CompletionSource, ifNotIn } from "@codemirror/autocomplete";
import { PostgreSQL, sql } from "@codemirror/lang-sql";

import type { ListedTable } from "../api/wire";

function columnsOf({ columns }: ListedTable): Completion[] {
  return columns.map(({ name, sql, type }) => ({
    label: name,
    detail: type,
    apply: /^[a-z_][a-z_\d]*$/.test(name) ? name : sql,
    boost: 1,
  }));
}

/** The SQL package completes a column only after its table and a dot. This does so for every table that the text names. */
function bareColumns(tables: ListedTable[]): CompletionSource {
  return (context) => {
    const word = context.matchBefore(/[.\p{L}\p{N}_]*/u)!;
    if (word.text.includes(".") || (!word.text && !context.explicit)) return null;
    const names = context.state.doc.toString().matchAll(/"((?:[^"]|"")*)"|[\p{L}\p{N}_]+/gu);
    const named = new Set([...names].map(([bare, quoted]) => (quoted?.replaceAll('""', '"') ?? bare).toLowerCase()));
    const options = tables.filter(({ name }) => named.has(name.split(".").at(-1)!.toLowerCase())).flatMap(columnsOf);
    return { from: word.from, options, validFor: /^[\p{L}\p{N}_]*$/u };
  };
}

/** SQL, with these tables and their columns to complete. DuckDB's grammar comes from PostgreSQL's. */
export function languageOf(tables: ListedTable[]) {
  const schema = Object.fromEntries(tables.map((table) => [table.name, columnsOf(table)]));
  const autocomplete = ifNotIn(["String", "QuotedIdentifier", "LineComment", "BlockComment"], bareColumns(tables));
  return [sql({ dialect: PostgreSQL, schema, upperCaseKeywords: true }), PostgreSQL.language.data.of({ autocomplete })];
}
