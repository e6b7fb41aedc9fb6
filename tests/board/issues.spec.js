import { expect, submit, test } from "./harness/index.js";

test("issues are nested, filtered, changed together and dragged, and each change can be undone", async ({
  page,
  company,
}) => {
  const parent = await company.issue("Launch");
  const child = await company.issue("Write the notes", null, { parentId: parent.id });
  await company.issue("Draw the logo", null, { parentId: parent.id, status: "done" });
  const other = await company.issue("Order cake", null, { priority: "low" });
  await page.goto(company.url("issues"));
  await expect(page.locator("#row-ACM-1")).toContainText("1/2 done");
  await expect(page.locator("#issue-ACM-1 .nested")).toContainText("Write the notes");

  await page.getByRole("searchbox", { name: "Filter" }).fill("nothing");
  await page.getByRole("link", { name: "Clear filters" }).waitFor();
  await page.getByRole("searchbox", { name: "Filter" }).fill("Status:Done");
  await expect(page.locator("[data-row]")).toHaveText([/Draw the logo/]);
  await expect(page).toHaveURL(/q=Status%3ADone/);

  await page.goto(company.url("issues?view=list&group=priority"));
  for (const key of ["ACM-2", "ACM-4"]) await page.getByLabel(`Select ${key}`).check();
  await page.locator("#bulk").getByRole("button", { name: "Priority" }).click();
  await page.getByRole("button", { name: "Critical" }).click();
  await expect(page.locator("[data-drop='priority=critical'] [data-row]")).toHaveCount(2);
  await page.getByRole("button", { name: "Undo" }).click();
  await company.until(child, { priority: "medium" });
  await company.until(other, { priority: "low" });

  await page.goto(company.url("issues?view=kanban"));
  const card = page.locator("#issue-ACM-4");
  await drag(page, card, page.locator("#column-blocked"));
  await expect(page.getByRole("alert")).toHaveText("Blocked needs something to wait for.");
  await expect(page.locator("#column-backlog")).toContainText("Order cake");
  await drag(page, card, page.locator("#column-todo"));
  await company.until(other, { status: "todo" });
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(1280);

  const [ada, bo] = [await company.agent("Ada", "true"), await company.agent("Bo", "true")];
  await page.goto(company.url("org"));
  const [top, below] = [ada, bo].map(({ id }) => page.locator(`[data-drag='agent=${id}']`));
  await drag(page, below, top);
  await expect(page.locator("#flash")).toContainText("Bo now reports to Ada");
  await drag(page, top, below);
  await expect(page.getByRole("alert")).toBeVisible();
});

/** The script for dragging is fetched when the pointer first comes near. */
async function drag(page, from, to) {
  await from.hover();
  await page.evaluate(
    () => import(document.querySelector("script").src.replace("board.js", "drag.js")),
  );
  await from.dragTo(to, { sourcePosition: { x: 4, y: 4 } });
}

test("a live update moves no row under the pointer, and closes no menu", async ({
  page,
  server,
  company,
}) => {
  const first = await company.issue("First");
  await page.goto(company.url("issues"));
  const row = page.locator("#row-ACM-1");
  await row.hover();
  const before = await row.boundingBox();
  await company.issue("Urgent", null, { priority: "critical" });
  await expect(page.locator("#issue-tabs")).toContainText("2 issues");
  expect(await row.boundingBox()).toEqual(before);
  await page.mouse.move(0, 0);
  await expect(page.locator("[data-row]").first()).toContainText("Urgent");

  await page.goto(company.url("issues/ACM-1"));
  await page.keyboard.press("s");
  await server.api("PATCH", `/issues/${first.id}`, { title: "Renamed" });
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Renamed");
  await page.locator("#status-menu").getByRole("button", { name: "Blocked" }).click();
  await expect(page.getByRole("alert")).toBeVisible();
  await expect(page.locator("[popovertarget=status-menu]")).toHaveText("Backlog");
});

test.describe("without the script", () => {
  test.use({ javaScriptEnabled: false });

  test("forms work, and a refusal gives back what was typed", async ({ page, company, errors }) => {
    await page.goto(company.url("issues/new"));
    await submit(page, { Title: "Plain old form", "Blocked by": "ACM-9" }, "File the issue");
    await expect(page.getByRole("alert")).toContainText("ACM-9");
    await expect(page.getByLabel("Title")).toHaveValue("Plain old form");
    expect(errors.splice(0)).toEqual([expect.stringContaining("422")]);
    await submit(page, { Blockers: "" }, "Send again");
    await page.getByRole("button", { name: "Medium" }).click();
    await page.getByRole("button", { name: "High" }).click();
    await expect(page.locator("#history")).toContainText("made its priority high");
  });
});
