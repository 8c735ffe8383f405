import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";

import { accessible, button, expect, markup, test } from "./fixtures";
import { downloaded, editorOf, run, write } from "./querying";

test("SQL runs when asked, on the chosen connection, and its rows are exact", async ({ page, server }) => {
  const rowsOf = async (sql: string) => (await server.api("POST", "/api/pintail/query", { sql })).rows;
  await server.api("POST", "/api/v2/connections", { connection_id: "lite", conn_type: "sqlite", host: "lite.db" });
  await server.api("POST", "/api/v2/connections", { connection_id: "web", conn_type: "http", host: server.url });
  const editor = editorOf(page);
  const cells = page.getByRole("cell");

  const create = `CREATE TABLE "a ""b""" (n HUGEINT, "${markup}" TEXT)`;
  await page.goto(`/query?sql=${encodeURIComponent(create)}`);
  await expect(editor).toHaveText(create);
  await expect(page.getByText("There are no tables yet")).toBeVisible();
  expect(await rowsOf("SHOW TABLES")).toEqual([]);
  await page.getByRole("button", { name: "Run", exact: true }).click();

  await page.getByRole("button", { name: 'Columns of a "b"' }).click();
  await write(page, "INSERT INTO");
  await page.getByRole("button", { name: 'a "b"', exact: true }).click();
  await page.keyboard.insertText(` VALUES (-123456789012345678901234567891, '=1+1') RETURNING 0.10 AS d, n,`);
  await page.getByRole("button", { name: `${markup} VARCHAR` }).click();
  await page.keyboard.press("Meta+Enter");
  await expect(cells).toHaveText(["0.10", "-123456789012345678901234567891", "=1+1"]);
  await expect(page.getByRole("columnheader").last()).toContainText(markup);
  await accessible(page);
  expect(await downloaded(page)).toBe(`\uFEFFd,n,${markup}\r\n0.10,-123456789012345678901234567891,'=1+1\r\n`);

  // Neither the download nor a reload repeats the INSERT.
  await page.reload();
  await expect(editor).toHaveText(/^INSERT INTO "a ""b""" VALUES/);
  await expect(page.getByText("Nothing has run yet")).toBeVisible();
  expect(await rowsOf('SELECT count(*) FROM "a ""b"""')).toEqual([[1]]);

  await run(page, "SELECT nothing");
  await expect(page.getByRole("alert")).toContainText('"nothing"');

  // This is more than one request may carry.
  await page.getByLabel("Row cap").selectOption("10000");
  await run(page, "SELECT range AS n, repeat('é', 500) AS s FROM range(20000)");
  await expect(page.getByText("First 10,000 rows")).toBeVisible();
  const lines = Array.from({ length: 10_000 }, (_, n) => `${n},${"é".repeat(500)}\r\n`);
  expect((await downloaded(page)) === `\uFEFFn,s\r\n${lines.join("")}`).toBe(true);

  const connection = page.getByRole("combobox", { name: "Connection" });
  await expect(connection.getByRole("option")).toHaveText(["duckdb_default", "lite"]);
  await connection.selectOption("lite");
  await run(page, "CREATE TABLE kept (n); SELECT 9007199254740993 WHERE sqlite_version() IS NOT NULL");
  await expect(cells).toHaveText(["9007199254740993"]);
  await expect(page.getByRole("list", { name: "Tables" })).toHaveText("kept");

  // A failure after many rows shows no part of them.
  await run(
    page,
    `WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 9000)
     SELECT hex(zeroblob(100)), json(iif(n < 9000, '1', '{')) FROM r`,
  );
  await expect(page.getByRole("alert")).toContainText(/malformed JSON|broke off/);
  await expect(cells).toHaveCount(0);

  await page.goBack();
  await expect(connection).toHaveValue("duckdb_default");
  await expect(editor).toHaveText(/range\(20000\)/);
});

test("cancelling or leaving stops a query, and only admins have the page", async ({ page, server, loginAs }) => {
  const ask = (sql: string) => server.api("POST", "/api/pintail/query", { sql });
  const marker = `${server.dir}/started.csv`;
  await ask("CREATE TABLE t (n INT)");
  const endless = (n: number) => `INSERT INTO t VALUES (1); COPY (SELECT ${n}) TO '${marker}' (HEADER false);
    SELECT sum(hash(range)) FROM range(10000000000000000)`;
  const stops = [page.getByRole("button", { name: "Cancel" }), page.getByRole("link", { name: "DAGs", exact: true })];

  await page.goto("/query");
  for (const [n, stop] of stops.entries()) {
    await run(page, endless(n));
    await expect(() => expect(readFileSync(marker, "utf8")).toBe(`${n}\n`)).toPass();
    await stop.click();
    if (n === 0) await expect(page.getByText("Cancelled")).toBeVisible();
    // A script has its database to itself, so this is answered only once the other has stopped.
    expect((await ask("SELECT count(*) FROM t")).rows).toEqual([[0]]);
  }

  await loginAs("operator");
  await page.goto("/query");
  await expect(page.getByText("your role may not see it")).toBeVisible();
});

