import { execSync } from "node:child_process";

import { defineConfig } from "@playwright/test";

export default defineConfig<{ clustered: boolean }>({
  testDir: "tests",
  projects: [
    { name: "test" },
    // The tests of what changes something run again on PostgreSQL, with a worker.
    { name: "postgres", testMatch: /(actions|backfills|edits|forms|assets)\.spec\.ts/, use: { clustered: true } },
    { name: "bench", testMatch: "*.bench.ts" },
  ],
  globalSetup: "./tests/build.ts",
  timeout: 120_000,
  expect: { timeout: 20_000 },
  workers: 1,
  forbidOnly: true,
  reporter: "list",
  use: {
    viewport: { width: 1440, height: 900 },
    locale: "en-GB",
    timezoneId: "Asia/Tokyo",
    reducedMotion: "reduce",
    actionTimeout: 20_000,
    launchOptions: {
      executablePath: process.env.CHROMIUM ?? execSync("command -v chromium").toString().trim(),
      args: ["--disable-gpu", "--disable-quic"],
    },
  },
});
