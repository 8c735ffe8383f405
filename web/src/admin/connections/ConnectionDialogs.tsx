import { useQuery } from "@tanstack/react-query";

import { api, path } from "../../api/client";
import { Button, Dialog, ErrorNote, Loaded, useParam, useSetParams } from "../../ui";
import { isFixed, sourceName } from "../cells";
import { ConnectionForm } from "./ConnectionForm";
import { type Connection, draftOf, newDraft } from "./draft";
import { kinds } from "./kinds";

/** Shows what the URL asks for: `?open=ID`, `?add=KIND`, or the kinds for any other `add`. */
export function ConnectionDialogs() {
  const setParams = useSetParams();
  const [open] = useParam("open");
  const [add, setAdd] = useParam("add", { replace: true });
  const close = () => setParams({ open: "", add: "" }, { replace: true });
  const kind = kinds.find(({ name }) => name === add);
  if (open) return <SavedConnection key={open} id={open} onClose={close} />;
  if (kind) return <ConnectionForm key={add} initial={newDraft(kind)} onClose={close} />;
  return add && <KindChooser onChoose={setAdd} onClose={close} />;
}

function KindChooser({ onChoose, onClose }: { onChoose: (kind: string) => void; onClose: () => void }) {
  return (
    <Dialog wide title="Add a connection" onClose={onClose}>
      {[...Map.groupBy(kinds, ({ group }) => group)].map(([group, members]) => (
        <section key={group} className="admin-kinds">
          <h3 className="muted small">{group}</h3>
          {members.map(({ name, label, icon }) => (
            <Button key={name} icon={icon} onClick={() => onChoose(name)}>
              {label}
            </Button>
          ))}
        </section>
      ))}
    </Dialog>
  );
}

function SavedConnection({ id, onClose }: { id: string; onClose: () => void }) {
  const saved = useQuery({
    queryKey: ["connection", id],
    queryFn: ({ signal }) => api<Connection>(path`/api/v2/connections/${id}`, { signal }),
    gcTime: 0, // A form that began from an old copy would undo later changes.
  });
  if (saved.isPending) return null;
  if (saved.data && !isFixed(saved.data.source)) {
    return <ConnectionForm initial={draftOf(saved.data)} saved={saved.data} onClose={onClose} />;
  }
  return (
    <Dialog title={id} onClose={onClose}>
      <Loaded query={saved}>{(connection) => <Facts connection={connection} />}</Loaded>
    </Dialog>
  );
}

function Facts({ connection }: { connection: Connection }) {
  const { type, fields, values, description, otherExtras } = draftOf(connection);
  const facts = [
    ["Type", type],
    ...fields.map(({ key, label }) => [label, values[key]]),
    ["Description", description],
    ["Extra", otherExtras],
  ];
  return (
    <>
      <p className="muted">It can only be changed in {sourceName(connection.source)}.</p>
      <ErrorNote error={connection.error} />
      <dl className="facts admin-facts">
        {facts.flatMap(([label, value]) =>
          value ? [<dt key={label}>{label}</dt>, <dd key={`${label} value`}>{value}</dd>] : [],
        )}
      </dl>
    </>
  );
}