test("only the selection runs, and an error is marked where it is", async ({ page, server }) => {
  const ask = (sql: string) => server.api("POST", "/api/pintail/query", { sql });
  await ask("CREATE TABLE t AS SELECT 1 AS n");
  const mark = editorOf(page).locator("mark");
  await page.goto("/query");
  await write(page, "DELETE FROM t;\nSELECT n + 41 FROM t;");
  await page.keyboard.press("Shift+Home");
  await page.keyboard.press("Control+Enter");
  await expect(page.getByRole("cell")).toHaveText(["42"]);

  await write(page, "DELETE FROM t;\n\nSELECT '😀', nope FROM t;");
  await page.keyboard.press("Shift+Home");
  await page.getByRole("button", { name: "Run selection" }).click();
  await expect(page.getByRole("alert")).toContainText("At line 3, column 13");
  await expect(mark).toHaveText("nope");
  await accessible(page);
  expect((await ask("FROM t")).rows).toEqual([[1]]);

  await run(page, "SELECT 1;\nSELECT n\nFROM t WHERE n = = 1");
  await expect(page.getByRole("alert")).toContainText(/syntax error.*At line 3, column 18/s);
  await expect(mark).toHaveText("=");
  await page.keyboard.type(" ");
  await expect(mark).toHaveCount(0);
});

test("tables and columns are completed, follow runs, and the text outlasts the page", async ({ page, server }) => {
  server.write({
    "dags/d.yaml": `tasks:\n  a: {transform: 'SELECT 1 AS amount, 2 AS "Unit Price"', output_table: orders}\n`,
  });
  await page.goto("/query");
  await expect(page.getByText("There are no tables yet")).toBeVisible();
  await expect(() => server.run("d")).toPass();
  await expect(page.getByRole("list", { name: "Tables" })).toHaveText("orders");

  for (const [typed, offered] of [
    ["FROM orde", "orders"],
    [" o SELECT o.amo", "amount"],
    [", unit", "Unit Price"],
  ] as const) {
    await editorOf(page).pressSequentially(typed);
    await page.getByRole("option", { name: new RegExp(`^${offered}`) }).click();
  }
  const text = 'FROM orders o SELECT o.amount, "Unit Price"';
  await expect(editorOf(page)).toHaveText(text);

  await page.getByRole("link", { name: "DAGs", exact: true }).click();
  await page.getByRole("link", { name: "Query", exact: true }).click();
  await expect(editorOf(page)).toHaveText(text);

  await write(page, "FROM orders ");
  await editorOf(page).press("s");
  await expect(page.getByRole("listbox", { name: "Completions" })).toBeVisible();
  await page.keyboard.press("Enter");
  await expect(editorOf(page).locator(".cm-line")).toHaveText(["FROM orders s", ""]);

  await run(page, "EXPLAIN SELECT sum(amount) FROM orders");
  await expect(page.getByRole("group", { name: "Plan" })).toHaveText(/┐\n│ +UNGROUPED_AGGREGATE/);
});

test("a locked file's holder is named, and the query goes on when it lets go", async ({ page, server }) => {
  await server.api("POST", "/api/v2/connections", { connection_id: "held", conn_type: "duckdb", host: "held.duckdb" });
  const holder = spawn("duckdb", ["held.duckdb"], { cwd: server.dir });
  try {
    holder.stdin.write("CREATE TABLE t AS SELECT 7 AS n; FROM t;\n");
    await once(holder.stdout, "data");
    const named = `locked by duckdb (PID ${holder.pid})`;
    await page.goto("/query?conn=held");
    await expect(page.getByRole("complementary")).toContainText(named);
    await run(page, "FROM t");
    await expect(page.getByRole("status").filter({ hasText: "Waiting for" })).toContainText(named);
  } finally {
    holder.stdin.end();
  }
  await expect(page.getByRole("cell")).toHaveText(["7"]);
  await expect(page.getByRole("list", { name: "Tables" })).toHaveText("t");
});

test("logging out leaves no SQL in the browser's storage or address", async ({ page }) => {
  const stored = () => page.evaluate(() => JSON.stringify({ ...localStorage }));
  await page.goto("/query");
  await write(page, "SELECT 'hunter2'");
  await expect(page).toHaveURL(/hunter2/);
  expect(await stored()).toContain("hunter2");

  await button(page, "Log out").click();
  await expect(page.getByRole("heading", { name: "Log in to Pintail" })).toBeVisible();
  await expect(page).not.toHaveURL(/hunter2/);
  expect(await stored()).not.toContain("hunter2");
});
