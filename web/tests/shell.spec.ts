import { gzipSync } from "node:zlib";

import { accessible, expect, markup, test } from "./fixtures";
import { password } from "./server";

const quick = "tasks: {a: {empty: true}}\n";

test.use({
  files: {
    "dags/orders.yaml": `description: "${markup}"\ntags: [shop]\nschedule: "0 6 1 1 *"\nstart_date: 2090-01-01\n${quick}`,
    "dags/doomed.yaml": "tags: [lab]\ntasks: {a: {bash: exit 3}}\n",
  },
});

test("a stranger logs in, lands where the link led, and is sent back when the login ends", async ({ page, server }) => {
  await page.context().clearCookies();
  const scripts: Promise<Buffer>[] = [];
  page.on("response", (response) => response.url().endsWith(".js") && scripts.push(response.body()));
  await page.goto("/?tag=shop");
  await page.getByLabel("User name").fill("admin");
  await page.getByLabel("Password").fill("not the password");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("alert")).toContainText("password");
  await accessible(page);
  await page.getByLabel("Password").fill(password);
  await page.keyboard.press("Enter");
  await expect(page.getByRole("row")).toHaveText([/DAG/, /orders/]);
  expect(gzipSync(Buffer.concat(await Promise.all(scripts))).length).toBeLessThan(300_000);

  await page.getByRole("button", { name: "Log out" }).click();
  await page.getByLabel("User name").fill("admin");
  await page.getByLabel("Password").fill(password);
  await page.keyboard.press("Enter");
  await expect(page.getByRole("link", { name: "orders" })).toBeVisible();
  server.cli("users", "set", "admin", "--password", "another long password");
  await expect(page.getByRole("heading", { name: "Log in to Pintail" })).toBeVisible();
});

test("the list searches, filters, pauses and pages, with each view in the URL", async ({ page, server }) => {
  await server.run("doomed", { until: "failed" });
  await page.goto("/");
  const rows = page.locator("tbody tr");
  await expect(rows).toHaveText([/doomed/, /orders/]);
  await expect(rows.last()).toContainText(markup);
  await expect(rows.first().getByRole("link", { name: /^Failed: / })).toBeVisible();
  await accessible(page);

  await page.getByRole("button", { name: "Failed" }).click();
  await expect(rows).toHaveText([/doomed/]);
  await page.goBack();
  await page.getByRole("button", { name: "shop" }).click();
  await expect(rows).toHaveText([/orders/]);
  await page.getByLabel("Search DAGs").pressSequentially("DOOM");
  await page.getByRole("link", { name: "Show them all" }).click();

  await page.getByRole("switch", { name: "orders is active" }).press("Space");
  await expect.poll(async () => (await server.api("GET", "/api/v2/dags/orders")).is_paused).toBe(true);
  await page.getByRole("button", { name: "Paused" }).click();
  await page.reload();
  await expect(rows).toHaveText([/orders/]);

  server.write(Object.fromEntries(Array.from({ length: 30 }, (_, i) => [`dags/many_${i + 10}.yaml`, quick])));
  await page.getByRole("button", { name: "All", exact: true }).click();
  await expect(page.getByText("1–25 of 32")).toBeVisible();
  await page.getByRole("button", { name: "Next page" }).click();
  await expect(rows).toHaveCount(7);
});

test("changes arrive by themselves, across a crash of the server too", async ({ page, server }) => {
  await page.goto("/");
  const orders = page.getByRole("row", { name: /orders/ });
  await expect(orders).toContainText("None yet");
  server.write({ "dags/broken.yaml": "tasks:\n  a: {bsh: ls}\n" });
  await expect(page.getByText(/dags\/broken.yaml:2:\d+: .*bash/)).toBeVisible();
  await accessible(page);
  server.write({ "dags/broken.yaml": quick });
  await expect(page.getByText("not load")).toHaveCount(0);

  await server.kill();
  await expect(page.getByText("Reconnecting")).toBeVisible();
  server.cli("run", "orders");
  await server.start();
  await expect(orders.getByRole("link", { name: /^Success: / })).toHaveCount(1);
  await expect(page.getByText("Reconnecting")).toBeHidden();
  await server.run("orders");
  await expect(orders.getByRole("link", { name: /^Success: / })).toHaveCount(2);
});

test("a viewer on a phone has no controls, and chooses a theme and a time zone", async ({ page, loginAs }) => {
  await loginAs("viewer");
  await page.goto("/");
  const next = page.getByRole("row", { name: /orders/ }).locator("time");
  await expect(next).toHaveAttribute("title", "2090-01-01 15:00:00");
  await page.getByRole("button", { name: "Times: local" }).click();
  await page.getByRole("button", { name: "Theme: system" }).click();
  await page.getByRole("button", { name: "Theme: light" }).click();
  await page.reload();
  await expect(next).toHaveAttribute("title", "2090-01-01 06:00:00");
  await expect(page.locator("body")).toHaveCSS("background-color", "rgb(14, 17, 19)");

  await page.setViewportSize({ width: 375, height: 700 });
  await expect(page.getByRole("switch").or(page.getByRole("button", { name: /Trigger/ }))).toHaveCount(0);
  await expect(page.getByRole("navigation", { name: "Main" }).getByRole("link")).toHaveText([
    "DAGs",
    "Tables",
    "Settings",
  ]);
  expect(await page.getByRole("table").evaluate((table) => table.getBoundingClientRect().right)).toBeLessThan(375);
  await page.goto("/query");
  await expect(page.getByText("your role may not see it")).toBeVisible();
});
