import type { Page } from "@playwright/test";

import { accessible, expect, test } from "./fixtures";

const flaky = `tasks:
  first: {bash: sleep 0.2}
  flaky:
    bash: echo "try $AIRFLOW_CTX_TRY_NUMBER"; test $AIRFLOW_CTX_TRY_NUMBER -ge 3
    retries: 2
    retry_delay: 1s
    depends_on: [first]
`;
const mended = "tasks:\n  first: {bash: sleep 1}\n  last: {bash: test -e mended, depends_on: [first]}\n";
const items = `tasks:
  each:
    bash: test {{ item }} != 57
    expand: "{{ range(60) | list }}"
    retries: 1
    retry_delay: 0s
`;

test.use({ files: { "dags/flaky.yaml": flaky, "dags/mended.yaml": mended, "dags/items.yaml": items } });

const cellOf = (page: Page, name: string) => page.getByRole("gridcell", { name });

async function runDuration(page: Page) {
  const duration = await page.getByRole("region", { name: "Run" }).getByRole("definition").last().innerText();
  await expect(page.locator(".timeline-key")).toContainText(`${duration} from`);
  return duration;
}

test("a timeline shows every try and the waits, and each view gives one duration", async ({ page, server }) => {
  await server.run("flaky", { id: "r", until: "success" });
  await page.goto("/dags/flaky/runs/r/timeline");
  const cell = cellOf(page, "flaky: Success");
  await expect(cell).toHaveAccessibleName(
    /try 1 failed .*, waited .* to retry, try 2 failed .*, waited .* to retry, try 3 success/,
  );
  await expect(cell.locator(".timeline-bar")).toHaveCount(3);
  const ofRun = await runDuration(page);
  const ofTask = /Success, (.*?) from/.exec((await cell.getAttribute("aria-label"))!)![1]!;
  expect(ofTask).toMatch(/^([2-9]\.\d|\d\d) s$/); // It has both waits in it.
  await accessible(page);

  await cell.locator(".timeline-bar").nth(1).click();
  await expect(page.getByRole("group", { name: "Log" })).toContainText("try 2");
  await expect(page.locator(".task-status")).toContainText(ofTask);
  await page.getByRole("link", { name: "Graph" }).click();
  await expect(page.getByRole("button", { name: "flaky, Success" })).toContainText(ofTask);
  await page.getByRole("link", { name: "Grid" }).click();
  await expect(cellOf(page, `flaky in r: Success, ${ofTask}`)).toBeVisible();
  await expect(page.getByRole("link", { name: /^Run r,/ })).toHaveAccessibleName(new RegExp(`Success, ${ofRun}$`));
  await page.goto("/dags/flaky/durations?tasks=flaky");
  await expect(page.getByRole("link", { name: `Whole run ${ofRun}, flaky ${ofTask}` })).toBeVisible();
});

test("a run that is retried keeps its earlier tries apart", async ({ page, server }) => {
  await server.run("mended", { id: "r", until: "failed" });
  server.write({ mended: "" });
  server.cli("retry", "r");
  await page.goto("/dags/mended/runs/r/timeline");
  await expect(cellOf(page, "last: Success")).toHaveAccessibleName(/try 1 failed .*try 2 success/);
  await expect(page.getByText("Before the run started again")).toBeVisible();
  await expect(page.locator(".timeline-earlier .timeline-bar")).toHaveCount(2);
  await expect(page.locator(".timeline-track .timeline-bar")).toHaveCount(1);
  await runDuration(page);
});

test("a failed item is a link, and has its own tries", async ({ page, server }) => {
  await server.run("items", { id: "r", until: "failed" });
  await page.goto("/dags/items/runs/r/timeline?task=each");
  await page.getByRole("navigation", { name: "Failed items" }).getByRole("link", { name: "each[57]" }).click();
  await expect(page).toHaveURL(/task=each&map=57$/);
  await expect(page.getByRole("group", { name: "Error" })).toContainText("exit status 1");
  await page.getByRole("rowheader", { name: "each 60 items" }).click();
  await page.keyboard.press("Control+End");
  await expect(cellOf(page, "each[57]")).toHaveAccessibleName(/try 1 failed .*try 2 failed/);
});
