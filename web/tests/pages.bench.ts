import { execFileSync } from "node:child_process";
import { join } from "node:path";

import { expect, type Page, test } from "@playwright/test";

import { password, Server } from "./server";

const ROUNDS = 7;
const tasks = Array.from({ length: 9 }, (_, i) => `  t${i}: {bash: echo hello, depends_on: first}\n`).join("");
const dag = `tags: [bench]\ntasks:\n  first: {transform: "SELECT 1 AS n", output_table: "of_{{ dag.dag_id }}"}\n${tasks}`;

/** Each page, and what shows once it can be used. */
const pages = {
  "/": ".dags-strip a",
  "/dags/d0": ".react-flow__node [data-state=success]",
  "/dags/d0/grid": "[role=gridcell][aria-label*=Success]",
  "/dags/d0/durations": "[aria-label='Durations over time'] a",
  "/dags/d0/runs/r/timeline": ".timeline-bar",
  "/dags/d0/runs/r/source": ".code-line",
  "/dags/d0/runs/r?task=first": ".data td",
  "/dags/d0/runs/r?task=t1&tab=logs": "text=hello",
  "/tables": "tbody a",
  "/admin/pools": "tbody td",
};

/** Copies one real run in the store, since making 100,000 would take far longer than timing them. */
function multiply(server: Server, dags: number, runs: number) {
  const script = `
    CREATE TEMP TABLE one AS SELECT * FROM runs;
    CREATE TEMP TABLE its AS SELECT * FROM task_instances;
    CREATE TEMP TABLE copies AS SELECT one.* FROM generate_series(1, ${dags * runs - 1}), one;
    UPDATE copies SET run_key = printf('%013xcopy', started_at - rowid), run_id = 'r' || rowid, dag_id = 'd' || (rowid % ${dags});
    INSERT INTO runs SELECT * FROM copies;
    CREATE TEMP TABLE theirs AS SELECT its.* FROM copies CROSS JOIN its;
    UPDATE theirs SET run_key = (SELECT run_key FROM copies WHERE copies.rowid = (theirs.rowid + 9) / 10);
    INSERT INTO task_instances SELECT * FROM theirs;`;
  execFileSync("sqlite3", ["-bail", join(server.dir, ".pintail/pintail.db"), script]);
}

async function serve(dags: number, runs: number) {
  const server = new Server();
  server.write(Object.fromEntries(Array.from({ length: dags }, (_, i) => [`dags/d${i}.yaml`, dag])));
  await server.start();
  await server.run("d0", { id: "r", until: "success" });
  multiply(server, dags, runs);
  const { total_entries } = await server.api("GET", "/api/v2/dags/~/dagRuns/~/taskInstances?limit=1");
  expect(total_entries).toBe(dags * runs * 10);
  return server;
}

async function timeToUse(page: Page, url: string, ready: string) {
  const started = performance.now();
  await page.goto(url, { waitUntil: "commit" });
  await page.waitForFunction(
    (ready) =>
      ready.startsWith("text=") ? document.body?.innerText.includes(ready.slice(5)) : document.querySelector(ready),
    ready,
  );
  return performance.now() - started;
}

test("each page, with one DAG and with 1,000 DAGs and a million task instances", async ({ browser }) => {
  test.setTimeout(600_000);
  const servers = [await serve(1, 100), await serve(1000, 100)];
  const tabs = await Promise.all(servers.map(({ url }) => browser.newPage({ baseURL: url })));
  for (const tab of tabs) await tab.request.post("/api/pintail/login", { data: { username: "admin", password } });
  for (const [url, ready] of Object.entries(pages)) {
    const times: number[][] = [[], []];
    for (let round = 0; round < ROUNDS; round++) {
      for (const [side, tab] of tabs.entries()) times[side].push(await timeToUse(tab, url, ready));
    }
    const [small, large] = times.map((all) => all.sort((a, b) => a - b)[ROUNDS >> 1]);
    console.log(`| ${url} | ${small.toFixed()} ms | ${large.toFixed()} ms | ${(large / small).toFixed(2)}× |`);
  }
  for (const server of servers) await server.remove();
});
