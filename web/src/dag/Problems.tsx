import { FileWarning } from "lucide-react";
import { Link } from "wouter";

import type { DagProblem } from "../api/wire";
import { dagLink } from "../links";
import { count } from "../ui";

/** What is wrong with the DAG as it is now. A `broken` one has no source to link to. */
export function Problems({ problems, broken }: { problems: DagProblem[]; broken: boolean }) {
  if (problems.length === 0) return null;
  return (
    <details className="broken dag-problems" open>
      <summary>
        <FileWarning />
        {broken ? (
          <>
            <strong>Its file does not load.</strong> No new run starts until you mend it.
          </>
        ) : (
          <>
            <strong>This DAG has {count(problems.length, "mistake")}.</strong> New runs are likely to fail.
          </>
        )}
      </summary>
      {problems.map(({ dag_id, file, line, text }, index) => (
        <pre key={index} tabIndex={0}>
          {!broken && line > 0 && text.startsWith(file) ? (
            <>
              <Link href={dagLink(dag_id, "source", { file, line })}>{file}</Link>
              {text.slice(file.length)}
            </>
          ) : (
            text
          )}
        </pre>
      ))}
    </details>
  );
}
