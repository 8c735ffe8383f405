import { accessible, expect, test } from "./fixtures";

test.use({
  files: {
    "include/orders.csv": "id,region,amount\n1,north,5\n2,south,7\n3,south,1\n",
    "dags/shop.yaml": `
tasks:
  orders: {load: include/orders.csv, output_table: raw.orders}
  sales:
    transform: SELECT region, sum(amount) AS total FROM {{ ref('orders') }} GROUP BY ALL
    output_table: sales
    checks: {columns: {region: {unique: true}}}
  note:
    sql: COMMENT ON COLUMN sales.total IS 'Before tax'
    depends_on: sales
`,
    "dags/report.yaml": `
tasks:
  best: {transform: SELECT max(total) AS most FROM sales, output_table: best}
  big: {transform: SELECT region FROM sales WHERE total > 5, output_table: big}
`,
  },
});

test("a table shows its columns, rows and lineage", async ({ page, server, loginAs }, info) => {
  await loginAs("viewer");
  await server.run("shop", { id: "first" });
  await page.goto("/assets?asset=table://duckdb_default/sales");
  const panel = page.getByRole("complementary", { name: "Asset" });
  const region = (name: string) => panel.getByRole("region", { name, exact: true });
  await expect(region("Columns").getByRole("row")).toHaveText([/Name/, "regionVARCHAR", "totalHUGEINTBefore tax"]);
  await expect(region("Checks")).toContainText("region.unique");
  await expect(region("Preview")).toContainText("2 rows");
  await expect(region("Preview")).toContainText("south");
  await expect(panel.getByRole("link", { name: "first" }).first()).toHaveAttribute(
    "href",
    "/dags/shop/runs/first?task=sales",
  );

  const lit = region("Lineage").locator("div[data-lit=true], button[data-lit=true]");
  await region("Columns").getByRole("button", { name: "total" }).click();
  await expect(lit).toHaveText(["amount", "total", "most", "big"]);
  await accessible(page);
  await page.screenshot({ path: info.outputPath("table.png") });

  await panel.getByRole("button", { name: "Columns of raw.orders" }).click();
  await panel.getByRole("group", { name: "raw.orders" }).getByRole("button", { name: "id", exact: true }).click();
  await page.reload();
  await expect(lit).toHaveText(["id"]);

  await panel.getByRole("link", { name: "best", exact: true }).first().click();
  await expect(region("Preview")).toContainText("once a task has made it");
  await expect(region("Columns")).toContainText("most");

  await page.getByRole("searchbox").fill("AMOUN");
  await page.locator(".assets-table").getByRole("link", { name: "amount" }).click();
  await expect(panel.getByRole("heading", { level: 2 })).toHaveText("raw.orders");
  await expect(lit).toHaveText(["amount", "total", "most", "big"]);
  await page.setViewportSize({ width: 420, height: 900 });
  await page.screenshot({ path: info.outputPath("narrow.png") });
});
