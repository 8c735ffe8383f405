import { PlugZap } from "lucide-react";
import { useRef, useState } from "react";

import { useAction } from "../../api/action";
import { api, path } from "../../api/client";
import { useEdit } from "../../api/edit";
import { Button, Dialog, Field } from "../../ui";
import { HIDDEN } from "../cells";
import { bodyOf, type Connection, type Draft, editsOf, suggestedPath } from "./draft";
import { FieldInput } from "./FieldInput";
import { coreKeys, otherKind } from "./kinds";
import { useConnectionTest, Verdict } from "./testing";

const NAME_PATTERN = "[\\w.\\-]*[\\w\\-][\\w.\\-]*";

/** A secret is typed for the place that the form shows, and replaces one that it cannot show. */
const SECRETS_RELY_ON = ["revision", "conn_type", ...coreKeys];

interface Props {
  initial: Draft;
  /** Left out for a new connection. */
  saved?: Connection;
  onClose: () => void;
}

export function ConnectionForm({ initial, saved, onClose }: Props) {
  const [opened] = useState(saved);
  const isNew = !opened;
  const [draft, setDraft] = useState(initial);
  const [typedPath, setTypedPath] = useState<string>();
  const pathInput = useRef<HTMLInputElement>(null);
  const { kind, id } = draft;
  const onPath = typedPath ?? suggestedPath(draft);
  const test = useConnectionTest(id);
  const edit = useEdit(path`/api/v2/connections/${id}`, opened);
  const required = { connection_id: id, conn_type: draft.type };
  const save = useAction(() => {
    if (!opened) return api("/api/v2/connections", { body: bodyOf(draft) });
    const edits = editsOf(draft, opened);
    return edit(edits, { required, reliesOn: "password" in edits || "extra" in edits ? SECRETS_RELY_ON : [] });
  });
  const change = (changes: Partial<Draft>) => {
    setDraft({ ...draft, ...changes });
    test.reset(); // Its verdict was on other values.
  };
  const runTest = (form: HTMLFormElement | null) => {
    save.reset();
    if (!form?.reportValidity()) return;
    if (!onPath) pathInput.current?.focus(); // The refusal will ask for it.
    test.mutate({ onPath, draft: () => (opened ? { ...required, ...editsOf(draft, opened) } : bodyOf(draft)) });
  };
  const bound = (key: "id" | "type" | "description" | "otherExtras") => ({
    value: draft[key],
    onChange: ({ target }: { target: { value: string } }) => change({ [key]: target.value }),
  });
  const isOther = kind === otherKind;
  const secretsNote = initial.otherExtras.includes(HIDDEN) ? ` ${HIDDEN} is a secret. Leave it to keep it.` : "";
  return (
    <Dialog
      wide
      title={isNew ? `Add a connection: ${kind.label}` : `Edit ${id}: ${kind.label}`}
      onClose={onClose}
      onSubmit={() => {
        test.reset();
        save.mutate(undefined, { onSuccess: onClose });
      }}
      error={save.error}
      footer={
        <>
          <div className="admin-outcome">
            <Verdict test={test} />
          </div>
          <Button icon={PlugZap} busy={test.isPending} onClick={(event) => runTest(event.currentTarget.form)}>
            Test
          </Button>
          <span className="muted small grow">{kind.testNote}</span>
          <Button onClick={onClose}>Cancel</Button>
          <Button type="submit" variant="primary" busy={save.isPending}>
            Save
          </Button>
        </>
      }
    >
      <div className="admin-form">
        {isNew && (
          <div className={isOther ? undefined : "admin-wide"}>
            <Field label="Name" hint="What tasks give as conn_id: letters, digits and any of _ . -">
              <input required pattern={NAME_PATTERN} maxLength={200} autoComplete="off" {...bound("id")} />
            </Field>
          </div>
        )}
        {isOther && (
          <Field label="Type" hint="Its conn_type.">
            <input required {...bound("type")} />
          </Field>
        )}
        {draft.fields.map((field) => (
          <FieldInput
            key={field.key}
            field={field}
            value={draft.values[field.key] ?? ""}
            onChange={(value) => change({ values: { ...draft.values, [field.key]: value } })}
          />
        ))}
      </div>
      <Field label="Description">
        <input {...bound("description")} />
      </Field>
      <details className="admin-more" open={isOther || initial.otherExtras !== ""}>
        <summary>More settings</summary>
        <Field label="Extra" hint={`A JSON object. ${kind.extrasHint ?? ""}${secretsNote}`}>
          <textarea className="mono admin-text" spellCheck={false} placeholder="{}" {...bound("otherExtras")} />
        </Field>
      </details>
      {kind.testPath && (
        <Field label="Path to test" hint="Something that this connection can read. It is not saved.">
          <input
            ref={pathInput}
            placeholder={kind.testPath}
            value={onPath}
            onChange={(event) => {
              setTypedPath(event.target.value);
              test.reset();
            }}
          />
        </Field>
      )}
    </Dialog>
  );
}
