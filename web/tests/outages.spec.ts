import { button, expect, test } from "./fixtures";
import { password, Server } from "./server";

test.use({ files: { "dags/d.yaml": "tasks: {a: {empty: true}}\n" } });

test("a click while the server restarts is answered when it is back", async ({ page, server }) => {
  await page.goto("/admin/variables");
  await expect(page.getByText("No variables yet")).toBeVisible();
  let loads = 0;
  page.on("load", () => loads++);
  // Tables needs a script, and Pools only its data.
  for (const [link, away, back] of [
    ["Pools", "could not be loaded", page.getByText("default_pool")],
    ["Tables", "Waiting for the server", page.getByRole("heading", { name: "Tables", exact: true })],
  ] as const) {
    await server.kill();
    await expect(page.getByText("Reconnecting")).toBeVisible();
    await page.getByRole("link", { name: link }).click();
    await expect(page.getByText(away)).toBeVisible();
    await server.start();
    await expect(back).toBeVisible();
    await expect(page.getByText("Reconnecting")).toBeHidden();
  }
  expect(loads).toBe(0);
});

test("a script that was cut off is fetched again, and a broken one is reported", async ({ page }) => {
  await page.goto("/");
  await expect(page.getByRole("link", { name: "d", exact: true })).toBeVisible();
  await page.route("**/TablesPage-*.js", (route) => route.abort(), { times: 1 });
  await page.getByRole("link", { name: "Tables" }).click();
  await expect(page.getByRole("heading", { name: "Tables", exact: true })).toBeVisible();

  await page.route("**/AdminPage-*.js", (route) => route.abort());
  await page.getByRole("link", { name: "Admin" }).click();
  await expect(page.getByText("This page could not be shown")).toBeVisible();
});

test("logging out says so when it fails", async ({ page }) => {
  await page.goto("/");
  await expect(button(page, "Log out")).toBeVisible();
  await page.context().setOffline(true);
  await button(page, "Log out").click();
  await expect(page.getByRole("dialog", { name: "You are still logged in" })).toContainText("cannot be reached");
  await page.context().setOffline(false);
  await page.keyboard.press("Escape");
  await button(page, "Log out").click();
  await expect(page.getByRole("heading", { name: "Log in to Pintail" })).toBeVisible();
});

test("a login to another server on the host leaves this one's alone", async ({ page }) => {
  const other = new Server();
  other.write({ "pintail.yaml": "", "dags/.keep": "" });
  await other.start();
  try {
    const data = { username: "admin", password };
    await expect(await page.request.post(`${other.url}/api/pintail/login`, { data })).toBeOK();
    await page.goto("/");
    await expect(button(page, "Log out")).toBeVisible();
    await expect(await page.request.get(`${other.url}/api/pintail/me`)).toBeOK();
  } finally {
    await other.remove();
  }
});
