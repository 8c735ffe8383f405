import { Check, Copy } from "lucide-react";
import { useState } from "react";

import { cellText } from "./cells";
import { Button } from "./controls";
import type { Column } from "./DataTable";
import { Dialog } from "./Dialog";
import { count } from "./format";
import { ErrorNote } from "./frames";

/** Browsers give navigator.clipboard only to HTTPS and loopback, and a phone often reaches the server by neither. */
function copy(text: string): boolean {
  const fill = (event: ClipboardEvent) => {
    event.clipboardData?.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", fill);
  const copied = document.execCommand("copy");
  document.removeEventListener("copy", fill);
  return copied;
}

interface Props {
  column: Column;
  row: number;
  value: unknown;
  masked: boolean;
  onClose: () => void;
}

/** One cell, whole. */
export function CellDialog({ column, row, value, masked, onClose }: Props) {
  const [copied, setCopied] = useState<boolean>();
  const text = cellText(value, column.type, 2);
  const facts = [
    `Row ${count(row + 1)}`,
    column.type,
    typeof value === "string" && count([...text!].length, "character"),
  ];
  return (
    <Dialog
      title={column.name}
      wide
      onClose={onClose}
      footer={
        <Button
          variant="primary"
          icon={copied ? Check : Copy}
          onClick={({ currentTarget }) => {
            // Safari copies only while something is selected.
            getSelection()?.selectAllChildren(currentTarget.closest("dialog")!.querySelector(".data-facts")!);
            setCopied(copy(text ?? ""));
            getSelection()?.removeAllRanges();
          }}
        >
          {copied ? "Copied" : "Copy"}
        </Button>
      }
    >
      <p className="muted small data-facts">{facts.filter(Boolean).join(" · ")}</p>
      <pre className="data-whole" tabIndex={0}>
        {text === null ? <span className="data-null">NULL</span> : <span>{text}</span>}
      </pre>
      {masked && <p className="muted small">A secret in this value is masked as ***, in a copy too.</p>}
      <ErrorNote error={copied === false ? "The browser would not copy it. Select the text, and copy that." : null} />
    </Dialog>
  );
}
