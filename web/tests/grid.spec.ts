import { accessible, expect, test } from "./fixtures";

const start = "load_customer_orders_from_the_warehouse";
const ids = ["eu_daily", "eu_hourly", "us_daily", "us_hourly"].map((end) => `${start}_${end}`);
const named = `tasks:\n${ids.map((id) => `  ${id}: {empty: true}\n`).join("")}`;

test.use({ files: { "dags/one.yaml": "tasks:\n  a: {empty: true}\n", "dags/named.yaml": named } });

test("the grid keeps the chosen run", async ({ page, server }) => {
  for (let i = 0; i < 70; i++) await server.run("one", { id: `r${i}`, until: i === 69 ? "success" : undefined });
  const chosen = page.locator(".grid-run[aria-current]").getByRole("link");
  const expectChosen = async (id: string) => {
    await expect(chosen).toHaveAccessibleName(new RegExp(`^Run ${id},`));
    await chosen.click({ trial: true });
    await expect(chosen).toBeInViewport();
  };
  await page.goto("/dags/one/grid?runs=100");
  await page.getByRole("gridcell", { name: "a in r3:" }).click();
  await page.getByRole("link", { name: "Timeline" }).click();
  await expect(page).toHaveURL("/dags/one/runs/r3/timeline");
  await page.goBack();
  await expect(chosen).toBeInViewport();
  await expectChosen("r3");

  await page.getByRole("button", { name: "Close the task" }).click();
  await page.getByLabel("Runs to show").selectOption("25");
  await expect(page.locator(".grid-run")).toHaveCount(4);
  await expectChosen("r3");
  await accessible(page);
  await page.getByRole("button", { name: "Newer runs" }).click();
  await expect(page.locator(".grid-run a").first()).toHaveAccessibleName(/^Run r4,/);
  await expect(page.locator(".grid-run")).toHaveCount(25);

  await page.getByRole("link", { name: /^Run r9,/ }).click();
  await page.goBack();
  await expectChosen("r9");
  await page.goto("/dags/one/runs/r20");
  await page.getByRole("link", { name: "Grid" }).click();
  await expectChosen("r20");
});

test("long ids with a common start show where they differ", async ({ page, server }) => {
  await server.run("named", { id: "r", until: "success" });
  for (const width of [1440, 390]) {
    await page.setViewportSize({ width, height: 800 });
    for (const view of ["grid", "timeline", ""]) {
      await page.goto(`/dags/named/${view}`);
      await expect(page.getByRole(view ? "rowheader" : "button", { name: ids[1] })).toBeVisible();
      const uncut = await page.locator(".name").evaluateAll((names) =>
        names.map((name) =>
          [...name.children]
            .filter((part) => part.scrollWidth <= part.clientWidth)
            .map((part) => part.textContent)
            .join(""),
        ),
      );
      expect(uncut.sort()).toEqual(["eu_daily", "eu_hourly", "us_daily", "us_hourly"]);
    }
  }
});
