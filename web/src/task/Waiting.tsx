import { useQuery } from "@tanstack/react-query";
import { Link } from "wouter";

import { api } from "../api/client";
import type { QueueResponse } from "../api/wire";
import { useClustered } from "../api/workers";
import { count } from "../ui";
import { POLL_MS, type TaskKey, taskUrl } from "./queries";

/** Says which queue a task, or some of its items, wait in. */
export function Waiting({ task }: { task: TaskKey }) {
  const url = taskUrl(task, "/queues");
  const { data } = useQuery({
    queryKey: ["awaited", url],
    queryFn: ({ signal }) => api<{ queues: QueueResponse[] }>(url, { signal }),
    enabled: useClustered() === true,
    refetchInterval: POLL_MS,
    gcTime: 0,
  });
  return data?.queues.map(({ name, queued, workers, advice }) => (
    <p key={name} role="status" className={`task-waiting ${advice ? "error-note" : "muted"}`}>
      Waiting in the queue <Link href="/admin/workers">{name}</Link>.{" "}
      {advice ?? `It has ${count(workers, "worker")}, and ${count(queued, "task")} waiting.`}
    </p>
  ));
}
