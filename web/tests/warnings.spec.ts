import { accessible, button, expect, test } from "./fixtures";

test.use({
  files: {
    "dags/shop.yaml": `
tasks:
  orders:
    transform: SELECT unnest([1, 1, 2]) AS id
    output_table: orders
    checks: {columns: {id: {unique: true, severity: warn}}}
`,
  },
});

test("a check's warning shows on the run, and leads to its task", async ({ page, server }) => {
  await server.run("shop", { id: "first", until: "success" });
  await page.goto("/dags/shop/runs/first");
  await button(page, "1 warning").click();
  await expect(page.getByRole("dialog")).toContainText("unique");
  await page.getByRole("dialog").getByRole("link", { name: "orders" }).click();
  const panel = page.getByRole("complementary", { name: "Task orders" });
  await expect(panel.getByRole("group", { name: "Warnings" })).toContainText("unique");
  await expect(panel).toContainText("3 rows");
  await accessible(page);
});
