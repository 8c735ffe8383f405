import { CalendarClock, ChevronRight, TriangleAlert } from "lucide-react";
import { Link } from "wouter";

import { TriggerButton } from "../actions/TriggerButton";
import { withQuery } from "../api/client";
import { PauseSwitch } from "../dags/PauseSwitch";
import { dagLink } from "../links";
import { Time } from "../ui";
import type { DagStatus } from "./queries";

export function DagHeader({ dagId, status, gone }: { dagId: string; status?: DagStatus; gone: boolean }) {
  return (
    <header className="dag-header row wrap">
      <div className="dag-title">
        <div className="row wrap">
          <nav className="row dag-crumbs" aria-label="Breadcrumb">
            <Link href="/">DAGs</Link>
            <ChevronRight />
            <h1>
              <Link href={dagLink(dagId)}>{dagId}</Link>
            </h1>
          </nav>
          {status?.tags.map(({ name }) => (
            <Link key={name} className="tag wide-only" href={withQuery("/", { tag: name })}>
              {name}
            </Link>
          ))}
        </div>
        {status?.description && (
          <p className="muted clip" title={status.description}>
            {status.description}
          </p>
        )}
      </div>
      {gone && (
        <p className="row dag-gone">
          <TriangleAlert />
          Its file is gone. Its runs can still be read.
        </p>
      )}
      {status && (
        <div className="row dag-controls">
          <span className="row muted grow">
            <CalendarClock />
            {status.timetable_summary ? <code>{status.timetable_summary}</code> : "Manual"}
            {status.next_dagrun_run_after && !status.is_paused && (
              <span className="clip">
                · next <Time at={status.next_dagrun_run_after} relative />
              </span>
            )}
          </span>
          <PauseSwitch dagId={dagId} paused={status.is_paused} />
          <TriggerButton dagId={dagId} />
        </div>
      )}
    </header>
  );
}
