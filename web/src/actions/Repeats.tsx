import type { RepeatedAppend } from "../api/wire";
import { count } from "../ui";

const list = new Intl.ListFormat("en-GB");

/** Warns that rows are about to be added a second time. */
export function Repeats({ appends }: { appends: RepeatedAppend[] }) {
  if (!appends.length) return null;
  const tables = [...new Set(appends.map(({ table }) => table))];
  return (
    <div className="actions-notice" role="alert">
      <strong>
        {count(appends.length, "append")} to {list.format(tables)} will be repeated.
      </strong>
      <p>
        The earlier rows stay, so they would be there twice. Delete them first, or write with <code>merge</code> or{" "}
        <code>replace_where</code>.
      </p>
    </div>
  );
}
