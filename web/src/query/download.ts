import { api } from "../api/client";
import { cellText } from "../ui/cells";
import type { Rows } from "../ui/DataTable";

/** A request may have 8 MiB, and a character of JSON takes up to three bytes. */
const PIECE_LENGTH = 1_000_000;

function* piecesOf({ columns, rows }: Rows) {
  let piece: unknown[][] = [];
  let length = 0;
  for (const row of rows) {
    const texts = row.map((value, at) => cellText(value, columns[at]!.type));
    piece.push(texts);
    length += JSON.stringify(texts).length;
    if (length > PIECE_LENGTH) {
      yield piece;
      [piece, length] = [[], 0];
    }
  }
  if (piece.length) yield piece;
}

/** Saves the rows that the page holds, so nothing runs again. The server spells them as it does excel_csv. */
export async function download({ columns, rows }: Rows) {
  const parts: string[] = [];
  for (const piece of piecesOf({ columns, rows })) {
    const body = { columns, rows: piece, continued: parts.length > 0 };
    parts.push((await api<{ csv: string }>("/api/pintail/query/csv", { body })).csv);
  }
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob(parts, { type: "text/csv" }));
  link.download = "query.csv";
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
