import { useState } from "react";

import { api, ApiError, withQuery } from "./client";
import { refreshAll } from "./live";

type Fields = Record<string, unknown>;

interface Options {
  /** More fields that must be as the page saw them. `revision` stands for what is hidden. */
  reliesOn?: string[];
  /** Fields that Airflow's body must have. They are saved only if they were edited. */
  required?: Fields;
}

const pick = (record: Fields, names: string[]) => Object.fromEntries(names.map((name) => [name, record[name]]));

function describeConflict(current: Fields, names: string[]): string {
  const facts = names
    .filter((name) => name !== "revision")
    .map((name) => `The ${name} is now ${current[name] ? `“${current[name] as string}”` : "empty"}.`);
  return [
    "Nothing was saved, since someone else has changed this.",
    ...(facts.length ? facts : ["The change may be to a password or another hidden value."]),
    "Save again to make your change all the same.",
  ].join("\n");
}

/**
 * Gives a function that saves edits of the record at a URL. It sends only what differs from the record as it was
 * opened, and fails over a change that the user has not been shown. An edit that is undefined was not made.
 */
export function useEdit(url: string, opened: object | undefined) {
  const [seen, setSeen] = useState<Fields>({ ...opened });
  return async (edits: Fields, { reliesOn = [], required }: Options = {}) => {
    const changed = Object.keys(edits).filter((name) => edits[name] !== undefined && edits[name] !== seen[name]);
    if (!changed.length) return;
    const expected = [...new Set([...changed, ...reliesOn])].filter((name) => name in seen);
    const body = { ...required, ...pick(edits, changed), expected: pick(seen, expected) };
    try {
      await api(withQuery(url, { update_mask: required && changed }), { method: "PATCH", body });
    } catch (cause) {
      if (!(cause instanceof ApiError && cause.status === 409)) throw cause;
      const current = await api<Fields>(url);
      const unseen = expected.filter((name) => JSON.stringify(current[name]) !== JSON.stringify(seen[name]));
      if (!unseen.length) throw cause;
      setSeen({ ...seen, ...pick(current, unseen) });
      void refreshAll();
      throw new Error(describeConflict(current, unseen), { cause });
    }
  };
}
