import { existsSync } from "node:fs";

import type { Page } from "@playwright/test";

import { accessible, button, choose, expect, field, fill, submit, test } from "./fixtures";
import { password } from "./server";

test.use({ files: { "dags/d.yaml": "tasks: {a: {empty: true}}\n", "orders.csv": "id\n1\n" } });

async function refused(page: Page, cause: string, verb = "Save") {
  await page.getByRole("dialog").getByRole("button", { name: verb, exact: true }).click();
  await expect(page.getByRole("alert")).toContainText(cause);
}

test("a stale form of a user saves only what was changed", async ({ page, server }) => {
  server.cli("users", "add", "ann", "--role", "admin", "--password", password);
  const role = async () => (await server.api("GET", "/api/pintail/users/ann")).role;
  await page.goto("/admin/users");
  await button(page, "Edit ann").click();
  server.cli("users", "set", "ann", "--role", "viewer");
  await fill(page, { "New password": "another long one" });
  await submit(page);
  expect(await role()).toBe("viewer");
  await server.api("POST", "/auth/token", { username: "ann", password: "another long one" });

  await button(page, "Edit ann").click();
  server.cli("users", "set", "ann", "--role", "admin");
  await field(page, "Role").selectOption("operator");
  await refused(page, "The role is now “admin”");
  await accessible(page);
  expect(await role()).toBe("admin");
  await submit(page);
  expect(await role()).toBe("operator");
});

test("stale forms of variables and pools lose nobody's change", async ({ page, server }) => {
  const value = (key: string) => server.cli("variables", "get", key, "--show-secrets").trim();
  server.cli("variables", "set", "region", "north");
  server.cli("variables", "set", "api_token", "first-token");
  await page.goto("/admin/variables");
  await button(page, "Edit region").click();
  server.cli("variables", "set", "region", "south");
  await fill(page, { Description: "Where" });
  await submit(page);
  expect(await server.api("GET", "/api/v2/variables/region")).toMatchObject({ value: "south", description: "Where" });

  await button(page, "Edit region").click();
  server.cli("variables", "set", "region", "east");
  await fill(page, { Value: "west" });
  await refused(page, "The value is now “east”");
  await expect(field(page, "Value")).toHaveValue("west");
  await button(page, "Cancel").click();
  expect(value("region")).toBe("east");

  await button(page, "Edit api_token").click();
  await field(page, "Value").pressSequentially("x");
  await page.keyboard.press("Backspace");
  await submit(page);
  expect(value("api_token")).toBe("first-token");
  await button(page, "Edit api_token").click();
  await field(page, "Value").pressSequentially("typed-token");
  server.cli("variables", "set", "api_token", "second-token");
  await refused(page, "hidden value");
  expect(value("api_token")).toBe("second-token");
  await submit(page);
  expect(value("api_token")).toBe("typed-token");

  server.cli("pools", "set", "p", "1");
  await page.getByRole("link", { name: "Pools" }).click();
  await button(page, "Edit p").click();
  server.cli("pools", "set", "p", "5");
  await fill(page, { Description: "Few" });
  await submit(page);
  await button(page, "Edit p").click();
  await server.api("PATCH", "/api/v2/pools/p", { description: "Many" });
  await fill(page, { Description: "Some" });
  await refused(page, "The description is now “Many”");
  expect(await server.api("GET", "/api/v2/pools/p")).toMatchObject({ slots: 5, description: "Many" });
});

test("a stale form of a connection keeps newer fields, and types no password for another host", async ({
  page,
  server,
}) => {
  const connection = { connection_id: "shop", conn_type: "postgres" };
  const moveTo = (host: string) =>
    server.api("PATCH", "/api/v2/connections/shop", { ...connection, host, password: `for-${host}` });
  const stored = () => JSON.parse(server.cli("connections", "get", "shop", "--show-secrets", "--json"));
  await server.api("POST", "/api/v2/connections", { ...connection, host: "one.invalid" });
  await page.goto("/admin/connections?open=shop");
  await fill(page, { Description: "The shop" });
  await moveTo("two.invalid");
  await submit(page);
  expect(stored()).toMatchObject({ host: "two.invalid", password: "for-two.invalid", description: "The shop" });

  await button(page, "Edit shop").click();
  await fill(page, { Password: "a newer one" });
  await moveTo("three.invalid");
  await refused(page, "The host is now “three.invalid”");
  expect(stored()).toMatchObject({ host: "three.invalid", password: "for-three.invalid" });
});

