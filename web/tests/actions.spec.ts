import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";

import type { Page } from "@playwright/test";

import { accessible, button, choose, expect, markup, submit, test } from "./fixtures";
import type { Server } from "./server";

const secret = "hunter2-is-long";
const appends = `tasks:
  add: {transform: "SELECT 1 AS n", output_table: ledger, if_exists: append}
  after: {bash: "test -e mended", depends_on: add}
`;

test.use({
  files: {
    "dags/form.yaml": `paused: true
params:
  day: {type: string, format: date, description: "${markup}"}
  since: {type: string, format: date-time, default: "2024-01-01T00:00:00.5Z"}
  until: {type: [string, "null"], format: date-time, default: null}
  region: {default: eu, enum: [eu, us]}
  big: 9007199254740993
  size: {type: integer, default: 3, minimum: 1, maximum: 10}
  ratio: {type: [number, "null"], default: 0.5}
  full: false
  ids: {type: array, default: [1], maxItems: 2}
  target: {default: {host: a, password: ${secret}}}
  code: {type: string, default: abc, pattern: "^[a-z]+$"}
  api_token: ${secret}
tasks:
  a: {empty: true}
`,
    "dags/chain.yaml": `tasks:
  first: {bash: "echo first >> ran"}
  middle: {bash: "echo middle >> ran; while [ -e hold ]; do sleep 0.05; done; test -e mended", depends_on: first}
  last: {bash: "echo last >> ran", depends_on: middle}
  each: {sql: "SELECT {{ item }}", expand: [7, 8], depends_on: first}
`,
    "dags/appends.yaml": appends,
  },
});

async function expectPreview(page: Page, names: string[]) {
  const listed = page.getByRole("list", { name: "What will run" }).locator("code");
  await expect.poll(async () => (await listed.allTextContents()).sort()).toEqual(names);
}

function chainRun(server: Server, id: string) {
  const file = `${server.dir}/ran`;
  const ran = () => (existsSync(file) ? readFileSync(file, "utf8").trim().replaceAll("\n", " ") : "");
  const get = () => server.api("GET", `/api/pintail/dags/chain/runs/${id}`);
  return { get, reaches: (want: string) => expect.poll(async () => `${(await get()).state}: ${ran()}`).toBe(want) };
}

test("the trigger form follows the schema, and sends only what was changed", async ({ page, server }) => {
  const urls: string[] = [];
  const sent: string[] = [];
  page.on("request", (request) => {
    urls.push(request.url());
    if (request.url().endsWith("/dagRuns")) sent.push(request.postData()!);
  });
  await page.goto("/");
  await expect(button(page, "Trigger form")).toBeVisible();
  expect(urls.filter((url) => url.endsWith("/details"))).toEqual([]);
  await button(page, "Trigger form").click();

  const dialog = page.getByRole("dialog");
  const field = (name: string) => dialog.getByLabel(name, { exact: true });
  await expect(field("day")).toHaveAccessibleDescription(markup);
  await expect(field("big")).toHaveValue("9007199254740993");
  await expect(field("since")).toHaveValue("2024-01-01T09:00");
  await expect(field("api_token")).toHaveValue("");
  await button(page, "Trigger").click();
  await expect(field("day")).toBeFocused();
  await field("day").fill("2024-02-29");

  for (const [name, wrong, fault, right] of [
    ["size", "11", "at most 10", "3"],
    ["big", "1.5", "whole number", "123456789012345678901234567891"],
    ["ids", "[1,", "not JSON", "[9007199254740993]"],
    ["target", '{"host": "b", "password": "***"}', "Replace", ""],
  ]) {
    await field(name).fill(wrong);
    await expect(field(name)).toHaveAccessibleDescription(new RegExp(fault));
    await button(page, "Trigger").click();
    await expect(field(name)).toBeFocused();
    await field(name).fill(right);
  }
  expect(sent).toEqual([]);

  await field("until").fill("2024-03-01T09:30");
  await field("region").selectOption("us");
  await field("ratio").fill("");
  await field("full").check();
  await field("code").fill("A1");
  await dialog.getByText("Logical date, run id and note").click();
  await field("Logical date").fill("2024-03-01T00:00");
  await field("Run id").fill("by_hand");
  await dialog.getByLabel("Unpause it").check();
  await button(page, "Trigger").click();
  await expect(field("code")).toHaveAccessibleDescription(/does not match/);
  await accessible(page);
  await field("code").fill("abc");
  await field("code").press("Enter");

  await expect(page).toHaveURL("/dags/form/runs/by_hand");
  const conf = `"day":"2024-02-29","until":"2024-03-01T00:30:00Z","region":"us","big":123456789012345678901234567891,"ratio":null,"full":true,"ids":[9007199254740993]`;
  expect(sent[1]).toContain(`{"conf":{${conf}},"logical_date":"2024-03-01T00:00:00Z"`);
  const url = "/api/v2/dags/form/dagRuns/by_hand";
  await expect.poll(async () => (await server.api("GET", url)).state).toBe("success");
  expect(await (await page.request.get(url)).text()).toContain('"big":123456789012345678901234567891');
});

