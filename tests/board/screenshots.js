// Pictures of a kept demo: those of the README or, with SCREENSHOTS set, every page in that folder.

import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "@playwright/test";
import { crawl } from "./harness/crawl.js";

const README = join(__dirname, "../../docs/images");
const LOOKS = [
  ["wide-light", 1280, "light"],
  ["wide-dark", 1280, "dark"],
  ["narrow-light", 390, "light"],
  ["narrow-dark", 390, "dark"],
];

async function everyPage(page, home, name, paths) {
  for await (const kind of crawl(page, home, paths)) {
    for (const [look, width, colorScheme] of LOOKS.toReversed()) {
      await page.setViewportSize({ width, height: 800 });
      await page.emulateMedia({ colorScheme });
      await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}-${kind}-${look}.png`) });
    }
  }
}

test("screenshots", async ({ page }) => {
  test.setTimeout(0);
  const scratch = mkdtempSync(join(tmpdir(), "bulldog-pictures-"));
  const env = { PATH: "/usr/local/bin:/usr/bin:/bin", HOME: scratch, TMPDIR: scratch };
  const bulldog = (...args) => execFileSync(process.env.BULLDOG, args, { env, encoding: "utf8" });
  bulldog("demo", "--keep");
  const demo = readdirSync(scratch).find((name) => name.startsWith("bulldog-demo-"));
  env.BULLDOG_HOME = join(scratch, demo, "home");
  try {
    await page.setViewportSize({ width: 1280, height: 720 });
    await page.goto(bulldog("open", "--print").trim());
    const home = page.url();
    // The first page has told the server the browser's time zone.
    await page.reload();
    await page.locator("#running", { hasText: "watch a live run" }).waitFor();
    const run = await page.locator("#running [data-opens]").first().getAttribute("href");
    const change = await page.getByRole("link", { name: "Review and merge" }).getAttribute("href");
    if (process.env.SCREENSHOTS) {
      await everyPage(page, home, "full", [run, change, "issues/DEM-1"]);
      await page.goto(`${new URL("/welcome", home)}`);
      await page.getByLabel("Company name").fill("Empty");
      await page.keyboard.press("Enter");
      await page.waitForURL(/welcome\/agent/);
      await everyPage(page, `${new URL("/c/EMP/", home)}`, "empty", [
        "welcome/agent",
        "/welcome",
        "/sign-in",
      ]);
    } else {
      await page.screenshot({ path: join(README, "home.png") });
      await page.emulateMedia({ colorScheme: "dark" });
      await page.goto(`${new URL(run, home)}`);
      await page.locator(".call", { hasText: "Edit" }).locator("summary").click();
      await page.screenshot({ path: join(README, "run.png") });
    }
  } finally {
    await page.close();
    bulldog("pause", "--all", "--company", "DEM");
    bulldog("shutdown");
    rmSync(scratch, { recursive: true, force: true, maxRetries: 10, retryDelay: 500 });
  }
});
