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
  },
});

test("a backfill is previewed, followed and cancelled", async ({ page, server, loginAs }) => {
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
  await expect(row).toContainText(/2 succeeded.*2 failed.*1 running/);
  server.write({ go: "" });
  await expect(row).toContainText(/3 succeeded.*2 failed$/);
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
