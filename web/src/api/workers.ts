import { useQuery } from "@tanstack/react-query";

import { api } from "./client";
import type { FleetResponse } from "./wire";

const HEARTBEAT_MS = 1000;
const fleet = { queryKey: ["workers"], queryFn: () => api<FleetResponse>("/api/pintail/workers") };

/** It polls, as heartbeats make no events. */
export function useFleet() {
  return useQuery({ ...fleet, refetchInterval: HEARTBEAT_MS });
}

/** Whether the store is on PostgreSQL, or undefined until the server has answered. */
export function useClustered(): boolean | undefined {
  const { data, isPending } = useQuery({ ...fleet, staleTime: Infinity, select: ({ clustered }) => clustered });
  return isPending ? undefined : !!data;
}