test("a run is retried, cleared, cancelled, marked, noted and deleted", async ({ page, server }) => {
  const id = await server.run("chain", { until: "failed" });
  const run = chainRun(server, id);
  await page.goto(`/dags/chain/runs/${id}`);
  await button(page, "Retry").click();
  await expectPreview(page, ["last", "middle"]);
  await accessible(page);
  await run.reaches("failed: first middle");
  server.write({ mended: "" });
  await submit(page, "Retry");
  await run.reaches("success: first middle middle last");

  server.write({ hold: "", ran: "" });
  await choose(page, "run", "Clear and run again");
  await expectPreview(page, ["each[0]", "each[1]", "first", "last", "middle"]);
  await submit(page, "Clear and run");
  await run.reaches("running: first middle");
  await button(page, "Cancel run").click();
  await submit(page, "Stop the run");
  await run.reaches("failed: first middle");

  await choose(page, "run", "Mark success");
  await submit(page, "Mark success");
  await run.reaches("success: first middle");
  await choose(page, "run", "Mark failed");
  await submit(page, "Mark failed");
  await run.reaches("failed: first middle");

  await button(page, "More actions on the run").press("Enter");
  await expect(page.getByRole("menuitem").first()).toBeFocused();
  for (const key of ["ArrowUp", "ArrowUp", "Enter"]) await page.keyboard.press(key);
  await page.getByRole("textbox", { name: "Note" }).fill(markup);
  await submit(page, "Save");
  await expect(page.getByRole("note")).toHaveText(markup);

  await choose(page, "run", "Delete");
  await submit(page, "Delete");
  await expect(page).toHaveURL("/dags/chain");
  await expect(run.get()).rejects.toThrow("404");

  // A run that was cancelled in the queue has no failed task, and can still be retried.
  await server.api("PATCH", "/api/v2/dags/chain", { is_paused: true });
  await page.goto(`/dags/chain/runs/${await server.run("chain", { id: "waiting" })}`);
  await button(page, "Cancel run").click();
  await submit(page, "Stop the run");
  await button(page, "Retry").click();
  await expectPreview(page, ["each", "first", "last", "middle"]);
  await submit(page, "Retry");
  await chainRun(server, "waiting").reaches("queued: first middle");
});

test("a task is marked, noted and cleared with its neighbours, but not by a viewer", async ({
  page,
  server,
  loginAs,
}) => {
  const id = await server.run("chain", { until: "failed" });
  const run = chainRun(server, id);
  await page.goto(`/dags/chain/runs/${id}?task=middle`);
  await choose(page, "task", "Mark success");
  await submit(page, "Mark success");
  await run.reaches("success: first middle last");

  server.write({ mended: "", ran: "" });
  await button(page, "Clear").click();
  await expectPreview(page, ["last", "middle"]);
  await page.getByLabel("Downstream tasks").uncheck();
  await page.getByLabel("Upstream tasks").check();
  await expectPreview(page, ["first", "middle"]);
  await submit(page, "Clear and run");
  await run.reaches("success: first middle");

  await page.goto(`/dags/chain/runs/${id}?task=each&map=1`);
  await button(page, "Clear").click();
  await expectPreview(page, ["each[1]"]);
  await page.keyboard.press("Escape");
  await choose(page, "task", "Mark failed");
  await submit(page, "Mark failed");
  await run.reaches("failed: first middle");
  expect((await run.get()).tasks.each.items).toMatchObject([{ state: "success" }, { state: "failed" }]);

  await page.goto(`/dags/chain/runs/${id}?task=each`);
  await choose(page, "task", "Add a note");
  await page.getByRole("textbox", { name: "Note" }).fill(markup);
  await submit(page, "Save");

  await loginAs("viewer");
  await page.reload();
  await expect(page.getByRole("note")).toHaveText(markup);
  await expect(page.getByRole("button", { name: /^(Trigger|Retry|Clear|More actions)/ })).toHaveCount(0);
});

test("a clear warns of an append that it repeats, and lists the tasks of the DAG that it uses", async ({
  page,
  server,
}) => {
  const id = await server.run("appends", { until: "failed" });
  await page.goto(`/dags/appends/runs/${id}?task=add`);
  await button(page, "Retry").click();
  await expectPreview(page, ["after"]);
  await expect(page.getByRole("dialog").getByRole("alert")).toHaveCount(0);
  await button(page, "Cancel").click();
  const warning = page.getByRole("dialog").getByText("1 append to ledger will be repeated.");
  await button(page, "Clear").click();
  await expect(warning).toBeVisible();
  await accessible(page);
  await button(page, "Cancel").click();

  server.write({ "dags/appends.yaml": `${appends}  later: {empty: true}\n`, mended: "" });
  await expect.poll(async () => (await server.api("GET", "/api/v2/dags/appends/tasks")).total_entries).toBe(3);
  await choose(page, "run", "Clear and run again");
  await expectPreview(page, ["add", "after"]);
  await page.getByLabel("Use the DAG as it is now").check();
  await expectPreview(page, ["add", "after", "later"]);
  await expect(warning).toBeVisible();
  await submit(page, "Clear and run");
  const run = () => server.api("GET", `/api/pintail/dags/appends/runs/${id}`);
  await expect.poll(run).toMatchObject({ state: "success", tasks: { later: { state: "success" } } });
});

test("a run that a command drives is cancelled, and offers nothing that it would refuse", async ({ page, server }) => {
  server.write({ hold: "" });
  const command = server.startCommand("run", "chain");
  const ended = once(command, "exit");
  await expect.poll(() => existsSync(`${server.dir}/ran`)).toBe(true);
  const id = (await server.api("GET", "/api/v2/dags/chain/dagRuns")).dag_runs[0].dag_run_id;
  const run = chainRun(server, id);
  await run.reaches("running: first middle");
  await page.goto(`/dags/chain/runs/${id}`);
  await button(page, "More actions on the run").click();
  await expect(page.getByRole("menuitem")).toHaveText(["Add a note"]);
  await page.keyboard.press("Escape");
  await button(page, "Cancel run").click();
  await submit(page, "Stop the run");
  await run.reaches("failed: first middle");
  expect((await ended)[0]).not.toBe(0);
  await expect(button(page, "Cancel run")).toBeHidden();
});
