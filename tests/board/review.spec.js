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
     if [ -e '${company.folder}/unseen' ]; then echo '# unseen' >>cart.py; fi
     bulldog issue done Added`,
  );
  const issue = await company.issue("Add up the cart", bo, { projectId: project.id });

  await page.goto(company.url());
  await page.getByRole("link", { name: "Review and merge" }).tap();
  await expect(page.locator("#next")).toContainText("The checks passed");
  await expect(page.locator(".line.added .review")).toHaveText("return");
  await page.getByRole("button", { name: "Comment on line 2", exact: true }).tap();
  await expect(page.getByLabel("Your comment on line 2")).toBeFocused();
  await page.keyboard.type("Round it");
  await page.getByRole("button", { name: "Comment on the file" }).tap();
  await page.getByLabel("Your comment on cart.py").fill("Add a test");

  await page.goto(company.url("issues/ACM-1"));
  await page.getByRole("button", { name: "Properties" }).tap();
  await page.locator("[popovertarget=status-menu]").tap();
  await page.locator("#status-menu").getByRole("button", { name: "Done" }).tap();
  await expect(page.getByRole("alert")).toContainText("Its changes are not merged");

  await page.goto(company.url("issues/ACM-1/changes?file=another.py"));
  await expect(page.locator("#elsewhere").getByLabel("on line 2")).toHaveValue("Round it");
  await page.getByLabel("on line 2").press("Control+Enter");
  await submit(page.getByRole("dialog"), {}, "Request changes");
  await expect(page.locator("#history")).toContainText("cart.py:2: Round it");
  await expect(page.locator("#history")).toContainText("cart.py: Add a test");

  await page.getByRole("link", { name: "Review and merge" }).tap();
  await expect(page.locator(".line.added")).toContainText("round(sum(prices))");
  company.open("unseen");
  await company.server.api("POST", `/issues/${issue.id}/comments`, { body: "Once more" });
  await expect(page.locator(".line.added").last()).toContainText("# unseen");
  await page.getByRole("button", { name: "Merge" }).tap();
  await expect(page.getByRole("alert")).toContainText("The branch has moved");
  await page.reload();
  await page.getByRole("button", { name: "Merge" }).tap();
  await expect(page.locator("#next")).toContainText("Done");
  expect(readFileSync(join(cwd, "cart.py"), "utf8")).toContain("round(sum(prices))");

  await page.getByRole("button", { name: "Properties" }).tap();
  await page.getByRole("button", { name: "Medium" }).tap();
  await page.getByRole("button", { name: "Low" }).tap();
  await company.until(issue, { priority: "low" });
});
