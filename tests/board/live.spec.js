import { expect, expectAccessible, test } from "./harness/index.js";

test("Home follows a run from its start to the failure that needs a person", async ({
  page,
  company,
}) => {
  await page.goto(company.url());
  await expect(page.getByText("Nothing needs you.")).toBeVisible();

  const fay = await company.agent("Fay", "gate go; echo 'DB_URL not set' >&2; exit 3");
  await company.issue("Run the tests", fay);
  await expect(page.locator("#running")).toContainText("Run the tests");

  company.open("go");
  await expect(page.locator("#needs-you")).toContainText("DB_URL not set");
  await expect(page).toHaveTitle(/^\(1\) Home/);
  await expectAccessible(page);
});
