import { expect, expectAccessible, test } from "./harness/index.js";

test("with only a keyboard, the first run leads to a live transcript and on to a second issue", async ({
  page,
  server,
}) => {
  const { keyboard } = page;
  const tabTo = async (control) => {
    await control.waitFor();
    while (!(await control.evaluate((it) => it === document.activeElement)))
      await keyboard.press("Tab");
  };
  const type = async (label, text) => {
    await expect(page.getByLabel(label)).toBeFocused();
    await keyboard.type(text);
  };
  await page.goto(server.url);
  await type("Company name", "Acme");
  await keyboard.press("Enter");
  await tabTo(page.getByRole("button", { name: "Use it (the demo agent)" }));
  await expectAccessible(page);
  await keyboard.press("Enter");
  await type("What should Demo do?", "Say hello");
  await keyboard.press("Enter");

  await expect(page).toHaveURL(/runs\/.+/);
  await expect(page.locator("#entries strong")).toHaveText("assigned");
  await expect(page.locator("#entries")).toContainText("I hand the issue in");
  await expect(page.locator("#state")).toHaveText("Completed");
  expect((await server.api("GET", "/companies"))[0].budgetMonthlyCents).toBe(2000);

  await keyboard.press("c");
  await type("Title", "Tidy up");
  await keyboard.press("Control+Enter");
  await expect(page.locator("#next")).toContainText("in the backlog");
  await keyboard.press("p");
  await expect(page.getByRole("button", { name: "Medium" }).last()).toBeFocused();
  await keyboard.press("ArrowUp");
  await keyboard.press("Enter");
  await expect(page.locator("#history")).toContainText("made its priority high");

  await keyboard.type("gi");
  await page.waitForURL(/issues$/);
  await keyboard.type("js");
  await expect(page.locator("#bulk-status button").first()).toBeFocused();
  await keyboard.type("jjjjj");
  await keyboard.press("Enter");
  await expect(page.getByText("No issue is open.")).toBeVisible();
  await keyboard.press("u");
  await expect(page.getByRole("link", { name: "Tidy up" })).toBeVisible();

  await keyboard.press("Control+k");
  await keyboard.type("status:done hello");
  await expect(page.locator("#palette .option").first()).toContainText("Say hello");
  await keyboard.press("Enter");
  await expect(page).toHaveURL(/issues\/ACM-1$/);
  await keyboard.press("?");
  await expect(page.getByRole("dialog", { name: "Keyboard shortcuts" })).toBeVisible();
});
