import { accessible, expect, markup, test } from "./fixtures";

const odd = `s3://bucket/${markup}`;

test.use({
  files: {
    "include/orders.csv": "id\n1\n",
    "dags/ingest.yaml": `tasks:\n  fetch: {load: include/orders.csv, output_table: orders, outlets: ["${odd}"]}\n`,
    "dags/report.yaml": `
schedule: {assets: ["table://duckdb_default/orders"]}
tasks:
  total: {transform: SELECT count(*) AS n FROM orders, output_table: totals}
`,
  },
});

test("assets show who makes and reads them, and their changes", async ({ page, server, loginAs }) => {
  await loginAs("operator");
  await page.goto("/tables");
  const row = (name: string) => page.getByRole("row").filter({ has: page.getByRole("link", { name, exact: true }) });
  await expect(row("include/orders.csv").getByRole("cell")).toHaveText([/orders/, "–", "ingest", "–"]);
  const orders = row("orders duckdb_default");
  await expect(orders.getByRole("cell")).toHaveText([/orders/, "ingest", "report", "–"]);
  await server.run("ingest", { id: "first" });
  await expect(row("totals duckdb_default")).toContainText("just now");

  await orders.getByRole("link").first().click();
  await page.reload();
  const panel = page.getByRole("complementary", { name: "Asset" });
  await expect(panel.getByRole("region", { name: "Read by" })).toContainText("reportscheduled on ittotal");
  await accessible(page);

  await panel.getByRole("button", { name: "Post event" }).click();
  const dialog = page.getByRole("dialog");
  await expect(dialog).toContainText("may start a run of report");
  await dialog.getByLabel("Extra").fill("[1]");
  await dialog.getByRole("button", { name: "Post" }).click();
  await expect(dialog.getByRole("alert")).toContainText("must be a JSON object");
  await dialog.getByLabel("Extra").fill(`{"id": 9007199254740993, "note": "${markup}"}`);
  await dialog.getByRole("button", { name: "Post" }).click();
  const changes = panel.getByRole("list", { name: "Changes" });
  await expect(changes.getByRole("listitem").first()).toContainText(`{"id":9007199254740993,"note":"${markup}"}`);
  await expect.poll(async () => (await server.api("GET", "/api/v2/dags/report/dagRuns")).total_entries).toBe(2);
  const started = changes.getByRole("link", { name: "Started a run of report" });
  await expect(started).toHaveCount(2);
  await started.first().click();
  const { dag_runs } = await server.api("GET", "/api/v2/dags/report/dagRuns?order_by=-id");
  await expect(page).toHaveURL(`/dags/report/runs/${dag_runs[0].dag_run_id}`);
  await page.goBack();
  await changes.getByRole("link", { name: "ingest › fetch" }).click();
  await expect(page).toHaveURL("/dags/ingest/runs/first?task=fetch");

  await loginAs("viewer");
  await page.goto("/tables");
  await page.getByRole("searchbox").fill("ONERROR");
  await expect(page.getByRole("row")).toHaveCount(2);
  await page.getByRole("link", { name: odd }).click();
  await expect(panel.getByRole("heading", { level: 2 })).toHaveText(odd);
  await expect(changes.getByRole("listitem")).toHaveCount(1);
  await expect(page.getByRole("button", { name: "Post event" })).toBeHidden();
  await page.keyboard.press("Escape");
  await expect(panel).toBeHidden();
  await expect(page.getByRole("link", { name: odd })).toBeFocused();

  await page.getByRole("searchbox").fill("nothing");
  await expect(page.getByRole("heading", { name: "Nothing matches" })).toBeVisible();
  const names = Array.from({ length: 60 }, (_, i) => `nothing${i + 10}`);
  server.write({ "dags/many.yaml": `tasks:\n  a: {empty: true, outlets: [${names}]}\n` });
  await page.getByRole("button", { name: "Next page" }).click();
  await expect(page.getByRole("row").nth(1)).toContainText("nothing60");
  await expect(page.getByRole("button", { name: "Next page" })).toBeDisabled();
});
