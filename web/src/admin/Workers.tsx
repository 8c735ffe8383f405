import { Server } from "lucide-react";
import type { ReactNode } from "react";

import type { MemberResponse, QueueResponse, WorkerResponse } from "../api/wire";
import { useFleet } from "../api/workers";
import { count, Empty, Loaded, Time } from "../ui";
import { Meter, NameCell } from "./cells";

export function Workers() {
  return (
    <Loaded query={useFleet()}>
      {({ servers, workers, queues }) => (
        <>
          {queues.map(
            ({ name, advice }) =>
              advice && (
                <p key={name} className="error-note" role="status">
                  Tasks are waiting in <strong>{name}</strong>. {advice}
                </p>
              ),
          )}
          <Table label="Queues" head={["Queue", "Waiting tasks", "Workers"]}>
            {queues.map((queue) => (
              <QueueRow key={queue.name} queue={queue} />
            ))}
          </Table>
          {workers.length === 0 ? (
            <div className="card">
              <Empty icon={Server} title="No worker is running">
                <p>
                  Tasks wait until one is. Run <code>pintail worker</code> in the project, with the server’s{" "}
                  <code>PINTAIL_DATABASE_URL</code>.
                </p>
              </Empty>
            </div>
          ) : (
            <Table label="Workers" head={["Worker", "Slots in use", "Queues", "Last seen"]}>
              {workers.map((worker) => (
                <WorkerRow key={worker.id} worker={worker} />
              ))}
            </Table>
          )}
          <Table label="Servers" head={["Server", "Role", "Last seen"]}>
            {servers.map((server) => (
              <MemberRow key={server.id} member={server}>
                <td>
                  <span className="state-badge" data-state={server.leader ? "success" : "none"}>
                    {server.leader ? "Leader" : "Standby"}
                  </span>
                </td>
              </MemberRow>
            ))}
          </Table>
        </>
      )}
    </Loaded>
  );
}

function Table({ label, head, children }: { label: string; head: string[]; children: ReactNode }) {
  return (
    <div className="card scrolls" role="group" aria-label={label} tabIndex={0}>
      <table className="list admin-list admin-fleet">
        <thead>
          <tr>
            {head.map((heading) => (
              <th key={heading}>{heading}</th>
            ))}
          </tr>
        </thead>
        <tbody>{children}</tbody>
      </table>
    </div>
  );
}

function QueueRow({ queue: { name, queued, workers } }: { queue: QueueResponse }) {
  return (
    <tr>
      <NameCell name={name} />
      <td className="admin-load">{count(queued)}</td>
      <td>{count(workers)}</td>
    </tr>
  );
}

function MemberRow({ member, children }: { member: MemberResponse; children: ReactNode }) {
  return (
    <tr>
      <NameCell name={member.host} note={`Process ${member.pid} · ${member.version}`} />
      {children}
      <td className="admin-source muted">
        <Time at={member.last_seen} />
      </td>
    </tr>
  );
}

function WorkerRow({ worker }: { worker: WorkerResponse }) {
  const { running, concurrency, draining, queues } = worker;
  return (
    <MemberRow member={worker}>
      <td className="admin-load">
        <div className="row admin-slots" data-state={draining ? "up_for_retry" : "running"}>
          <Meter share={Math.min(running / concurrency, 1)} />
          {count(running)} of {count(concurrency)}
          {draining && <span className="state-badge">Draining</span>}
        </div>
      </td>
      <td>
        <div className="row wrap admin-queues">
          {queues.map((name, index) => (
            <span key={index} className="tag">
              {name}
            </span>
          ))}
        </div>
      </td>
    </MemberRow>
  );
}
