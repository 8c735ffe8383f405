import { accessible, expect, markup, test } from "./fixtures";

const nightly = `schedule: "@daily"
start_date: 2020-01-01
tasks:
  a: {bash: "test {{ ds }} '<' 2021"}
`;
const sound = "tags: [sales]\ndoc_md: The first docs\ntasks:\n  a: {sql: SELECT 1}\n";

test.use({ files: { "dags/report.yaml": sound } });

test("a backfill of old dates does not hide last night's failure", async ({ page, server }) => {
  const states = async () =>
    (await server.api("GET", "/api/pintail/runs?dag_id=nightly")).map(({ state }: { state: string }) => state);
  server.write({ "dags/nightly.yaml": nightly });
  await expect.poll(states).toEqual(["failed"]);
  await server.api("POST", "/api/v2/backfills", {
    dag_id: "nightly",
    from_date: "2020-01-01T00:00:00Z",
    to_date: "2020-01-12T00:00:00Z",
  });
  await expect.poll(states).toEqual([...Array<string>(12).fill("success"), "failed"]);
  const later = { logical_date: null, run_after: "2999-01-01T00:00:00Z" };
  await server.api("POST", "/api/v2/dags/nightly/dagRuns", later);

  await page.goto("/?only=failed");
  await expect(page.locator(".dags-last").getByRole("img")).toHaveAccessibleName("Failed");
  await page.getByRole("link", { name: "nightly" }).click();
  await expect(page.getByRole("region", { name: "Run" }).locator(".state-badge")).toHaveText("Failed");
  expect((await server.api("GET", "/api/v2/dags?last_dag_run_state=failed")).total_entries).toBe(1);
});

test("mistakes in templates and SQL show in the list and on the DAG's page", async ({ page, server, loginAs }) => {
  await loginAs("viewer");
  await page.goto("/");
  server.write({ "dags/report.yaml": `tasks:\n  a: {sql: "SELEC '${markup}'"}\n  b: {bash: "echo {{ dss }}"}\n` });
  await page.getByRole("link", { name: "2 mistakes" }).click();
  await expect(page.getByText(/dags\/report.yaml:2:\d+: .*syntax error/)).toContainText(markup);
  await accessible(page);
  await page
    .getByText(/dags\/report.yaml:3:\d+: .*dss/)
    .getByRole("link")
    .click();
  await expect(page).toHaveURL(/source\?file=.*&line=3$/);
  server.write({ "dags/report.yaml": sound });
  await expect(page.getByText("2 mistakes")).toBeHidden();
});

test("a broken DAG stays in the list, and its page has the error", async ({ page, server }) => {
  await server.run("report", { id: "r", until: "success" });
  await page.goto("/?tag=sales");
  server.write({ "dags/report.yaml": "tasks:\n  a: {sqll: SELECT 1}\n", "dags/new.yaml": "dag_id: fresh\ntasks: [\n" });
  await page.getByRole("link", { name: "Does not load" }).click();
  await expect(page.getByText(/dags\/report.yaml:2:\d+: .*sqll/)).toBeVisible();
  await expect(page.getByRole("button", { name: "a, Success" })).toBeVisible();

  await server.kill();
  await server.start();
  await page.goto("/");
  await expect(page.getByRole("link", { name: "Does not load" })).toHaveCount(2);
  await accessible(page);
  await page.getByRole("link", { name: "fresh" }).click();
  await expect(page.getByText(/dags\/new.yaml:\d/)).toBeVisible();
  server.write({ "dags/new.yaml": "dag_id: fresh\ntasks:\n  mended: {empty: true}\n" });
  await expect(page.getByRole("button", { name: "mended" })).toBeVisible();
  await expect(page.getByText("does not load")).toBeHidden();
});

test("an old run has the docs of its day", async ({ page, server }) => {
  await server.run("report", { id: "r", until: "success" });
  server.write({ "dags/report.yaml": sound.replace("first", "second") });
  await page.goto("/dags/report/docs");
  await expect(page.getByRole("article")).toHaveText("The second docs");
  await page.goto("/dags/report/runs/r");
  await page.getByRole("link", { name: "Docs" }).click();
  await expect(page.getByRole("article")).toHaveText("The first docs");
});
