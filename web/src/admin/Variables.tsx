import { Eye, Pencil } from "lucide-react";
import { useState } from "react";

import { api, path } from "../api/client";
import { useEdit } from "../api/edit";
import { useCan } from "../session/user";
import { Button, Confirm, Dialog, Field } from "../ui";
import { ControlsCell, DeleteButton, HIDDEN, isFixed, NameCell, SourceCell, sourceName } from "./cells";
import { useServerListing } from "./listing";
import { Section } from "./Section";

interface Variable {
  key: string;
  value: string;
  description: string | null;
  source: string;
}

const urlOf = (key: string) => path`/api/v2/variables/${key}`;

export function Variables() {
  const admin = useCan("admin");
  const listing = useServerListing<Variable>("variables", "variable_key_pattern");
  const [adding, setAdding] = useState(false);
  return (
    <>
      <Section
        noun="variable"
        about={
          <>
            A variable is text that any DAG can read, as <code>{"{{ var.value.KEY }}"}</code>.{" "}
            {admin ? "Add one here, or in pintail.yaml." : "An admin can add one."}
          </>
        }
        listing={listing}
        onAdd={admin ? () => setAdding(true) : undefined}
        head={
          <>
            <th>Key</th>
            <th>Value</th>
            <th className="wide-only">Defined in</th>
          </>
        }
      >
        {(variable) => <VariableRow key={variable.key} variable={variable} />}
      </Section>
      {adding && <VariableForm onClose={() => setAdding(false)} />}
    </>
  );
}

function VariableRow({ variable }: { variable: Variable }) {
  const { key, value, description, source } = variable;
  const editable = useCan("admin") && !isFixed(source);
  const [open, setOpen] = useState(false);
  const Details = editable ? VariableForm : VariableView;
  return (
    <tr>
      <NameCell name={key} note={description} />
      <td className="admin-fill mono clip">{value.slice(0, 200)}</td>
      <SourceCell source={source} />
      <ControlsCell>
        <Button
          variant="ghost"
          icon={editable ? Pencil : Eye}
          label={`${editable ? "Edit" : "View"} ${key}`}
          onClick={() => setOpen(true)}
        />
        {editable && (
          <DeleteButton name={key} url={urlOf(key)}>
            Tasks that read it will fail, unless they give a default.
          </DeleteButton>
        )}
        {open && <Details variable={variable} onClose={() => setOpen(false)} />}
      </ControlsCell>
    </tr>
  );
}

function VariableView({ variable, onClose }: { variable: Variable; onClose: () => void }) {
  return (
    <Dialog title={variable.key} onClose={onClose}>
      {isFixed(variable.source) && <p className="muted">It can only be changed in {sourceName(variable.source)}.</p>}
      <Field label="Value">
        <textarea className="mono admin-text" readOnly value={variable.value} />
      </Field>
    </Dialog>
  );
}

function VariableForm({ variable, onClose }: { variable?: Variable; onClose: () => void }) {
  const [key, setKey] = useState(variable?.key ?? "");
  const edit = useEdit(urlOf(key), variable);
  const [value, setValue] = useState<string>();
  const [description, setDescription] = useState<string>();
  const hidden = variable?.value === HIDDEN;
  const shown = hidden ? "" : (variable?.value ?? "");
  const save = () =>
    variable
      ? edit(
          { value, description },
          { reliesOn: value === undefined ? [] : ["revision"], required: { key, value: "" } },
        )
      : api("/api/v2/variables", { body: { key: key.trim(), value: value ?? "", description } });
  return (
    <Confirm title={variable ? `Edit ${key}` : "Add a variable"} verb="Save" action={save} onClose={onClose}>
      {!variable && (
        <Field label="Key" hint="A word such as password, secret or token in the key keeps the value hidden.">
          <input required maxLength={250} value={key} onChange={(event) => setKey(event.target.value)} />
        </Field>
      )}
      <Field label="Value" hint={shown.includes(HIDDEN) && `${HIDDEN} is a secret. Leave it to keep it.`}>
        <textarea
          className="mono admin-text"
          spellCheck={false}
          placeholder={hidden ? "Saved and hidden. Type to replace it" : undefined}
          value={value ?? shown}
          onChange={({ target }) => setValue(hidden && !target.value ? undefined : target.value)}
        />
      </Field>
      <Field label="Description">
        <input defaultValue={variable?.description ?? ""} onChange={(event) => setDescription(event.target.value)} />
      </Field>
    </Confirm>
  );
}
