import { once } from "node:events";
import { existsSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";

import type { Page } from "@playwright/test";

import { accessible, button, expect, field, fill, markup, submit, test as base } from "./fixtures";
import type { Server } from "./server";

// Every secret has this in it, so that one search of the responses finds any of them.
const SECRET = "s3cr3t";

/** A web server that wants the password `${SECRET}-web`, and repeats a wrong one. */
async function webServer() {
  const passwords: string[] = [];
  const server = createServer((request, response) => {
    const login = atob(request.headers.authorization?.slice("Basic ".length) ?? "");
    passwords.push(login);
    response.writeHead(login === `me:${SECRET}-web` ? 200 : 401).end(`you sent ${login}`);
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, passwords };
}

const test = base.extend({
  page: async ({ page }, use) => {
    const bodies: string[] = [];
    // Each answer is read on its way to the page. The event stream has no end, and carries only ids and states.
    await page.route(
      (url) => url.pathname !== "/api/pintail/events",
      async (route) => {
        const response = await route.fetch();
        bodies.push(await response.text());
        await route.fulfill({ response });
      },
    );
    await use(page);
    await page.unrouteAll({ behavior: "ignoreErrors" });
    expect(bodies.length).toBeGreaterThan(5);
    expect(bodies.filter((body) => body.includes(SECRET))).toEqual([]);
  },
});

test.use({
  files: {
    ".env": `AIRFLOW_CONN_FROM_ENV=postgres://ann:${SECRET}-env@127.0.0.1/shop\nAIRFLOW_VAR_API_TOKEN=${SECRET}-var\n`,
    "pintail.yaml": `
connections:
  from_file: {conn_type: http, host: 127.0.0.1, extra: {Authorization: Bearer ${SECRET}-yaml}}
variables: {region: north}
pools: {fixed: 2}
`,
    "dags/hold.yaml": "tasks:\n  a:\n    pool: fixed\n    bash: until [ -e done ]; do sleep 0.05; done\n",
  },
});

const row = (page: Page, name: string) =>
  page.getByRole("row").filter({ has: page.getByRole("rowheader").filter({ hasText: name }) });
const stored = (server: Server, id: string) => server.cli("connections", "get", id, "--show-secrets", "--json");

test("each type's form saves that type's fields, and edits them wherever they are kept", async ({ page, server }) => {
  test.slow();
  const forms: [string, Record<string, string>, object][] = [
    ["DuckDB", { File: "lake.duckdb", Threads: "2" }, { conn_type: "duckdb", extra: { threads: 2 } }],
    ["MotherDuck", { Database: "shop", Token: SECRET }, { host: "md:", schema: "shop", password: SECRET }],
    ["DuckDB on AWS", { "AWS connection": "a" }, { conn_type: "duckdb_aws", extra: { aws_conn_id: "a" } }],
    ["PostgreSQL", { Port: "6543", Database: "d" }, { conn_type: "postgres", port: 6543, schema: "d" }],
    ["SQLite", { File: "shop.db" }, { conn_type: "sqlite", host: "shop.db" }],
    ["AWS", { "Session token": SECRET }, { conn_type: "aws", extra: { aws_session_token: SECRET } }],
    ["Google Cloud", { "Or the key's JSON": SECRET }, { extra: { keyfile_dict: SECRET } }],
    ["Azure", { "SAS token": SECRET }, { conn_type: "wasb", extra: { sas_token: SECRET } }],
    ["Slack webhook", { "Webhook URL": SECRET }, { conn_type: "slackwebhook", password: SECRET }],
    ["Slack bot", { Token: SECRET }, { conn_type: "slack", password: SECRET }],
    ["Mail (SMTP)", { Host: "127.0.0.1", Sender: "a@b.c" }, { conn_type: "smtp", extra: { from_email: "a@b.c" } }],
    ["Webhook", { URL: "hooks.invalid" }, { conn_type: "http", host: "hooks.invalid" }],
    ["MySQL or MariaDB", { Host: "127.0.0.1", Password: SECRET }, { conn_type: "mysql", password: SECRET }],
    [
      "API with OAuth 2",
      { "Base URL": "https://api.invalid", "Token URL": "https://api.invalid/token", "Refresh token": SECRET },
      { conn_type: "http", extra: { auth: "oauth2", token_url: "https://api.invalid/token", refresh_token: SECRET } },
    ],
    [
      "Mail with OAuth 2",
      { Host: "127.0.0.1", "Client secret": SECRET },
      { conn_type: "smtp", extra: { auth: "oauth2", client_secret: SECRET, disable_ssl: true } },
    ],
    ["Another type", { Type: "kafka", Extra: '{"a": [1]}' }, { conn_type: "kafka", extra: { a: [1] } }],
  ];
  await page.goto("/admin");
  for (const [index, [kind, values, expected]] of forms.entries()) {
    const id = `c${index}_`;
    await button(page, "Add connection").click();
    if (index === 0) await accessible(page);
    await button(page, kind).click();
    await fill(page, { Name: id, ...values });
    await submit(page);
    await expect(row(page, id)).toContainText(values.Type ?? kind.replace("Webhook", "HTTP"));
    expect(JSON.parse(stored(server, id))).toMatchObject(expected);
  }
  for (const id of ["c0_", "c4_"]) {
    await button(page, `Test ${id}`).click();
    await expect(page.getByText(`Connection ${id} works.`)).toBeVisible();
  }
  expect(existsSync(join(server.dir, "lake.duckdb"))).toBe(true);
  await accessible(page);

  await expect(row(page, "from_env")).toContainText("environment");
  await expect(row(page, "from_file")).toContainText("pintail.yaml");
  await expect(page.getByRole("button", { name: /(Edit|Delete) from_/ })).toHaveCount(0);
  await button(page, "View from_env").click();
  await expect(page.getByRole("dialog")).toContainText(/only be changed in the environment.*ann.*\*\*\*/);
  await page.goBack();
  await button(page, "Delete c0_").click();
  await submit(page, "Delete");
  await expect(row(page, "c0_")).toHaveCount(0);

  const extra = JSON.stringify({ database: "md:shop", motherduck_token: SECRET, saas_mode: true });
  await server.api("POST", "/api/v2/connections", { connection_id: "md", conn_type: "duckdb", extra });
  await page.goto("/admin/connections?open=md");
  await expect(field(page, "Database")).toHaveValue("md:shop");
  await fill(page, { Token: `${SECRET}-new` });
  await submit(page);
  expect(JSON.parse(stored(server, "md")).extra).toEqual({ ...JSON.parse(extra), motherduck_token: `${SECRET}-new` });
});

test("a connection is tested as typed, and keeps what is not retyped", async ({ page, server }) => {
  const [home, elsewhere] = [await webServer(), await webServer()];
  const alert = page.getByRole("alert");
  await page.goto("/admin/connections?add=http");
  await fill(page, { Name: "api", "Base URL": `${home.url}/v1`, Login: "me", Password: `${SECRET}-wrong` });
  await button(page, "Test").click();
  await expect(alert).toContainText("401");
  await fill(page, { Password: `${SECRET}-web`, Description: markup });
  await expect(alert).toHaveCount(0);
  await button(page, "Test").click();
  await expect(page.getByText("Connection api works.")).toBeVisible();
  await expect(server.api("GET", "/api/v2/connections/api")).rejects.toThrow("404");
  await page.getByText("More settings").click();
  await fill(page, { Extra: "[1]" });
  await button(page, "Save").click();
  await expect(alert).toContainText("must be a JSON object");
  await fill(page, { Extra: `{"X-Id": 12345678901234567890, "X-Api-Key": "${SECRET}-key"}` });
  await accessible(page);
  await submit(page);
  await expect(row(page, "api")).toContainText(markup);
  const before = stored(server, "api");
  expect(before).toContain("12345678901234567890");

  await button(page, "Edit api").click();
  await expect(field(page, "Password")).toHaveValue("");
  await fill(page, { "Base URL": `${elsewhere.url}/v1` });
  for (const verb of ["Test", "Save"]) {
    await button(page, verb).click();
    await expect(alert).toContainText("give its secrets again");
  }
  await fill(page, { "Base URL": `${home.url}/v1`, Password: "second thoughts", Login: "other" });
  await fill(page, { Password: "" });
  await submit(page);
  expect(stored(server, "api")).toBe(before.replace('"me"', '"other"'));
  expect(elsewhere.passwords).toEqual([]);

  await button(page, "Test api").click();
  await button(page, "Try it").click();
  await expect(alert).toContainText("401");
  expect(home.passwords.at(-1)).toBe(`other:${SECRET}-web`);
  await button(page, "Edit api").click();
  await button(page, "Remove the saved secret").click();
  await submit(page);
  expect(JSON.parse(stored(server, "api"))).toMatchObject({ password: null, extra: { "X-Api-Key": `${SECRET}-key` } });
});

test("variables and pools", async ({ page, server }) => {
  for (let n = 10; n < 40; n++) await server.api("POST", "/api/v2/variables", { key: `v${n}`, value: "x" });
  await page.goto("/admin/variables");
  await button(page, "Next page").click();
  await expect(page.getByText("26–32 of 32")).toBeVisible();
  await page.getByRole("searchbox").fill("a/b");
  await expect(page.getByText("No variable matches")).toBeVisible();
  await button(page, "Add variable").click();
  await fill(page, { Key: "a/b", Value: JSON.stringify({ password: SECRET, n: 1 }), Description: markup });
  await submit(page);
  await expect(row(page, "a/b")).toContainText(markup);
  await button(page, "Edit a/b").click();
  await fill(page, { Value: (await field(page, "Value").inputValue()).replace("1", "2") });
  await accessible(page);
  await submit(page);
  await expect(row(page, "a/b")).toContainText('{"password":"***","n":2}');
  expect(server.cli("variables", "get", "a/b", "--show-secrets")).toContain(`{"password":"${SECRET}","n":2}`);
  await button(page, "Delete a/b").click();
  await submit(page, "Delete");
  await expect(page.getByText("No variable matches")).toBeVisible();

  await page.getByRole("link", { name: "Pools" }).click();
  await expect(row(page, "fixed")).toContainText("0 of 2");
  await server.run("hold");
  await expect(row(page, "fixed")).toContainText("1 of 2");
  await accessible(page);
  server.write({ done: "" });
  await expect(row(page, "fixed")).toContainText("0 of 2");
  await expect(row(page, "fixed").getByRole("button")).toHaveCount(0);
  await button(page, "Add pool").click();
  await fill(page, { Name: markup, Slots: "3" });
  await submit(page);
  await expect(row(page, markup)).toContainText("0 of 3");
  await button(page, `Edit ${markup}`).click();
  await fill(page, { Slots: "" });
  await submit(page);
  await expect(row(page, markup)).toContainText("no limit");
  await button(page, `Delete ${markup}`).click();
  await submit(page, "Delete");
  await expect(row(page, markup)).toHaveCount(0);
});

test("users, and the audit log", async ({ page, server }) => {
  const logIn = (password: string) => server.api("POST", "/auth/token", { username: "etl", password });
  await page.goto("/admin/users");
  await button(page, "Add user").click();
  await fill(page, { Name: "etl", Password: `${SECRET}-first` });
  await submit(page);
  await expect(row(page, "etl")).toContainText("viewer");
  await button(page, "Edit etl").click();
  await field(page, "Role").selectOption("operator");
  await submit(page);
  await expect(row(page, "etl")).toContainText("operator");
  await logIn(`${SECRET}-first`);
  await button(page, "Edit etl").click();
  await fill(page, { "New password": `${SECRET}-second` });
  await submit(page);
  await logIn(`${SECRET}-second`);
  await accessible(page);
  await button(page, "Delete admin").click();
  await button(page, "Delete").click();
  await expect(page.getByRole("alert")).toContainText("admin");
  await page.keyboard.press("Escape");
  await button(page, "Delete etl").click();
  await submit(page, "Delete");
  await expect(logIn(`${SECRET}-second`)).rejects.toThrow("401");

  for (let n = 0; n < 50; n++) await server.api("POST", "/api/v2/pools", { name: `p${n}`, slots: 1 });
  await page.getByRole("link", { name: "Audit log" }).click();
  const added = page.getByRole("cell", { name: "Add a pool" });
  await expect(added).toHaveCount(50);
  await button(page, "Older entries").click();
  await expect(added).toHaveCount(0);
  await page.reload();
  await expect(page.getByRole("row", { name: "DELETE /api/pintail/users/etl" })).toContainText("Done");
  await expect(page.getByRole("row", { name: "DELETE /api/pintail/users/admin" })).toContainText("Failed");
  await expect(button(page, "Older entries")).toBeDisabled();
  await accessible(page);
  await button(page, "Newer entries").click();
  await expect(added).toHaveCount(50);
});

test("a viewer reads variables and pools, and manages their own tokens", async ({ page, server, loginAs }) => {
  await server.api("POST", "/api/pintail/tokens", { name: "the admin's" });
  await server.api("POST", "/api/v2/variables", { key: "stored", value: markup });
  await loginAs("viewer");
  const controls = page.getByRole("button", { name: /^(Add|Edit|Delete)/ });
  const sections = page.getByRole("navigation", { name: "Sections" }).getByRole("link");
  await page.goto("/admin/connections");
  await expect(page.getByText("your role may not see it")).toBeVisible();
  await expect(sections).toHaveText(["Variables", "Pools", "API tokens"]);
  await sections.first().click();
  await expect(row(page, "stored")).toContainText(markup);
  await expect(row(page, "api_token")).toContainText("***");
  await expect(controls).toHaveCount(0);
  await sections.nth(1).click();
  await expect(row(page, "default_pool")).toBeVisible();
  await expect(controls).toHaveCount(0);

  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await sections.last().click();
  await expect(page.getByText("No tokens yet")).toBeVisible();
  await button(page, "Add token").click();
  await fill(page, { Name: markup });
  await page.keyboard.press("Enter");
  await button(page, "Copy").click();
  await expect(button(page, "Copied")).toBeVisible();
  await accessible(page);
  const token = await page.evaluate(() => navigator.clipboard.readText());
  const me = () => fetch(`${server.url}/api/pintail/me`, { headers: { Authorization: `Bearer ${token}` } });
  expect(await (await me()).json()).toMatchObject({ username: "viewer" });
  await submit(page, "Done");
  await expect(row(page, markup)).toContainText("in 3 months");
  expect(await page.content()).not.toContain(token);
  await button(page, `Revoke ${markup}`).click();
  await submit(page, "Revoke");
  expect((await me()).status).toBe(401);
});
