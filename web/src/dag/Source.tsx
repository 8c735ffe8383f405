import { useQuery } from "@tanstack/react-query";

import { api, path } from "../api/client";
import type { DagSource } from "../api/wire";
import { Loaded, useParam, useSetParams } from "../ui";
import { Code } from "../ui/Code";

const languages = new Map(Object.entries({ yml: "yaml", py: "python", sh: "bash" }));

function languageOf(file: string): string {
  const extension = file.slice(file.lastIndexOf(".") + 1);
  return languages.get(extension) ?? extension;
}

/** The files that a run ran, or with no run, the files as they are now. */
export function Source({ dagId, runId }: { dagId: string; runId?: string }) {
  const [wanted] = useParam("file");
  const [line] = useParam("line");
  const setParams = useSetParams();
  const url = path`/api/pintail/dags/${dagId}` + (runId ? path`/runs/${runId}` : "") + "/source";
  const source = useQuery({
    queryKey: ["definition", dagId, runId, "source"],
    queryFn: ({ signal }) => api<DagSource>(url, { signal }),
  });
  return (
    <Loaded query={source}>
      {({ file, files }) => {
        const shown = Object.hasOwn(files, wanted) ? wanted : file;
        return (
          <div className="dag-source">
            <div className="row wrap" role="group" aria-label="Files">
              {[...new Set([file, ...Object.keys(files)])].map((name) => (
                <button
                  key={name}
                  className="tag mono"
                  aria-pressed={name === shown}
                  onClick={() => setParams({ file: name === file ? null : name, line: null })}
                >
                  {name}
                </button>
              ))}
            </div>
            <Code key={shown} text={files[shown] ?? ""} language={languageOf(shown)} line={Number(line)} />
          </div>
        );
      }}
    </Loaded>
  );
}
