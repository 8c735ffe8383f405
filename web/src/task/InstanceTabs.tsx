import { ScrollText } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useSearchParams } from "wouter";

import { withQuery } from "../api/client";
import { Empty, stateName, Tabs, useParam } from "../ui";
import { Details } from "./Details";
import { FailedItems } from "./FailedItems";
import { Checks, ProblemNote } from "./Failure";
import { Items } from "./Items";
import { Log } from "./Log";
import type { Instance, TaskKey } from "./queries";
import { mainArgumentOf, Rendered } from "./Rendered";
import { Result } from "./Result";

/** Data first, where there is any. */
function firstTabOf({ mapped, map_index, state, result, operator, tries }: Instance): string {
  if (mapped && map_index < 0) return "items";
  if (state === "success" && result && operator !== "bash") return "result";
  return tries.length > 0 ? "logs" : "details";
}

export function InstanceTabs({ task, instance }: { task: TaskKey; instance: Instance }) {
  const [params] = useSearchParams();
  const [wantedTry, setTry] = useParam("try");
  // Once the task has started the tab stays, so that a log is not taken from its reader.
  const [settled, settle] = useState<string>();
  if (!settled && instance.state) settle(firstTabOf(instance));

  const hasItems = instance.mapped && task.mapIndex < 0;
  const tries = hasItems ? [] : instance.tries;
  const attempt = tries.find((each) => String(each.try_number) === wantedTry) ?? tries.at(-1);
  const problem = (attempt ?? instance).problem;
  const checks = hasItems ? null : problem?.checks;
  const argument = mainArgumentOf(instance.operator);

  const views: Record<string, [name: string, view: ReactNode] | false | null | undefined> = {
    items: hasItems && ["Items", <Items task={task} state={instance.state} />],
    result: !hasItems && ["Result", <Result task={task} instance={instance} />],
    logs: !hasItems && [
      "Logs",
      attempt && (attempt.start_date || attempt.state !== "queued") ? (
        <Log key={attempt.try_number} task={task} attempt={attempt} />
      ) : (
        <Empty icon={ScrollText} title="The task has not run">
          Its log shows here as soon as it starts.
        </Empty>
      ),
    ],
    checks: checks && [`Failed checks (${checks.length})`, <Checks checks={checks} />],
    code: argument && [argument.name, <Rendered task={task} attempt={attempt} language={argument.language} />],
    details: ["Details", <Details {...task} tries={tries} />],
  };
  const offered = Object.entries(views).flatMap(([id, view]) => (view ? [{ id, name: view[0], view: view[1] }] : []));
  const find = (id: string | null) => offered.find((each) => each.id === id);
  const current = find(params.get("tab")) ?? find(settled ?? firstTabOf(instance))!;
  const linkTo = (tab: string) => withQuery(location.pathname, { ...Object.fromEntries(params), tab });
  return (
    <>
      {problem && <ProblemNote task={task} problem={problem} checksLink={checks ? linkTo("checks") : undefined} />}
      {hasItems && <FailedItems task={task} state={instance.state} />}
      <div className="row task-tabs">
        <Tabs
          label="Views of the task"
          tabs={offered.map(({ id, name }) => ({ name, href: linkTo(id), current: id === current.id }))}
        />
        {tries.length > 1 && current.id !== "result" && (
          <select
            aria-label="Try"
            value={attempt?.try_number}
            onChange={({ target }) => setTry(target.selectedIndex === tries.length - 1 ? null : target.value)}
          >
            {tries.map(({ try_number, state }) => (
              <option key={try_number} value={try_number}>
                Try {try_number} · {stateName(state)}
              </option>
            ))}
          </select>
        )}
      </div>
      <div className="task-body">{current.view}</div>
    </>
  );
}
