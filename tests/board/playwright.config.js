import { defineConfig } from "@playwright/test";

export default defineConfig({
  outputDir: "../../target/board-tests",
  // The benchmark and the screenshots share the harness, and are no tests.
  testMatch: process.env.BOARD_SUITE ?? "*.spec.js",
  reporter: [["list"], ["./harness/count.js"]],
  workers: 1,
  forbidOnly: Boolean(process.env.CI),
  // These only end a hang: the machine may be running every other test meanwhile.
  timeout: 300_000,
  expect: { timeout: Number(process.env.PATIENCE_MS ?? 60_000) },
  use: {
    actionTimeout: Number(process.env.PATIENCE_MS ?? 60_000),
    viewport: { width: 1280, height: 800 },
    timezoneId: "Europe/Oslo",
    reducedMotion: "reduce",
    screenshot: "only-on-failure",
    launchOptions: { executablePath: process.env.CHROMIUM, args: ["--disable-gpu"] },
  },
});
