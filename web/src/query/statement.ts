import { useMutation } from "@tanstack/react-query";
import { useEffect, useRef, useState } from "react";

import { parseExact, request } from "../api/client";
import { queries } from "../api/queries";
import type { Rows } from "../ui/DataTable";

export interface Statement {
  conn_id: string;
  limit: number;
  /** All that the editor held. What runs is the part between `from` and `to`. */
  text: string;
  from: number;
  to: number;
}

/** A failure at an offset in the editor's text. */
export class PlacedError extends Error {
  constructor(
    message: string,
    readonly offset: number,
  ) {
    super(message);
  }
}

/** The server counts lines and columns in what it was sent, which may be only a selection. */
function placed(error: unknown, { text, from, to }: Statement): unknown {
  const found = error instanceof Error && /^(.*)\nAt line (\d+), column (\d+)$/s.exec(error.message);
  if (!found) return error;
  const lines = text.slice(from, to).split("\n", Number(found[2]));
  const start = [...lines.pop()!].slice(0, Number(found[3]) - 1).join("");
  const offset = from + [...lines, start].join("\n").length;
  const before = text.slice(0, offset).split("\n");
  return new PlacedError(`${found[1]}\nAt line ${before.length}, column ${[...before.at(-1)!].length + 1}`, offset);
}

/** Lines that say what the query waits for may come first. One that fails late has its answer broken off after the cause. */
async function readRows(response: Response, signal: AbortSignal, onWait: (message: string) => void): Promise<Rows> {
  const reader = response.body!.getReader();
  const decoder = new TextDecoder();
  let text = "";
  let answer: Rows | { error: string };
  try {
    for (let part = await reader.read(), ahead = true; !part.done; part = await reader.read()) {
      text += decoder.decode(part.value, { stream: true });
      for (let line; ahead && (line = /^\{"waiting":.*\n/.exec(text)?.[0]); text = text.slice(line.length)) {
        onWait((JSON.parse(line) as { waiting: string }).waiting);
      }
      ahead &&= !text.startsWith('{"columns"');
    }
    answer = parseExact(text) as typeof answer;
  } catch (error) {
    signal.throwIfAborted();
    const cause = /^\],"error":(".*")$/s.exec(text.slice(text.lastIndexOf('],"error":')))?.[1];
    const lost = "The answer broke off: the query failed after its first rows, or the server was lost.";
    throw new Error(cause ? (JSON.parse(cause) as string) : lost, { cause: error });
  }
  if ("error" in answer) throw new Error(answer.error);
  return answer;
}

/** Runs SQL when told to, and never by itself. Cancelling, or leaving the page, drops the request, which stops it. */
export function useStatement() {
  const running = useRef<AbortController>(null);
  const [waiting, setWaiting] = useState("");
  const cancel = () => running.current?.abort();
  useEffect(() => cancel, []);
  const outcome = useMutation({
    mutationFn: async (statement: Statement) => {
      const { conn_id, limit, text, from, to } = statement;
      const body = { conn_id, limit, sql: text.slice(from, to), progress: true };
      const { signal } = (running.current = new AbortController());
      const started = performance.now();
      try {
        const rows = await readRows(await request("/api/pintail/query", { body, signal }), signal, setWaiting);
        return { ...rows, seconds: (performance.now() - started) / 1000 };
      } catch (error) {
        throw placed(error, statement);
      }
    },
    onSettled: () => {
      setWaiting("");
      void queries.invalidateQueries({ queryKey: ["data"] });
    },
    gcTime: 0,
  });
  return { outcome, waiting, cancel };
}

export type Outcome = ReturnType<typeof useStatement>["outcome"];
