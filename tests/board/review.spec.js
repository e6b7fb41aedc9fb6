import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, submit, test } from "./harness/index.js";

test.use({ viewport: { width: 390, height: 800 }, hasTouch: true });

test("on a phone, a change is read, sent back with a comment on a line, and merged", async ({
  page,
  company,
}) => {
  const { cwd } = company.repository({ "cart.py": "def total(prices):\n    return 0\n" });
  const policy = {
    enabled: true,
    defaultMode: "isolated_workspace",
    verifyCommand: "grep -q sum cart.py",
    delivery: "review",
  };
  const project = await company.api("POST", "/projects", {
    name: "Shop",
    workspace: { cwd },
    executionWorkspacePolicy: policy,
  });
  const bo = await company.agent(
    "Bo",
    `if bulldog issue show | grep -q 'cart.py:2.*Round it'; then sum='round(sum(prices))'; else sum='sum(prices)'; fi
     printf 'def total(prices):\\n    return %s\\n' "$sum" >cart.py
     bulldog issue done Added`,
  );
  const issue = await company.issue("Add up the cart", bo, { projectId: project.id });

  await page.goto(company.url());
  await page.getByRole("link", { name: "Review and merge" }).tap();
  await expect(page.locator("#next")).toContainText("The checks passed");
  await expect(page.locator(".line.added .review")).toHaveText("return");
  await page.getByRole("button", { name: "Comment on line 2", exact: true }).tap();
  await page.getByLabel("Your comment on line 2").fill("Round it");
  await page.reload();
  await expect(page.getByLabel("Your comment on line 2")).toHaveValue("Round it");
  await page.getByRole("button", { name: "Request changes" }).tap();
  await submit(page.getByRole("dialog"), {}, "Request changes");
  await expect(page.locator("#history")).toContainText("cart.py:2: Round it");

  await page.getByRole("link", { name: "Review and merge" }).tap();
  await expect(page.locator(".line.added")).toContainText("round(sum(prices))");
  const stale = { form: { commit: "0".repeat(40) }, headers: { origin: company.server.url } };
  const refusal = await page.request.post(company.url("issues/ACM-1/merge"), stale);
  expect(await refusal.text()).toContain("read them again");
  await page.getByRole("button", { name: "Merge" }).tap();
  await expect(page.locator("#next")).toContainText("Done");
  expect(readFileSync(join(cwd, "cart.py"), "utf8")).toContain("round(sum(prices))");

  await page.getByRole("button", { name: "Properties" }).tap();
  await page.getByRole("button", { name: "Medium" }).tap();
  await page.getByRole("button", { name: "Low" }).tap();
  await company.until(issue, { priority: "low" });
});
