import { accessible, button, expect, field, fill, submit, test } from "./fixtures";

test.use({
  files: {
    "dags/daily.yaml": `schedule: "@daily"
start_date: 2024-01-01
paused: true
params: {least: 1, code: {default: abc, pattern: "^[a-z]+$"}}
tasks:
  a: {bash: "while [ {{ ds }} = 2024-01-03 ] && [ ! -e go ]; do sleep 0.05; done"}
`,
    "dags/berlin.yaml": `schedule: "@daily"
timezone: Europe/Berlin
start_date: 2024-01-01
paused: true
tasks:
  a: {bash: "echo {{ ds }} >> days"}
`,
    "dags/steps.yaml": `schedule: 1d
timezone: Europe/Berlin
start_date: 2024-07-01
paused: true
tasks: {a: {bash: "echo {{ ds }} >> days"}}
`,
    "dags/appends.yaml": `schedule: "@daily"
start_date: 2024-01-01
paused: true
max_active_runs: 1
tasks:
  add: {transform: "SELECT 1 AS n", output_table: ledger, if_exists: append}
  after: {bash: "[ {{ ds }} != 2024-01-02 ]", depends_on: add}
`,
  },
});

test("a backfill is previewed, followed, cancelled and resumed", async ({ page, server, loginAs }) => {
  await page.goto("/dags/daily/backfills");
  await button(page, "New backfill").click();
  await fill(page, { From: "2024-01-01T00:00", To: "2023-01-01T00:00" });
  await expect(page.getByRole("alert")).toContainText("ends before it starts");
  await expect(button(page, "Start")).toBeDisabled();
  await fill(page, { To: "2024-01-05T00:00", code: "A1" });
  await expect(field(page, "code")).toHaveAccessibleDescription(/does not match/);
  await expect(page.getByRole("alert")).toHaveCount(0);
  await fill(page, { "Runs at a time": "1", least: "20", code: "abc" });
  const dates = page.getByRole("list", { name: "Dates that will run" }).getByRole("listitem");
  await expect(dates).toContainText([1, 2, 3, 4, 5].map((day) => `2024-01-0${day} 00:00:00`));
  await accessible(page);
  await submit(page, "Start");

  const row = page.getByRole("listitem").filter({ has: page.getByRole("progressbar") });
  await expect(row).toContainText(/2 succeeded.*1 running.*2 queued/);
  await accessible(page);
  expect((await server.api("GET", "/api/v2/backfills/1")).dag_run_conf).toEqual({ least: 20, code: "abc" });

  await loginAs("viewer");
  await page.reload();
  await expect(row).toContainText("2 queued");
  await expect(page.getByRole("button", { name: /backfill/ })).toHaveCount(0);

  await loginAs("operator");
  await page.reload();
  await button(page, "Cancel backfill 1").click();
  await submit(page, "Stop the backfill");
  await expect(row).toContainText(/2 succeeded.*1 running.*2 cancelled/);
  server.write({ go: "" });
  await expect(row).toContainText(/3 succeeded\s*2 cancelled/);
  await expect(row.getByRole("img")).toHaveAccessibleName("Cancelled");
  await expect(button(page, "Cancel backfill 1")).toBeHidden();
  await accessible(page);

  await button(page, "Resume backfill 1").click();
  await submit(page, "Resume");
  await expect(row).toContainText(/5 succeeded$/);
  await expect(row.getByRole("img")).toHaveAccessibleName("Success");
});

test("the backfill form warns of the appends that it would repeat", async ({ page, server }) => {
  const range = { From: "2024-01-01T00:00", To: "2024-01-02T00:00" };
  const dates = page.getByRole("list", { name: "Dates that will run" }).getByRole("listitem");
  await page.goto("/dags/appends/backfills");
  await button(page, "New backfill").click();
  await fill(page, range);
  await expect(dates).toHaveCount(2);
  await expect(page.getByRole("alert")).toHaveCount(0);
  await submit(page, "Start");
  await expect(page.getByText(/1 succeeded\s*1 failed/)).toBeVisible();
  expect((await server.api("GET", "/api/v2/backfills/1")).max_active_runs).toBe(1);

  await button(page, "New backfill").click();
  await fill(page, { ...range, To: "2024-01-03T00:00" });
  await field(page, "What to run").selectOption("All runs");
  await expect(dates).toHaveText([/appends again$/, /appends again$/, /ds 2024-01-03$/]);
  await expect(page.getByRole("alert")).toContainText("2 appends to ledger will be repeated.");
  await accessible(page);
  await field(page, "What to run").selectOption("Missing and failed runs");
  await expect(dates).toHaveText([/ds 2024-01-02goes on from its failure$/, /ds 2024-01-03$/]);
  await expect(page.getByRole("alert")).toHaveCount(0);
});

test("ds is what the tasks get where whole days ignore the clocks", async ({ page, server }) => {
  await page.goto("/dags/steps/backfills");
  await button(page, "New backfill").click();
  await fill(page, { From: "2024-12-01T00:00", To: "2024-12-02T00:00" });
  await expect(page.getByRole("list", { name: "Dates that will run" })).toHaveText("2024-12-01 23:00:00ds 2024-12-02");
  await submit(page, "Start");
  await expect(page.getByText("1 succeeded")).toBeVisible();
  expect(server.read("days")).toBe("2024-12-02\n");
});

test("dates are in the DAG's zone, and ds is what the tasks get", async ({ page, server }) => {
  await page.goto("/dags/berlin/backfills");
  await button(page, "New backfill").click();
  await expect(field(page, "From")).toHaveAccessibleDescription(/Europe\/Berlin/);
  // The clocks go forward on 31 March.
  await fill(page, { From: "2024-03-25T00:00", To: "2024-04-07T00:00" });
  const days = Array.from({ length: 14 }, (_, i) => new Date(Date.UTC(2024, 2, 25 + i)).toISOString().slice(0, 10));
  const dates = page.getByRole("list", { name: "Dates that will run" }).getByRole("listitem");
  await expect(dates).toHaveText(days.map((day) => `${day} 00:00:00ds ${day}`));
  await submit(page, "Start");
  const row = page.getByRole("listitem").filter({ has: page.getByRole("progressbar") });
  await expect(row).toContainText(/2024-03-25 00:00:00 → 2024-04-07 00:00:00 Europe\/Berlin.*14 succeeded/);
  expect(server.read("days").trim().split("\n").sort()).toEqual(days);

  await button(page, "Trigger").click();
  await page.getByText("Logical date, run id and note").click();
  await expect(field(page, "Logical date")).toHaveAccessibleDescription(/Europe\/Berlin/);
  await fill(page, { "Logical date": "2024-10-27T00:30", "Run id": "late" });
  await expect(page.getByRole("dialog").getByRole("status")).toHaveText("ds will be 2024-10-27.");
  await submit(page, "Trigger");
  expect((await server.api("GET", "/api/v2/dags/berlin/dagRuns/late")).logical_date).toBe("2024-10-26T22:30:00Z");
});
