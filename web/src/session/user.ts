import { useQuery } from "@tanstack/react-query";

import { api, ApiError } from "../api/client";

export const roles = ["viewer", "operator", "admin"] as const;
export type Role = (typeof roles)[number];

export interface User {
  username: string;
  role: Role;
  /** The connections whose tables the user may read, whatever their role. */
  read?: string[];
}

export const mayQuery = (user: User) => user.role === "admin" || !!user.read?.length;

/** Who is logged in. The data is null for nobody. */
export function useUser() {
  return useQuery({
    queryKey: ["me"],
    queryFn: () =>
      api<User | null>("/api/pintail/me").catch((error: unknown) => {
        if (error instanceof ApiError && error.status === 401) return null;
        throw error;
      }),
    staleTime: Infinity,
  });
}

/** Whether the user has that role, or a higher one. */
export function useCan(role: Role): boolean {
  const { data: user } = useUser();
  return !!user && roles.indexOf(user.role) >= roles.indexOf(role);
}
