import { readdirSync } from "node:fs";
import { join } from "node:path";
import { crawl } from "./harness/crawl.js";
import { expect, expectAccessible, submit, test } from "./harness/index.js";

const MARKUP = `</textarea></title>"'><img src=x><b id=evil>a`;
const quoted = `'${MARKUP.replaceAll("'", "'\\''")}'`;

/** Puts markup in every text field, through the board's own forms. */
async function furnish(page, company) {
  const main = page.locator("main");
  const dialog = page.getByRole("dialog");
  const open = (name) => page.getByRole("button", { name, exact: true }).first().click();
  const form = async (path, fields, button, opener) => {
    await page.goto(company.url(path));
    if (opener) await open(opener);
    await submit(opener ? dialog : main, fields, button);
  };
  const text = { Title: MARKUP, Description: MARKUP };
  const { cwd } = company.repository({ "a.rs": "fn main() {}\n" });
  const script = `
    printf '%s\\n' ${quoted} | tee -a a.rs >${JSON.stringify("<b id=evil>.txt")}
    printf '\\033[31m%s\\033[0m\\n' ${quoted}; echo ${quoted} >&2
    text='<img src=x><b id=evil>'
    for event in '"text", "text": "%s"' '"usage", "costUsd": 1.5, "model": "%s"' \\
      '"tool_call", "id": "1", "tool": "%s"' '"tool_result", "id": "1", "failed": true, "output": "%s"'
    do printf "{\\"type\\": $event}\\n" "$text" >>"$BULLDOG_EVENTS_FILE"; done
    case $(bulldog issue show) in
    *fails*) exit 3 ;;
    *asks*) bulldog issue ask ${quoted} --option ${quoted} --option b ;;
    *) echo ${quoted} | bulldog issue document plan --write -; bulldog issue done ${quoted} ;;
    esac`;

  await form("settings", { "Name(?! of)": `Acme ${MARKUP}`, Description: MARKUP }, "Save");
  await form("settings", { "Name of the label": MARKUP }, "Add a label");
  await form("settings/account", { "Your name": MARKUP }, "Save");
  await form("settings/account", { "Name of the token": MARKUP }, "Make a token");
  await form(
    "settings/secrets",
    { Name: MARKUP, Value: "a-made-up-key" },
    "Store it",
    "New secret",
  );
  await form("settings/skills", { "Name of the skill": "Style" }, "New skill");
  await page.waitForURL(/skills\/.+/);
  await submit(
    main,
    { SKILL: `---\nname: style\ndescription: >\n  ${MARKUP}\n---\n${MARKUP}` },
    "Save",
  );
  await form("goals", text, "Create the goal", "New goal");
  await form(
    "projects",
    { Name: MARKUP, "Working folder": cwd },
    "Create the project",
    "New project",
  );
  await page.waitForURL(/projects\/.+/);
  const args = JSON.stringify(["-c", script]);
  await form(
    "hire?runtime=process",
    { Name: MARKUP, Title: MARKUP, Command: "sh", Arguments: args },
    "Hire",
  );
  await page.waitForURL(/agents\/.+/);
  const agent = new URL(page.url()).pathname.split("/").pop();
  await form(`agents/${agent}/instructions`, { AGENTS: MARKUP }, "Save");
  await form("routines/new", { ...text, Schedule: "0 9 * * 1" }, "Create the routine");
  await page.waitForURL(/routines\/(?!new)/);
  const file = async (title, more) => {
    const Assignee = { option: agent };
    await form(
      "issues/new",
      { ...text, Title: `${title} ${MARKUP}`, Assignee, ...more },
      "File the issue",
    );
    await page.waitForURL(/issues\/(?!new)/);
  };
  await file("Works");
  await file("It fails");
  await file("It asks");
  await file("Waits", { "Blocked by": "acm-2" });
  await page.getByLabel("Wake").uncheck();
  await submit(main, { Comment: MARKUP }, "Send");
  await company.cli("approval", "request", MARKUP);
  await company.cli("budget", "set", "50");
  await company.until({ id: "ACM-1" }, { nextPath: { kind: "with_person" } });
  await company.until({ id: "ACM-2" }, { nextPath: { kind: "escalated" } });
  await company.until({ id: "ACM-3" }, { nextPath: { kind: "waiting" } });
  const [failed] = await company.server.api("GET", "/issues/ACM-2/runs");
  return ["issues/ACM-1", "issues/ACM-2", "issues/ACM-4", `runs/${failed.runId ?? failed.id}`];
}

test("every page keeps markup as text, fits a phone, and is accessible in both themes", async ({
  page,
  company,
}) => {
  test.slow();
  const kinds = new Set();
  for await (const kind of crawl(page, company.url(), await furnish(page, company))) {
    kinds.add(kind);
    await expect.soft(page.locator("#evil, img"), kind).toHaveCount(0, { timeout: 1 });
    const words = await page.locator("#bar, main").allInnerTexts();
    expect.soft(words.join(), kind).not.toMatch(/[0-9a-f]{8}-[0-9a-f]{4}-7|&lt;/);

    await expectAccessible(page);
    await page.emulateMedia({ colorScheme: "dark" });
    await page.setViewportSize({ width: 390, height: 800 });
    await expectAccessible(page, ["color-contrast"]);
    const width = await page.evaluate(() => document.documentElement.scrollWidth);
    expect.soft(width, kind).toBe(390);
    await page.emulateMedia({ colorScheme: "light" });
    await page.setViewportSize({ width: 1280, height: 800 });
  }
  const deep = [
    "issues-one-changes",
    "runs-one-true",
    "issues-kanban",
    "settings-skills-one",
    "org",
  ];
  expect([...kinds]).toEqual(expect.arrayContaining(deep));

  await page.goto(company.url("issues/ACM-4"));
  await expect(page.getByRole("heading", { level: 1 })).toHaveText(`Waits ${MARKUP}`);
  await expect(page.locator(".comment")).toContainText(MARKUP);
  await expect(page.locator(".node.cause")).toContainText("ACM-2");
});

test("a cold page is light", async ({ page, company }) => {
  const issue = await company.issue("Slow", await company.agent("Ada", "gate never"));
  await company.until(issue, { nextPath: { kind: "running" } });
  const [run] = await company.api("GET", "/live-runs");
  const weights = { script: 0, stylesheet: 0 };
  for (const path of ["", "issues?view=kanban", `runs/${run.id}`]) {
    await page.goto(company.url(path));
    const fetched = await page.evaluate(() => {
      const [{ loadEventStart }] = performance.getEntriesByType("navigation");
      const files = performance.getEntriesByType("resource");
      return files.filter((it) => it.startTime <= loadEventStart && it.name.includes("/assets/"))
        .length;
    });
    const [pageItself, stream] = [1, 1];
    expect(pageItself + stream + fetched).toBeLessThanOrEqual(6);
  }
  const entry = await page.locator("script").getAttribute("src");
  const size = async (name) =>
    (await (await page.request.get(`${new URL(name, company.server.url + entry)}`)).body()).length;
  for (const name of readdirSync(join(__dirname, "../../crates/board/assets/js"))) {
    weights.script += await size(name);
  }
  weights.stylesheet = await size("board.css");
  expect(weights.script).toBeLessThan(50_000);
  expect(weights.stylesheet).toBeLessThan(40_000);
  expect(Math.min(weights.script, weights.stylesheet)).toBeGreaterThan(0);
});
