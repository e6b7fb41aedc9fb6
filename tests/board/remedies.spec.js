import { expect, test } from "./harness/index.js";

const DONE = "bulldog issue done Finished";
/** Does `first` until the gate `mended` is open, and then finishes. */
const until = (company, first) =>
  `if [ -e "${company.folder}/mended" ]; then ${DONE}; else ${first}; fi`;

/** Presses a remedy in the row that has these words, and sees the row leave. */
async function apply(page, words, remedy, inDialog) {
  const row = page.locator("#needs-you li", { hasText: words });
  await row.getByRole("button", { name: remedy, exact: true }).click();
  if (inDialog) {
    const dialog = row.getByRole("dialog");
    await inDialog(dialog);
    await dialog.getByRole("button", { name: remedy, exact: true }).click();
  }
  // A row stays while the pointer is on it.
  await page.mouse.move(0, 0);
  await expect(row).toHaveCount(0);
}

const saying = (text) => (dialog) => dialog.getByRole("textbox").fill(text);

test("each remedy for a failure gets the work done", async ({ page, company }) => {
  const fay = await company.agent("Fay", until(company, "exit 3"));
  const bo = await company.agent("Bo", DONE);
  const issues = [];
  for (const title of ["One", "Two", "Three"]) issues.push(await company.issue(title, fay));
  await page.goto(company.url());
  await expect(page).toHaveTitle(/^\(3\)/);
  await expect(page.locator("#needs")).toContainText("3");
  company.open("mended");

  await apply(page, "ACM-1 needs", "Resume");
  await apply(page, "ACM-2 needs", "Reply", saying("It is mended."));
  await apply(page, "ACM-3 needs", "Assign", (it) => it.getByRole("combobox").selectOption("Bo"));
  for (const issue of issues) await company.until(issue, { status: "done" });
  expect((await company.read(issues[2])).assigneeAgentId).toBe(bo.id);
  await expect(page).toHaveTitle(/^Home/);
});

test("lifting a hold restarts the work that it held", async ({ page, server, company }) => {
  const [ada, bo, cy] = [
    await company.agent("Ada", DONE),
    await company.agent("Bo", DONE, { budgetMonthlyCents: 100 }),
    await company.agent("Cy", until(company, "gate never")),
  ];
  await page.goto(company.url());
  const done = (issue) => company.until(issue, { status: "done" });

  await server.api("POST", `/agents/${ada.id}/pause`);
  let issue = await company.issue("Paused", ada);
  await apply(page, "Ada is paused", "Resume");
  await done(issue);

  const spent = { agentId: bo.id, provider: "p", model: "m", costCents: 100 };
  await company.api("POST", "/cost-events", { ...spent, occurredAt: new Date().toISOString() });
  issue = await company.issue("Dear", bo);
  await page.getByLabel("New cap").fill("$40");
  await apply(page, "budget of Bo", "Raise and resume");
  await done(issue);
  expect((await server.api("GET", `/agents/${bo.id}`)).budgetMonthlyCents).toBe(4000);

  await page.getByRole("button", { name: "Pause all" }).dblclick();
  await expect(page.locator("#bar")).toContainText("Resume all");
  issue = await company.issue("Later", ada);
  await apply(page, "company is paused", "Resume all");
  await done(issue);

  issue = await company.issue("Endless", cy);
  await company.until(issue, { nextPath: { kind: "running" } });
  // The run of the issue before may still be listed.
  const endless = page.locator("#running li", { hasText: "Endless" });
  await endless.getByRole("button", { name: "Stop" }).click();
  await page.mouse.move(0, 0);
  await company.until(issue, { nextPath: { kind: "held" } });
  company.open("mended");
  await apply(page, "stopped ACM-4", "Resume");
  await done(issue);

  issue = await company.issue("On hold", ada, { status: "backlog" });
  await company.cli("issue", "hold", issue.identifier);
  await server.api("PATCH", `/issues/${issue.id}`, { status: "todo" });
  await apply(page, "on hold", "Release the hold on ACM-5");
  await done(issue);

  await company.cli("agent", "edit", "ada", "--", "no-such-program");
  issue = await company.issue("Broken", ada);
  await company.until(issue, { nextPath: { kind: "held" } });
  await page.locator("#needs-you").getByRole("button", { name: "Try again" }).click();
  await expect.poll(() => server.api("GET", `/issues/${issue.id}/runs`)).toHaveLength(2);
});

