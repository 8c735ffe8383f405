import { Pencil } from "lucide-react";
import { useState } from "react";

import { api, path } from "../api/client";
import { useEdit } from "../api/edit";
import { useCan } from "../session/user";
import { Button, Confirm, count, Field } from "../ui";
import { ControlsCell, DeleteButton, isFixed, Meter, NameCell, SourceCell } from "./cells";
import { useServerListing } from "./listing";
import { Section } from "./Section";

interface Pool {
  name: string;
  slots: number;
  occupied_slots: number;
  description: string | null;
  source: string;
}

const UNLIMITED = -1;
const urlOf = (name: string) => path`/api/v2/pools/${name}`;

export function Pools() {
  const admin = useCan("admin");
  const listing = useServerListing<Pool>("pools", "pool_name_pattern");
  const [adding, setAdding] = useState(false);
  return (
    <>
      <Section
        noun="pool"
        listing={listing}
        onAdd={admin ? () => setAdding(true) : undefined}
        head={
          <>
            <th>Pool</th>
            <th>Slots in use</th>
            <th className="wide-only">Defined in</th>
          </>
        }
      >
        {(pool) => <PoolRow key={pool.name} pool={pool} />}
      </Section>
      {adding && <PoolForm onClose={() => setAdding(false)} />}
    </>
  );
}

function PoolRow({ pool }: { pool: Pool }) {
  const { name, slots, occupied_slots: used, description, source } = pool;
  const editable = useCan("admin") && !isFixed(source);
  const [editing, setEditing] = useState(false);
  const share = slots === UNLIMITED ? 0 : Math.min(used / slots, 1);
  return (
    <tr>
      <NameCell name={name} note={description} />
      <td>
        <div className="row admin-slots" data-state={share === 1 ? "up_for_retry" : "running"}>
          <Meter share={share} />
          {slots === UNLIMITED ? `${count(used)}, with no limit` : `${count(used)} of ${count(slots)}`}
          {share === 1 && <span className="state-badge">Full</span>}
        </div>
      </td>
      <SourceCell source={source} />
      <ControlsCell>
        {editable && <Button variant="ghost" icon={Pencil} label={`Edit ${name}`} onClick={() => setEditing(true)} />}
        {editable && name !== "default_pool" && (
          <DeleteButton name={name} url={urlOf(name)}>
            Tasks that name this pool cannot run without it.
          </DeleteButton>
        )}
        {editing && <PoolForm pool={pool} onClose={() => setEditing(false)} />}
      </ControlsCell>
    </tr>
  );
}

function PoolForm({ pool, onClose }: { pool?: Pool; onClose: () => void }) {
  const edit = useEdit(urlOf(pool?.name ?? ""), pool);
  const [slots, setSlots] = useState<number>();
  const [description, setDescription] = useState<string>();
  const save = (form: FormData) =>
    pool
      ? edit({ slots, description })
      : api("/api/v2/pools", { body: { name: (form.get("name") as string).trim(), slots: slots ?? 1, description } });
  return (
    <Confirm title={pool ? `Edit ${pool.name}` : "Add a pool"} verb="Save" action={save} onClose={onClose}>
      {!pool && (
        <Field label="Name" hint="A task joins it with pool: NAME.">
          <input name="name" required maxLength={256} />
        </Field>
      )}
      <Field label="Slots" hint="How many of its tasks may run at once, across all runs. Leave it empty for no limit.">
        <input
          type="number"
          min={1}
          defaultValue={pool?.slots === UNLIMITED ? "" : (pool?.slots ?? 1)}
          onChange={(event) => setSlots(Number(event.target.value) || UNLIMITED)}
        />
      </Field>
      <Field label="Description">
        <input defaultValue={pool?.description ?? ""} onChange={(event) => setDescription(event.target.value)} />
      </Field>
    </Confirm>
  );
}
