import { execFileSync } from "node:child_process";
import { join } from "node:path";

import { expect, test } from "./fixtures";

const [RUNS, TASKS, FRAMES] = [100, 1000, 200];
const tasks = Array.from({ length: TASKS }, (_, i) => `  load_table_number_${i}: {empty: true}\n`).join("");

/** Copies one real run, with states at random, which is the most work to draw. */
const multiply = `
  CREATE TEMP TABLE copies AS SELECT runs.* FROM generate_series(2, ${RUNS}), runs;
  UPDATE copies SET run_key = printf('%013xcopy', started_at - rowid), run_id = 'r' || rowid, run_after = run_after - rowid * 86400000000;
  CREATE TEMP TABLE theirs AS SELECT its.* FROM copies CROSS JOIN task_instances its;
  UPDATE theirs SET run_key = (SELECT run_key FROM copies WHERE copies.rowid = (theirs.rowid - 1) / ${TASKS} + 1),
    state = CASE abs(random()) % 6 WHEN 0 THEN 'failed' WHEN 1 THEN 'skipped' WHEN 2 THEN 'upstream_failed' ELSE state END;
  INSERT INTO runs SELECT * FROM copies;
  INSERT INTO task_instances SELECT * FROM theirs;`;

test.use({ files: { "dags/wide.yaml": `tasks:\n${tasks}` } });

test("scrolling a grid of 100 runs by 1,000 tasks", async ({ page, server, browser }) => {
  await server.run("wide", { until: "success" });
  execFileSync("sqlite3", ["-bail", join(server.dir, ".pintail/pintail.db"), multiply]);
  await page.goto(`/dags/wide/grid?runs=${RUNS}`);
  const grid = page.getByRole("treegrid");
  await expect(grid.locator(".grid-run")).toHaveCount(RUNS);

  // Frames a second depend on what else the machine is doing, and the browser's CPU time much less.
  const session = await browser.newBrowserCDPSession();
  const cpuSeconds = async () =>
    (await session.send("SystemInfo.getProcessInfo")).processInfo.reduce((sum, { cpuTime }) => sum + cpuTime, 0);

  for (const [name, left, top] of [
    ["down, 40 px a frame", 0, 40],
    ["down, 120 px a frame", 0, 120],
    ["across, 5 px a frame", -5, 0],
  ] as const) {
    await grid.evaluate((frame) => frame.scrollTo(frame.scrollWidth, 0));
    await page.waitForTimeout(2000);
    const cpuBefore = await cpuSeconds();
    const seconds = await grid.evaluate(
      async (frame, { left, top, frames }) => {
        const started = performance.now();
        for (let i = 0; i < frames; i++) {
          frame.scrollBy(left, top);
          await new Promise(requestAnimationFrame);
        }
        return (performance.now() - started) / 1000;
      },
      { left, top, frames: FRAMES },
    );
    const cpu = (1000 * ((await cpuSeconds()) - cpuBefore)) / FRAMES;
    console.log(
      `| Grid, ${name} | ${(FRAMES / seconds).toFixed()} frames a second | ${cpu.toFixed(1)} ms of CPU a frame |`,
    );
  }
});
