import { readFileSync } from "node:fs";

import type { Page } from "@playwright/test";

export const editorOf = (page: Page) => page.getByRole("textbox", { name: "SQL" });

/** Puts SQL in the Query page's editor, in place of what is there. */
export async function write(page: Page, sql: string) {
  await editorOf(page).press("ControlOrMeta+a");
  await page.keyboard.press("Delete");
  await page.keyboard.insertText(sql);
}

export async function run(page: Page, sql: string) {
  await write(page, sql);
  await page.keyboard.press("Control+Enter");
}

export async function downloaded(page: Page): Promise<string> {
  const saved = page.waitForEvent("download");
  await page.getByRole("button", { name: "Download CSV" }).click();
  return readFileSync(await (await saved).path(), "utf8");
}
