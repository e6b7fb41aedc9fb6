import { expect, expectAccessible, submit, test } from "./harness/index.js";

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
  await expect(page.locator("#needs-you")).toContainText(/Fay failed 3 times: .*DB_URL not set/);
  await expect(page.locator("#needs-you .meta a")).toHaveText(["Run the tests", "Log"]);
  await expect(page).toHaveTitle(/^\(1\) Home/);
  await expectAccessible(page);
});

test("a draft survives live updates, a restart and a reload, and a conflict shows both texts", async ({
  page,
  server,
  company,
  errors,
}) => {
  const issue = await company.issue("Plan", null, { description: "First" });
  const say = (body) => server.api("POST", `/issues/${issue.id}/comments`, { body });
  await page.goto(company.url("issues/ACM-1"));
  await page.getByLabel("Edit the description").click();
  await page.getByRole("textbox", { name: "Description" }).fill("Mine");
  const draft = page.getByRole("textbox", { name: "Comment" });
  await draft.fill("Half a thought");

  await say("One");
  await expect(page.locator("#history")).toContainText("One");
  await expect(draft).toBeFocused();

  await server.kill();
  await expect(page.getByText("Reconnecting")).toBeVisible();
  await page.keyboard.press("Control+Enter");
  await expect(page.getByRole("alert")).toContainText("What you typed is kept");
  await server.launch();
  await say("Two");
  await server.api("PATCH", `/issues/${issue.id}`, { description: "Theirs" });
  await expect(page.locator("#history")).toContainText("Two");
  await expect(page.getByText("Reconnecting")).toBeHidden();
  await expect(draft).toHaveValue("Half a thought");
  // The browser itself reports each connection that the dead server refused.
  errors.splice(0, Infinity, ...errors.filter((it) => !it.includes("net::ERR_")));

  await page.reload();
  await page.getByRole("button", { name: "Send" }).dblclick();
  await expect(page.locator(".comment", { hasText: "Half a thought" })).toHaveCount(1);
  await expect(draft).toHaveValue("");

  await page.getByRole("button", { name: "Save" }).click();
  await expect(page.getByRole("alert")).toContainText("Theirs");
  await page.getByRole("button", { name: "Save" }).click();
  await company.until(issue, { description: "Mine" });
  expect(await server.api("GET", `/issues/${issue.id}/comments`)).toHaveLength(3);
});

test("a form that is open takes what someone else saves, and shows it beside an edit", async ({
  page,
  server,
  company,
}) => {
  const ada = await company.agent("Ada", "true");
  await page.goto(company.url("agents/ada/settings"));
  await page.locator("#profile [name=title]").fill("Mine");
  await server.api("PATCH", `/agents/${ada.id}`, { title: "Theirs", capabilities: "Parsers" });
  await expect(page.getByLabel("Good at")).toHaveValue("Parsers");
  await expect(page.locator("[data-theirs]")).toHaveAttribute("data-theirs", "Theirs");
  await submit(page.locator("#profile"), {}, "Save");
  const saved = await server.api("GET", `/agents/${ada.id}`);
  expect(saved).toMatchObject({ title: "Mine", capabilities: "Parsers" });

  const issue = await company.issue("Plan", ada, { status: "backlog" });
  const blocker = await company.issue("Think");
  await page.goto(company.url("issues/ACM-1"));
  await page.getByLabel("Wake Ada").uncheck();
  await page.reload();
  await expect(page.getByLabel("Wake Ada")).not.toBeChecked();
  await page.getByRole("button", { name: "Links and labels" }).click();
  await server.api("PATCH", `/issues/${issue.id}`, { blockedByIssueIds: [blocker.id] });
  await expect(page.getByRole("dialog").getByLabel("Blocked by")).toHaveValue("ACM-2");
});

test("a transcript follows its run until the reader scrolls up, and can be searched and stopped", async ({
  page,
  company,
}) => {
  const script =
    "seq 200; gate one; printf 'half '; gate two; echo whole; gate three; seq 400000; gate never";
  const issue = await company.issue("Count", await company.agent("Ada", script));
  await company.until(issue, { nextPath: { kind: "running" } });
  await page.goto(company.url("issues/ACM-1"));
  await expect(page.locator(".glimpse")).toHaveText("198199200");
  await page.getByRole("link", { name: "Log" }).click();

  const last = page.locator("#entries li").last();
  const position = () => page.evaluate(() => scrollY);
  await expect.poll(position).toBeGreaterThan(1000);
  await page.evaluate(() => scrollTo(0, 0));
  company.open("one");
  await expect(page.getByRole("button", { name: "1 new line" })).toBeVisible();
  company.open("two");
  await expect(last).toContainText("half whole");
  expect(await position()).toBe(0);

  await page.getByRole("button", { name: "1 new line" }).click();
  company.open("three");
  await expect(last).toContainText("400000");
  await expect(page.getByRole("link", { name: "Earlier" })).toBeAttached();
  expect((await page.locator("#entries").textContent()).length).toBeLessThan(600_000);

  await page.getByRole("button", { name: "Stop" }).click();
  await expect(page.locator("#state")).toHaveText("Stopped");
  await page.getByLabel("Find").fill("HALF");
  await page.keyboard.press("Enter");
  await page.locator("#found a").click();
  await expect(page.locator("#entries li").first()).toContainText("half whole");
});

test("a conversation rests between messages, and an idle run is never a success", async ({
  page,
  company,
}) => {
  await company.agent("Ada", `bulldog issue comment "Heard $PAPERCLIP_WAKE_REASON"`);
  await page.goto(company.url("agents/ada"));
  for (const [place, text] of ["Hello", "And again"].entries()) {
    await page.getByLabel("Message").fill(text);
    await page.keyboard.press("Control+Enter");
    await expect(page.locator(".comment", { hasText: "Heard" })).toHaveCount(place + 1);
    await company.until({ id: "ACM-1" }, { nextPath: { kind: "resting" } });
  }
  await expect(page).toHaveTitle(/^Ada/);
  await page.getByRole("button", { name: "End it" }).click();
  await expect(page.locator("#ask")).toContainText("That conversation has ended");
  await expect(page.locator(".comment", { hasText: "Heard" })).toHaveCount(2);

  await page.goto(company.url());
  const idle = await company.issue("Idle", await company.agent("Ned", "true"));
  await company.until(idle, { nextPath: { kind: "escalated" } });
  await page.reload();
  await expect(page.locator("#since")).toContainText("0 done, 1 new");
  await page.goto(company.url("timeline?span=hour"));
  await expect(page.locator(".lane a.warn")).toHaveCount(3);
  await expect(page.locator(".lane a.ok")).toHaveCount(2);
  await page.goto(company.url("issues/ACM-2"));
  await expect(page.locator("#history")).toContainText("2 earlier runs with the same result");
});
