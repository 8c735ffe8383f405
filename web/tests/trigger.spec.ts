import { accessible, button, expect, field, submit, test } from "./fixtures";

test.use({
  files: {
    "dags/shop.yaml": `
tasks:
  orders: {transform: "FROM range(3) t(id)", output_table: orders}
  sales: {transform: "FROM {{ ref('orders') }}", output_table: sales}
  total: {transform: "SELECT count(*) AS n FROM {{ ref('sales') }}", output_table: total}
`,
    "dags/visits.yaml": `
tasks:
  visits:
    transform: FROM range(1) t(id) WHERE id > {{ high_water('id', -1) }}
    output_table: visits
    if_exists: append
`,
  },
});

test("Run from here runs a task and what follows it, on the tables that are there", async ({ page, server }) => {
  await server.run("shop", { id: "first", until: "success" });
  server.cli("query", "INSERT INTO orders VALUES (3), (4)");
  await page.goto("/dags/shop/runs/first?task=sales");
  await page.setViewportSize({ width: 360, height: 800 });
  await expect(button(page, "Run from here")).toBeVisible();
  await expect(button(page, "Close the task")).toBeInViewport({ ratio: 1 });
  await page.setViewportSize({ width: 1440, height: 900 });
  await button(page, "Run from here").click();
  await expect(field(page, "Only these tasks")).toHaveValue("sales+");
  await accessible(page);

  await field(page, "But not these").fill("nothing_such");
  await page.getByRole("dialog").getByRole("button", { name: "Trigger" }).click();
  await expect(page.getByRole("dialog").getByRole("alert")).toContainText("nothing_such");
  await field(page, "But not these").clear();
  await submit(page, "Trigger");
  await expect(page).toHaveURL(/runs\/manual/);
  await expect(page.getByRole("region", { name: "Run" })).toContainText("Success");
  await expect(button(page, "orders, Not in this run")).toBeVisible();
  await expect(page.getByTitle("Go to the next one")).toHaveText(["2 success"]);

  const { task_instances } = await server.api(
    "GET",
    `/api/v2/dags/shop/dagRuns/${page.url().split("/").pop()}/taskInstances`,
  );
  expect(task_instances.map(({ task_id }: { task_id: string }) => task_id).sort()).toEqual(["sales", "total"]);
  expect(server.cli("query", "SELECT 'rows: ' || n FROM total")).toContain("rows: 5");
});

test("a full refresh replaces an incremental table", async ({ page, server }) => {
  await server.run("visits", { id: "first", until: "success" });
  server.cli("query", "INSERT INTO visits VALUES (2)");
  await page.goto("/dags/visits/runs/first");
  await button(page, "Trigger").click();
  await page.getByRole("checkbox", { name: "Full refresh" }).check();
  await submit(page, "Trigger");
  await expect(page).toHaveURL(/runs\/manual/);
  await expect.poll(() => server.cli("query", "SELECT 'rows: ' || count(*) FROM visits")).toContain("rows: 1");
});