test("work that others wait for can be started, woken, finished or dropped", async ({
  page,
  server,
  company,
}) => {
  const ada = await company.agent("Ada", DONE);
  const runtimeConfig = { heartbeat: { wakeOnDemand: false } };
  const deaf = await company.agent("Deaf", DONE, { runtimeConfig });
  const me = await server.api("GET", "/me");
  const roots = [
    await company.issue("Parked", ada, { status: "backlog" }),
    await company.issue("Unheard", deaf),
    await company.issue("Mine", null, { status: "todo", assigneeUserId: me.id }),
  ];
  const blockedByIssueIds = roots.map(({ id }) => id);
  const waiters = [];
  for (const id of blockedByIssueIds) {
    waiters.push(await company.issue("Waits", ada, { blockedByIssueIds: [id] }));
  }
  await page.goto(company.url());
  await apply(page, "in the backlog", "Start");
  await apply(page, "takes no wakeups", "Allow wakeups");
  await apply(page, "is assigned to you", "Mark done");
  for (const waiter of waiters) await company.until(waiter, { status: "done" });

  const idle = await company.agent("Idle", until(company, "true"));
  const doomed = await company.issue("Doomed");
  const left = await company.issue("Left", idle, { blockedByIssueIds: [doomed.id] });
  await server.api("PATCH", `/issues/${doomed.id}`, { status: "cancelled" });
  await company.until(left, { nextPath: { kind: "escalated" } });
  company.open("mended");
  await apply(page, "was cancelled", "Drop the blocker");
  await company.until(left, { status: "done" });
});

test("a decision on Home reaches the agent that asked", async ({ page, server, company }) => {
  const asking = (command) =>
    `if [ "$PAPERCLIP_WAKE_REASON" = issue_assigned ]; then ${command}; else ${DONE}; fi`;
  const buyer = await company.agent(
    "Bo",
    asking('bulldog approval request "Buy for $PAPERCLIP_TASK_ID"'),
  );
  const asker = await company.agent(
    "Ned",
    asking('bulldog issue ask "Which one?" --option Red --option Blue'),
  );
  const worker = await company.agent("Ada", DONE);
  const [yes, no] = [await company.issue("Yes", buyer), await company.issue("No", buyer)];
  const [answered, declined] = [
    await company.issue("Colour", asker),
    await company.issue("Shade", asker),
  ];
  await company.cli("issue", "create", "Reviewed", "--to", "ada", "--reviewer", "me");
  await page.goto(company.url());

  await apply(page, yes.id, "Approve");
  await apply(page, no.id, "Reject", saying("Too dear."));
  await apply(page, "on ACM-3", "Answer", (it) => it.getByLabel("Blue").check());
  await apply(page, "on ACM-4", "Reject", saying("Choose for yourself."));
  for (const issue of [yes, no, answered, declined]) await company.until(issue, { status: "done" });
  const approvals = await company.api("GET", "/approvals");
  expect(approvals.map((it) => [it.status, it.decisionNote]).sort()).toEqual([
    ["approved", null],
    ["rejected", "Too dear."],
  ]);

  const review = page.locator("#needs-you li", { hasText: "to review it" });
  await review.getByRole("button", { name: "Request changes" }).click();
  await review.getByRole("textbox").fill("Once more.");
  await page.keyboard.press("Control+Enter");
  await expect
    .poll(() => company.api("GET", `/heartbeat-runs?agentId=${worker.id}`))
    .toHaveLength(2);
  await company.until({ id: "ACM-5" }, { nextPath: { kind: "with_person" } });
  await apply(page, "to review it", "Approve");
  expect((await server.api("GET", "/issues/ACM-5")).status).toBe("done");
});
