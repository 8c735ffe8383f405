import { CircleCheck, CircleX, Eraser, RotateCw, Square, StickyNote, Trash2 } from "lucide-react";
import { useState } from "react";
import { navigate } from "wouter/use-browser-location";

import { api, path } from "../api/client";
import { useRun } from "../api/runs";
import { isFinished } from "../api/states";
import { dagLink } from "../links";
import { useCan } from "../session/user";
import { Button, Confirm } from "../ui";
import { ClearDialog } from "./ClearDialog";
import { Note, NoteDialog, type NoteRecord, useNote } from "./Note";
import { Menu } from "./pieces";

type Action = "retry" | "clear" | "cancel" | "success" | "failed" | "note" | "delete";

export function RunActions({ dagId, runId }: { dagId: string; runId: string }) {
  const { data: run } = useRun(dagId, runId);
  const note = useNote(dagId, runId);
  // A dialog belongs to the run for which it was opened, even if the page moves on to a newer one.
  const [open, setOpen] = useState<{ action: Action; runId: string; note: NoteRecord }>();
  const allowed = useCan("operator");
  const pick = (action: Action) => () => setOpen({ action, runId, note });
  // A run that a command such as `pintail run` drives can only be cancelled.
  const editable = !!run && (run.served || isFinished(run.state));
  return (
    <div className="actions-row">
      <Note text={note.text} />
      {allowed && run && (
        <>
          {run.state === "failed" && (
            <Button icon={RotateCw} onClick={pick("retry")}>
              Retry
            </Button>
          )}
          {run.can_cancel && (
            <Button icon={Square} onClick={pick("cancel")}>
              Cancel run
            </Button>
          )}
          <Menu
            label="More actions on the run"
            choices={[
              editable && { name: "Clear and run again", icon: Eraser, pick: pick("clear") },
              editable && run.state !== "success" && { name: "Mark success", icon: CircleCheck, pick: pick("success") },
              run.state === "success" && { name: "Mark failed", icon: CircleX, pick: pick("failed") },
              { name: note.text ? "Edit the note" : "Add a note", icon: StickyNote, pick: pick("note") },
              run.state !== "running" && { name: "Delete", icon: Trash2, pick: pick("delete") },
            ]}
          />
        </>
      )}
      {open && <RunDialog dagId={dagId} {...open} onClose={() => setOpen(undefined)} />}
    </div>
  );
}

interface DialogProps {
  dagId: string;
  runId: string;
  action: Action;
  note: NoteRecord;
  onClose: () => void;
}

function RunDialog({ dagId, runId, action, note, onClose }: DialogProps) {
  const url = path`/api/v2/dags/${dagId}/dagRuns/${runId}`;
  const { data: run } = useRun(dagId, runId);
  const mark = (state: string) => () => api(url, { method: "PATCH", body: { state } });
  const name = <code className="actions-name">{runId}</code>;
  const clearing = { dagId, url: `${url}/clear`, onClose };

  async function remove() {
    await api(url, { method: "DELETE" });
    navigate(dagLink(dagId), { replace: true });
  }

  switch (action) {
    case "retry":
      return (
        <ClearDialog title="Retry from the failure" verb="Retry" body={{ only_failed: true }} {...clearing}>
          <p>{name} goes on from where it failed. Tasks that succeeded keep their results.</p>
        </ClearDialog>
      );
    case "clear":
      return (
        <ClearDialog title="Clear the run" verb="Clear and run" body={{ only_failed: false }} {...clearing}>
          <p>{name} starts again from the beginning, with the same params.</p>
        </ClearDialog>
      );
    case "cancel":
      return (
        <Confirm
          title="Cancel the run"
          verb="Stop the run"
          danger
          disabled={!run?.can_cancel}
          action={mark("failed")}
          onClose={onClose}
        >
          <p>
            {name} {run?.can_cancel ? "fails, and its running tasks are stopped. You can retry it." : "has ended."}
          </p>
        </Confirm>
      );
    case "success":
    case "failed":
      return (
        <Confirm title={`Mark the run ${action}`} verb={`Mark ${action}`} action={mark(action)} onClose={onClose}>
          <p>Any running tasks of {name} are stopped. The others keep their states.</p>
        </Confirm>
      );
    case "note":
      return <NoteDialog note={note} onClose={onClose} />;
    case "delete":
      return (
        <Confirm title="Delete the run" verb="Delete" danger action={remove} onClose={onClose}>
          <p>{name} is removed for good, with its logs and temporary tables. Its output tables and files stay.</p>
        </Confirm>
      );
  }
}
