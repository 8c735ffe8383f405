import { MutationCache, onlineManager, QueryCache, QueryClient } from "@tanstack/react-query";

import { ApiError } from "./client";

function noticeEndedLogin(error: Error) {
  if (error instanceof ApiError && error.status === 401) queries.setQueryData(["me"], null);
}

// "Online" means that the server's events arrive. It may be on this machine while the network is down.
onlineManager.setEventListener(() => undefined);

export const queries = new QueryClient({
  queryCache: new QueryCache({ onError: noticeEndedLogin }),
  mutationCache: new MutationCache({ onError: noticeEndedLogin }),
  defaultOptions: {
    queries: {
      retry: false,
      refetchOnWindowFocus: false, // Events keep views fresh.
      refetchOnReconnect: ({ state }) => state.status === "error",
      networkMode: "always",
    },
    mutations: { networkMode: "always" },
  },
});
