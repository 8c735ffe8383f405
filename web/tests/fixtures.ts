import AxeBuilder from "@axe-core/playwright";
import { test as base, expect, type Page } from "@playwright/test";

import { withPostgres } from "./postgres";
import { password, Server } from "./server";

export { expect };

/** Markup that would open a dialog, and so fail the test, if a page took it for HTML. */
export const markup = "<img src=x onerror=alert(1)><script>alert(1)</script>";

interface Fixtures {
  /** The project's files, as in `test.use({ files })`. */
  files: Record<string, string>;
  /** Puts the store on PostgreSQL, and starts a worker. */
  clustered: boolean;
  /** Where the store is, if not on SQLite. */
  databaseUrl: string;
  server: Server;
  /** Logs the page in as a user who has that role. It starts as the admin. */
  loginAs: (role: "viewer" | "operator") => Promise<void>;
}

export const test = base.extend<Fixtures>({
  files: [{}, { option: true }],
  clustered: [false, { option: true }],
  databaseUrl: ({ clustered }, use) => (clustered ? withPostgres(use) : use("")),
  server: async ({ files, databaseUrl, clustered }, use) => {
    const server = new Server(databaseUrl);
    server.write({ "pintail.yaml": "", "dags/.keep": "", ...files });
    await server.start();
    if (clustered) server.startWorker();
    await use(server);
    await server.remove();
  },
  baseURL: ({ server }, use) => use(server.url),
  // Every test also fails on a script error, a breach of the security policy, or a request to another host.
  page: async ({ page, server }, use) => {
    const faults: string[] = [];
    page.on("pageerror", (error) => faults.push(String(error)));
    page.on("dialog", (dialog) => faults.push(`a dialog said ${dialog.message()}`));
    page.on("console", (line) => /Content.Security.Policy/.test(line.text()) && faults.push(line.text()));
    page.on("request", (request) => new URL(request.url()).origin !== server.url && faults.push(request.url()));
    await login(page, "admin");
    await use(page);
    expect(faults).toEqual([]);
  },
  loginAs: ({ page, server }, use) =>
    use(async (role) => {
      await server.api("POST", "/api/pintail/users", { username: role, role, password });
      await login(page, role);
    }),
});

export async function login(page: Page, username: string) {
  await expect(await page.request.post("/api/pintail/login", { data: { username, password } })).toBeOK();
}

export const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });

/** A field of the dialog that is open. */
export const field = (page: Page, label: string) => page.getByRole("dialog").getByLabel(label, { exact: true });

export async function fill(page: Page, values: Record<string, string>) {
  for (const [label, value] of Object.entries(values)) await field(page, label).fill(value);
}

/** Presses a button of the dialog, and waits for it to close. */
export async function submit(page: Page, verb = "Save") {
  await page.getByRole("dialog").getByRole("button", { name: verb, exact: true }).click();
  await expect(page.getByRole("dialog")).toHaveCount(0);
}

/** Picks from the menu of more actions. */
export async function choose(page: Page, of: "run" | "task", name: string) {
  await button(page, `More actions on the ${of}`).click();
  await page.getByRole("menuitem", { name }).click();
}

/** Fails on any serious violation that axe-core finds, in either theme. */
export async function accessible(page: Page) {
  for (const colorScheme of ["dark", "light"] as const) {
    await page.emulateMedia({ colorScheme });
    const axe = new AxeBuilder({ page }).setLegacyMode();
    const { violations } = await (colorScheme === "dark" ? axe.withRules("color-contrast") : axe).analyze();
    const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
    expect(serious.flatMap(({ id, nodes }) => nodes.map((node) => `${colorScheme} ${id}: ${node.html}`))).toEqual([]);
  }
}
