import { useQuery } from "@tanstack/react-query";
import { StickyNote } from "lucide-react";

import { api, path, withQuery } from "../api/client";
import { useEdit } from "../api/edit";
import { Confirm, Field } from "../ui";

export interface NoteRecord {
  url: string;
  /** Null while there is none, or it has yet to be read. */
  text: string | null;
}

/** The note of a run, or of one of its tasks. */
export function useNote(dagId: string, runId: string, taskId?: string, mapIndex?: number): NoteRecord {
  const url = withQuery(path`/api/pintail/dags/${dagId}/runs/${runId}/note`, { task_id: taskId, map_index: mapIndex });
  const { data } = useQuery({
    // Not under ["run"], which every task's change makes stale.
    queryKey: ["dags", "note", url],
    queryFn: ({ signal }) => api<{ note: string | null }>(url, { signal }),
  });
  return { url, text: data?.note ?? null };
}

export function Note({ text }: { text: string | null }) {
  if (!text) return null;
  return (
    <p className="actions-note" role="note" title={text}>
      <StickyNote />
      <span>{text}</span>
    </p>
  );
}

export function NoteDialog({ note: { url, text }, onClose }: { note: NoteRecord; onClose: () => void }) {
  const edit = useEdit(url, { note: text });
  const save = (form: FormData) => edit({ note: (form.get("note") as string).trim() || null });
  return (
    <Confirm title={text ? "Edit the note" : "Add a note"} verb="Save" action={save} onClose={onClose}>
      <Field label="Note" hint="Everyone who can see the run can read it. Empty it to remove it.">
        <textarea name="note" rows={5} maxLength={1000} defaultValue={text ?? ""} />
      </Field>
    </Confirm>
  );
}
