import { accessible, button, expect, field, fill, submit, test } from "./fixtures";

test.use({
  files: {
    "dags/strict.yaml": `params:
  ids: {type: array, default: [1], items: {type: integer}}
  target: {type: object, default: {host: a}, required: [host]}
  code: {default: abc, pattern: "^[a-z]+$"}
  day: {type: [string, integer], format: date, default: 1}
tasks: {a: {empty: true}}
`,
    "dags/menus.yaml": `params:
  size: {default: null, enum: [null, 10, 20]}
  limit: {default: 10, enum: [null, 10, 20]}
  mixed: {default: 1, enum: [1, 2.5, x]}
tasks: {a: {empty: true}}
`,
  },
});

test("Trigger puts each refusal beside its field", async ({ page, server }) => {
  await server.api("POST", "/api/v2/dags/strict/dagRuns", { dag_run_id: "taken", logical_date: "2024-01-01T00:00Z" });
  await page.setViewportSize({ width: 375, height: 700 });
  await page.goto("/dags/strict");
  await button(page, "Trigger").click();
  const trigger = () => page.getByRole("dialog").getByRole("button", { name: "Trigger" }).click();
  await fill(page, { ids: '["x"]', target: "{}", code: "A1", day: "2024-02-30" });
  await trigger();
  const faults = { ids: /want integer/, target: /missing.*host/, code: /does not match/, day: /not valid.*date/ };
  for (const [name, fault] of Object.entries(faults))
    await expect(field(page, name)).toHaveAccessibleDescription(fault);
  await expect(field(page, "ids")).toBeFocused();
  await expect(page.getByRole("alert")).toHaveCount(0);
  await accessible(page);
  await fill(page, { ids: "[2]" });
  await expect(field(page, "ids")).toHaveAttribute("aria-invalid", "false");
  await expect(field(page, "code")).toHaveAttribute("aria-invalid", "true");
  await fill(page, { target: '{"host": "b"}', code: "b", day: "2024-02-29" });

  const more = page.getByText("Logical date, run id and note");
  for (const [name, wrong, fault] of [
    ["Logical date", "2024-01-01T00:00", /already has a run for that/],
    ["Run id", "taken", /already has a run taken/],
    ["Run id", "a b", /letters, digits/],
  ] as const) {
    if (await field(page, name).isHidden()) await more.click();
    await fill(page, { [name]: wrong });
    await more.click();
    await trigger();
    await expect(field(page, name)).toBeFocused();
    await expect(field(page, name)).toHaveAccessibleDescription(fault);
    await fill(page, { [name]: "" });
  }
  await submit(page, "Trigger");
  expect((await server.api("GET", "/api/v2/dags/strict/dagRuns")).total_entries).toBe(2);
});

test("Trigger takes every choice of its menus", async ({ page, server }) => {
  await page.goto("/dags/menus");
  for (const conf of [
    { size: 10, limit: null, mixed: 2.5 },
    { size: null, limit: 20, mixed: "x" },
  ]) {
    await button(page, "Trigger").click();
    for (const [name, value] of Object.entries(conf))
      await field(page, name).selectOption({ label: `${value ?? "None"}` });
    await submit(page, "Trigger");
    expect((await server.api("GET", "/api/v2/dags/menus/dagRuns?order_by=-id")).dag_runs[0].conf).toEqual(conf);
  }
});
