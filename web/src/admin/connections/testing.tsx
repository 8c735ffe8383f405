import { useMutation, type UseMutationResult } from "@tanstack/react-query";
import { CircleCheck } from "lucide-react";

import { api, path } from "../../api/client";
import { ErrorNote } from "../../ui";
import type { ConnectionBody } from "./draft";

interface Trial {
  onPath: string;
  /** Gives what to lay over the saved connection. It may throw. */
  draft?: () => Partial<ConnectionBody>;
}

export function useConnectionTest(id: string) {
  return useMutation({
    mutationFn: ({ onPath, draft }: Trial) =>
      api<{ message: string }>(path`/api/pintail/connections/${id}/test`, {
        body: { path: onPath.trim(), connection: draft?.() },
      }),
  });
}

export function Verdict({ test }: { test: UseMutationResult<{ message: string }, Error, Trial> }) {
  if (!test.data) return <ErrorNote error={test.error} />;
  return (
    <p className="row admin-works" role="status" data-state="success">
      <CircleCheck /> {test.data.message}
    </p>
  );
}
