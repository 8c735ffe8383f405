import { useQuery } from "@tanstack/react-query";
import { CircleCheck, CircleX, Play, RotateCw, StickyNote } from "lucide-react";
import { useState } from "react";

import { api, path, withQuery } from "../api/client";
import { useCan } from "../session/user";
import { Button, Confirm } from "../ui";
import { ClearDialog, instanceName, type Instances } from "./ClearDialog";
import { Note, NoteDialog, type NoteRecord, useNote } from "./Note";
import { Check, Menu } from "./pieces";
import { TriggerDialog } from "./TriggerButton";

interface Props {
  dagId: string;
  runId: string;
  taskId: string;
  /** -1 for a task as a whole. */
  mapIndex: number;
}

type Action = "clear" | "run" | "success" | "failed" | "note";

export function TaskActions(task: Props) {
  const { dagId, runId, taskId, mapIndex } = task;
  const { data: instance } = useQuery({
    queryKey: ["run", dagId, runId, "instance", taskId, mapIndex],
    queryFn: async ({ signal }) => {
      const list = path`/api/v2/dags/${dagId}/dagRuns/${runId}/taskInstances`;
      // A mapped task is listed only as its items.
      const filter = { task_id: taskId, map_index: mapIndex < 0 ? undefined : mapIndex, limit: 1 };
      const found = await api<Instances>(withQuery(list, filter), { signal });
      return found.task_instances[0] ?? null;
    },
  });
  const note = useNote(dagId, runId, taskId, mapIndex);
  // A dialog belongs to the task for which it was opened, even if the page moves on to a newer run.
  const [open, setOpen] = useState<Omit<DialogProps, "onClose">>();
  const allowed = useCan("operator");
  const state = instance?.map_index === mapIndex ? instance.state : undefined;
  const pick = (action: Action) => () => setOpen({ ...task, action, note });
  return (
    <div className="actions-row">
      {allowed && instance && (
        <>
          <Button icon={RotateCw} onClick={pick("clear")}>
            Clear
          </Button>
          <Button icon={Play} label="Run from here" onClick={pick("run")}>
            <span className="wide-only">Run from here</span>
          </Button>
          <Menu
            label="More actions on the task"
            choices={[
              state !== "success" && { name: "Mark success", icon: CircleCheck, pick: pick("success") },
              state !== "failed" && { name: "Mark failed", icon: CircleX, pick: pick("failed") },
              { name: note.text ? "Edit the note" : "Add a note", icon: StickyNote, pick: pick("note") },
            ]}
          />
        </>
      )}
      <Note text={note.text} />
      {open && <TaskDialog {...open} onClose={() => setOpen(undefined)} />}
    </div>
  );
}

interface DialogProps extends Props {
  action: Action;
  note: NoteRecord;
  onClose: () => void;
}

function TaskDialog({ dagId, runId, taskId, mapIndex, action, note, onClose }: DialogProps) {
  const [downstream, setDownstream] = useState(true);
  const [upstream, setUpstream] = useState(false);
  const name = instanceName(taskId, mapIndex);
  const url = withQuery(path`/api/v2/dags/${dagId}/dagRuns/${runId}/taskInstances/${taskId}`, { map_index: mapIndex });
  if (action === "note") return <NoteDialog note={note} onClose={onClose} />;
  if (action === "run") return <TriggerDialog dagId={dagId} select={`${taskId}+`} onClose={onClose} />;
  if (action !== "clear") {
    const mark = () => api(url, { method: "PATCH", body: { new_state: action } });
    return (
      <Confirm title={`Mark ${name} ${action}`} verb={`Mark ${action}`} action={mark} onClose={onClose}>
        <p>
          The task is stopped if it is running, and the run goes on from there. Tasks that have not run yet follow its
          new state, and so may start.
        </p>
      </Confirm>
    );
  }
  const body = {
    dag_run_id: runId,
    task_ids: [mapIndex < 0 ? taskId : [taskId, mapIndex]],
    only_failed: false,
    include_downstream: downstream,
    include_upstream: upstream,
  };
  const clear = path`/api/v2/dags/${dagId}/clearTaskInstances`;
  return (
    <ClearDialog title={`Clear ${name}`} verb="Clear and run" url={clear} {...{ dagId, body, onClose }}>
      <div className="row wrap actions-reach">
        <Check on={downstream} onChange={setDownstream}>
          Downstream tasks
        </Check>
        <Check on={upstream} onChange={setUpstream}>
          Upstream tasks
        </Check>
      </div>
    </ClearDialog>
  );
}
