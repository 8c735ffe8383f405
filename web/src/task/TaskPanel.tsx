import "./task.css";

import { ChevronLeft, X } from "lucide-react";
import { type ReactNode, useEffect, useLayoutEffect, useRef } from "react";

import { TaskActions } from "../actions/TaskActions";
import { timesOf } from "../api/runs";
import { Button, Duration, Loaded, StateBadge, Time, useParam, useSetParams } from "../ui";
import { Details } from "./Details";
import { InstanceTabs } from "./InstanceTabs";
import { type TaskKey, useInstance } from "./queries";
import { Waiting } from "./Waiting";

interface Props {
  dagId: string;
  runId?: string;
  taskId: string;
  onClose: () => void;
}

export function TaskPanel({ dagId, runId, taskId, onClose }: Props) {
  const [map] = useParam("map");
  const mapIndex = /^\d+$/.test(map) ? Number(map) : -1;
  const panel = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    const [element, opener] = [panel.current!, document.activeElement as HTMLElement | null];
    element.focus({ preventScroll: true });
    return () => {
      if (element.contains(document.activeElement)) opener?.focus({ preventScroll: true });
    };
  }, []);
  useEffect(() => {
    const closeOnEscape = (event: KeyboardEvent) => {
      if (event.key === "Escape" && !event.defaultPrevented && !document.querySelector("dialog[open]")) onClose();
    };
    document.addEventListener("keydown", closeOnEscape);
    return () => document.removeEventListener("keydown", closeOnEscape);
  }, [onClose]);

  const close = <Button variant="ghost" icon={X} label="Close the task" onClick={onClose} />;
  return (
    <aside ref={panel} className="task" aria-label={`Task ${taskId}`} tabIndex={-1}>
      {runId ? (
        <TaskOfRun key={`${runId} ${taskId} ${mapIndex}`} task={{ dagId, runId, taskId, mapIndex }} close={close} />
      ) : (
        <>
          <header className="row">
            <h2 className="grow">{taskId}</h2>
            {close}
          </header>
          <div className="task-body">
            <Details dagId={dagId} taskId={taskId} />
          </div>
        </>
      )}
    </aside>
  );
}

function TaskOfRun({ task, close }: { task: TaskKey; close: ReactNode }) {
  const query = useInstance(task);
  const setParams = useSetParams();
  const isItem = task.mapIndex >= 0;
  const toItems = () => setParams({ map: null, tab: null, try: null });
  return (
    <>
      <header className="row">
        {isItem && <Button variant="ghost" icon={ChevronLeft} label="Back to all items" onClick={toItems} />}
        <h2 className="grow">
          {task.taskId}
          {isItem && <span className="muted">[{task.mapIndex}]</span>}
        </h2>
        <TaskActions {...task} />
        {close}
      </header>
      <Loaded query={query}>
        {(instance) => (
          <>
            <div className="row wrap task-status">
              <StateBadge state={instance.state} />
              <span className="tag">{instance.operator}</span>
              {instance.first_start_date && (
                <span className="muted">
                  <Time at={instance.first_start_date} /> · <Duration {...timesOf(instance)} />
                </span>
              )}
              {isItem && <code className="clip muted">item: {JSON.stringify(instance.item)}</code>}
            </div>
            {(instance.state === "queued" || (instance.mapped && !isItem && instance.state === "running")) && (
              <Waiting task={task} />
            )}
            {instance.warnings && (
              <div className="task-warnings" role="group" aria-label="Warnings" tabIndex={0}>
                {instance.warnings.map((warning) => (
                  <p key={warning}>Warning: {warning}</p>
                ))}
              </div>
            )}
            <InstanceTabs task={task} instance={instance} />
          </>
        )}
      </Loaded>
    </>
  );
}
