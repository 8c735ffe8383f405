import { button, expect, fill, login, submit, test } from "./fixtures";
import { run } from "./querying";
import { password } from "./server";

test.use({
  files: {
    "pintail.yaml": "connections:\n  lake: {conn_type: duckdb, host: lake.duckdb}\n",
    "dags/shop.yaml": `tasks: {orders: {transform: "SELECT 'teal' AS duck", conn_id: lake, output_table: orders}}`,
  },
});

test("a reader queries the tables of their own connections, and nothing else", async ({ page, server }) => {
  await server.run("shop", { until: "success" });
  await page.goto("/admin/users");
  await button(page, "Add user").click();
  await fill(page, { Name: "reader", "May read": " lake, ", Password: password });
  await submit(page);
  await expect(page.getByRole("row", { name: /^reader/ })).toContainText("reads lake");

  await login(page, "reader");
  await page.goto("/");
  await page.getByRole("link", { name: "Query" }).click();
  const side = page.getByRole("complementary", { name: "Connection and tables" });
  await expect(side.getByRole("option")).toHaveText(["lake"]);
  await expect(side).toContainText("orders");

  await run(page, "DELETE FROM orders");
  await expect(page.getByRole("alert")).toContainText("read-only");
  await run(page, "FROM read_text('pintail.yaml')");
  await expect(page.getByRole("alert")).toContainText("read_text");
  await run(page, "FROM orders");
  await expect(page.getByRole("region", { name: "SQL and results" })).toContainText("teal");

  await page.goto("/query?conn=duckdb_default");
  await expect(side.getByLabel("Connection")).toHaveValue("duckdb_default");
  await expect(side.getByRole("alert")).toBeVisible();
});
