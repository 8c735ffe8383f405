import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { File, Table2, Zap } from "lucide-react";

import { api, type QueryParams, withQuery } from "../api/client";
import type { AssetLineage } from "../api/wire";

export const assetIcons = { table: Table2, path: File, other: Zap };

export function useLineage(params: QueryParams) {
  return useQuery({
    queryKey: ["assets", "lineage", params],
    queryFn: ({ signal }) =>
      api<{ assets: AssetLineage[]; more: boolean }>(withQuery("/api/pintail/assets/lineage", params), { signal }),
    placeholderData: keepPreviousData,
  });
}

export const tableLink = (uri: string) => withQuery("/tables", { asset: uri });
