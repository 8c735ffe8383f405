import { accessible, expect, test } from "./fixtures";
import { downloaded, run } from "./querying";

test.use({
  files: {
    "dags/files.yaml": `params: {rows: 5, kind: tsv}
tasks:
  table:
    transform: SELECT 'n' || range AS name, 'x' AS kind FROM range({{ params.rows }})
    output_table: names
  bare:
    export: "{{ ref('table') }}"
    to: out/bare.csv
    options: {header: false}
  odd:
    export: "{{ ref('table') }}"
    to: out/odd.dat
    format: "{{ params.kind }}"
  book:
    export: {First: SELECT 1 AS a, Second: "SELECT range AS b FROM range(150)"}
    to: out/book.xlsx
`,
    "dags/checked.yaml": `tasks:
  orders:
    transform: SELECT unnest(['paid', 'paid ', 'pa' || chr(160) || 'id', '', repeat('long', 100) || '!']) AS status
    checks: {columns: {status: {accepted: [paid]}}}
`,
  },
});

test("infinities, times with no zone and keys like integers are shown and saved as they are", async ({ page }) => {
  await page.goto("/query");
  await run(
    page,
    `SELECT unnest(['-0.5', 'inf', '-inf']::DOUBLE[]) AS x, TIMESTAMP '2026-03-01 10:00:00.5' AS t,
       {'10': [t], 'z': TIMESTAMPTZ '2026-03-01 10:00:00Z', '2': 1.50} AS s`,
  );
  const [time, nested] = [
    "2026-03-01 10:00:00.5",
    '{"10":["2026-03-01 10:00:00.5"],"z":"2026-03-01T10:00:00Z","2":1.50}',
  ];
  await expect(page.getByRole("row").nth(1).getByRole("cell")).toHaveText(["-0.5", time, nested]);
  const lines = ["-0.5", "Infinity", "'-Infinity"].map((x) => `${x},${time},"${nested.replaceAll('"', '""')}"\r\n`);
  expect(await downloaded(page)).toBe(`\uFEFFx,t,s\r\n${lines.join("")}`);
});

test("masking spares numbers and dates, is marked, and ends with its secret", async ({ page, server }) => {
  await server.api("POST", "/api/v2/variables", { key: "token_limit", value: "1000" });
  const sql = "SELECT 21000.50 AS n, DATE '1000-01-02' AS d, 'a1000' AS s, '***' AS stars";
  await page.goto("/query");
  await run(page, sql);
  await expect(page.getByRole("cell")).toHaveText(["21000.50", "1000-01-02", "a***", "***"]);
  await expect(page.getByRole("cell").filter({ has: page.getByLabel("A secret is masked") })).toHaveText(["a***"]);
  await expect(page.getByRole("main").getByRole("status")).toContainText("masked in 1 cell");

  await server.api("DELETE", "/api/v2/variables/token_limit");
  await run(page, sql);
  await expect(page.getByRole("cell")).toHaveText(["21000.50", "1000-01-02", "a1000", "***"]);
});

test("a preview reads a file as it was written, has every sheet, and follows later runs", async ({ page, server }) => {
  const panel = page.getByRole("complementary", { name: /^Task / });
  await server.run("files", { id: "r", until: "success" });
  for (const task of ["bare", "odd", "table"]) {
    await page.goto(`/dags/files/runs/r?task=${task}`);
    await expect(panel).toContainText("5 rows · 2 columns");
    await expect(panel.getByRole("cell").first()).toHaveText("n0");
  }
  for (const rows of [6, 120]) {
    await server.run("files", { until: "success", conf: { rows } });
    await expect(panel).toContainText(`${rows} rows · 2 columns`);
    await expect(panel).toContainText("This task left it with 5 rows");
  }

  await page.goto("/dags/files/runs/r?task=book");
  await expect(panel).toContainText("All rows of this sheet");
  await panel.getByRole("combobox", { name: "Sheet" }).selectOption("Second");
  await expect(panel).toContainText("150 rows · 1 column");
  await expect(panel.getByRole("columnheader")).toHaveText(["b BIGINT"]);
  await accessible(page);
});

test("a failed check shows what is wrong with each value", async ({ page, server }) => {
  await server.run("checked", { id: "r", until: "failed" });
  await page.goto("/dags/checked/runs/r?task=orders&tab=checks");
  const cells = page.getByRole("group", { name: /^Rows that fail/ }).getByRole("cell");
  await expect(cells).toHaveText(["paid␣", "pa⟨U+00A0⟩id", '""', `${"long".repeat(100)}!`]);
  await cells.first().click();
  await expect(page.getByRole("dialog")).toContainText("5 characters");
  await page.keyboard.press("Escape");
  await expect(page.getByRole("dialog")).toHaveCount(0);
  await expect(cells).toHaveCount(4);
});

test("columns are resized, and keys open a cell", async ({ page }) => {
  await page.goto("/query");
  await run(page, "SELECT range AS n, 'row ' || range AS s FROM range(50)");
  const header = page.getByRole("columnheader").first();
  const { x, y, width } = (await header.boundingBox())!;
  await page.mouse.move(x + width - 3, y + 10);
  await page.mouse.down();
  await page.mouse.move(x + 197, y + 10);
  await page.mouse.up();
  await page.getByRole("separator", { name: "Width of n" }).press("ArrowRight");
  await expect.poll(async () => Math.round((await header.boundingBox())!.width)).toBe(224);

  await page.getByRole("group", { name: "Results" }).focus();
  for (const key of ["ArrowDown", "ArrowRight", "Enter"]) await page.keyboard.press(key);
  await expect(page.getByRole("dialog").locator("pre")).toHaveText("row 1");
});

test.describe("on a phone", () => {
  test.use({ viewport: { width: 390, height: 800 }, hasTouch: true, permissions: ["clipboard-read"] });

  test("a long or nested cell opens whole and is copied", async ({ page }) => {
    await page.goto("/query");
    await run(page, "SELECT repeat('word ', 1000) || 'end ' AS s, {'b': [1.0], '1': 2} AS o");
    const dialog = page.getByRole("dialog");
    for (const [at, text] of [`${"word ".repeat(1000)}end `, '{\n  "b": [\n    1.0\n  ],\n  "1": 2\n}'].entries()) {
      await page.getByRole("cell").nth(at).tap();
      expect(await dialog.locator("pre").textContent()).toBe(text);
      await expect(dialog.getByRole("button", { name: "Copy" })).toBeInViewport();
      await dialog.getByRole("button", { name: "Copy" }).tap();
      expect(await page.evaluate(() => navigator.clipboard.readText())).toBe(text);
      await accessible(page);
      await dialog.getByRole("button", { name: "Close" }).tap();
    }
  });
});
