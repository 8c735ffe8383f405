import { useEffect, useEffectEvent, useState } from "react";

import { useUser } from "../session/user";
import { useParam, useSetParams } from "../ui";

/** Proxies often refuse a URL of more than 8 KB. */
const LONGEST_IN_URL = 7000;

const KEY_PREFIX = "pintail.query.";

/** Removes the text that the browser keeps for a user. */
export const forgetDraft = (username: string) => localStorage.removeItem(KEY_PREFIX + username);

/**
 * The editor's text. The URL follows it a moment later, and the browser keeps it, with its connection, for a visit
 * whose URL has none.
 */
export function useDraft() {
  const key = `${KEY_PREFIX}${useUser().data?.username}`;
  const setParams = useSetParams();
  const [conn] = useParam("conn");
  const [inUrl, setInUrl] = useParam("sql", { replace: true });
  const [saved] = useState(() => new URLSearchParams(inUrl ? "" : (localStorage.getItem(key) ?? "")));
  const [sql, setSql] = useState(inUrl || (saved.get("sql") ?? ""));
  const fits = new URLSearchParams({ sql }).toString().length <= LONGEST_IN_URL;
  const kept = fits ? sql : "";

  const restoreConnection = useEffectEvent(() => setParams({ conn: conn || saved.get("conn") }, { replace: true }));
  useEffect(() => restoreConnection(), []);
  useEffect(() => {
    try {
      localStorage.setItem(key, new URLSearchParams({ sql, conn }).toString());
    } catch {
      localStorage.removeItem(key); // It is too long to keep, and an older text must not come back for it.
    }
  }, [key, sql, conn]);
  useEffect(() => {
    const timer = setTimeout(() => setInUrl(kept), 300);
    return () => clearTimeout(timer);
  }, [kept, inUrl, setInUrl]);
  useEffect(() => {
    const follow = () => setSql((sql) => new URLSearchParams(location.search).get("sql") ?? sql);
    addEventListener("popstate", follow);
    return () => removeEventListener("popstate", follow);
  }, []);
  return { sql, setSql, fits, keep: () => setInUrl(kept) };
}