test("a connection's file is a database, with no stray space", async ({ page, server, clustered }) => {
  await page.goto("/admin/connections?add=duckdb");
  await fill(page, { Name: "lake", File: "orders.csv" });
  // A server with workers opens no file that they have not claimed.
  await refused(page, clustered ? "no worker has orders.csv" : "not a database", "Test");
  await fill(page, { File: "lake.duckdb " });
  await button(page, "Test").click();
  await expect(page.getByText("Connection lake works.")).toBeVisible();
  await submit(page);
  expect((await server.api("GET", "/api/v2/connections/lake")).host).toBe("lake.duckdb");
  expect(existsSync(`${server.dir}/lake.duckdb `)).toBe(false);
});

test("a note does not replace another person's unseen", async ({ page, server }) => {
  await server.run("d", { id: "r", until: "success" });
  await page.goto("/dags/d/runs/r?task=a");
  for (const [of, url] of [
    ["run", "/api/v2/dags/d/dagRuns/r"],
    ["task", "/api/v2/dags/d/dagRuns/r/taskInstances/a"],
  ] as const) {
    await choose(page, of, "Add a note");
    await fill(page, { Note: "Mine" });
    await server.api("PATCH", url, { note: "Theirs" });
    await refused(page, "The note is now “Theirs”");
    expect((await server.api("GET", url)).note).toBe("Theirs");
    await fill(page, { Note: "Theirs, and mine" });
    await submit(page);
    expect((await server.api("GET", url)).note).toBe("Theirs, and mine");
  }
});

test("a viewer changes their own password, and stays logged in", async ({ page, server, loginAs }) => {
  const logIn = (password: string) => server.api("POST", "/auth/token", { username: "viewer", password });
  await loginAs("viewer");
  await page.goto("/admin");
  await button(page, "Change password").click();
  await fill(page, {
    "Old password": "a guess",
    "New password": "my own password",
    "Confirm the new password": "typo",
  });
  await refused(page, "do not match");
  await fill(page, { "Confirm the new password": "my own password" });
  await refused(page, "old password is wrong");
  await accessible(page);
  await fill(page, { "Old password": password });
  await button(page, "Save").click();
  await submit(page, "Done");
  await logIn("my own password");
  await expect(logIn(password)).rejects.toThrow("401");
  await page.reload();
  await expect(page.getByRole("heading", { name: "Settings" })).toBeVisible();
});

test("the audit log says what was made and by which token, for how long, and is searched", async ({ page, server }) => {
  const { token } = await server.api("POST", "/api/pintail/tokens", { name: "deploy" });
  const data = { username: "ann", role: "operator", password };
  await expect(
    await page.request.post("/api/pintail/users", { data, headers: { Authorization: `Bearer ${token}` } }),
  ).toBeOK();
  await page.goto("/admin/audit");
  await expect(page.getByText("kept for 90 days")).toBeVisible();
  await page.getByRole("searchbox").fill("DEPLOY");
  await expect(page.locator("tbody tr")).toHaveText([
    /with token deploy.*user ann, role operator/,
    /Make an API token.*deploy/,
  ]);
  await accessible(page);
  server.cli("users", "token", "ann", "--name", "nightly");
  await page.getByRole("searchbox").fill("nightly");
  await expect(page.locator("tbody tr")).toHaveText([/Made an API token for ann.*token nightly/]);
  await page.getByRole("searchbox").fill("deploy nobody");
  await expect(page.getByText("No entry matches")).toBeVisible();
});
