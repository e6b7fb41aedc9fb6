// How long pages take in a large company: on the server, and in the browser.

import { crawl } from "./harness/crawl.js";
import { test } from "./harness/index.js";

const ISSUES = 10_000;
const AGENTS = 20;
const SAMPLES = 21;
const WORDS = "parser login cache export billing search upload mobile".split(" ");

/** Calls `work` with each number below `count`, sixteen at a time. */
async function inParallel(count, work) {
  let next = 0;
  const lane = async () => {
    while (next < count) await work(next++);
  };
  await Promise.all(Array.from({ length: 16 }, lane));
}

/** Of ten issues, six are done, three are in the backlog, and one is held by a paused agent. */
async function populate(company) {
  const { server } = company;
  const [agents, parents] = [[], []];
  const project = await company.api("POST", "/projects", { name: "Shop" });
  await inParallel(AGENTS, async (n) =>
    agents.push(await company.agent(`Agent ${n}`, "echo No; exit 1")),
  );
  await inParallel(100, (n) => company.issue(`Fails ${n}`, agents[n % AGENTS]));
  const flood = "yes 'A line of a build log, of about the usual length.' | head -c 50000000";
  const loud = await company.issue(
    "Loud",
    await company.agent("Loud", `${flood}; bulldog issue done Said`),
  );
  await company.until(loud, { status: "done" });
  await company.until({ id: "ACM-100" }, { nextPath: { kind: "escalated" } });
  for (const { id } of agents) await server.api("POST", `/agents/${id}/pause`);
  await inParallel(ISSUES - 101, async (n) => {
    const agent = agents[Math.floor(n / 10) % AGENTS];
    const issue = await company.issue(`Mend the ${WORDS[n % WORDS.length]}, part ${n}`, agent, {
      status: n % 10 < 6 ? "done" : n % 10 < 9 ? "backlog" : "todo",
      description: "What is wrong, and what done looks like. ".repeat(20),
      priority: ["high", "medium", "low"][n % 3],
      projectId: project.id,
      parentId: n % 4 === 0 ? parents[n % Math.max(parents.length, 1)] : undefined,
    });
    if (n % 20 === 7) parents.push(issue.id);
    if (n % 10 >= 5) return;
    const occurredAt = new Date(Date.now() - (n % 480) * 3_600_000).toISOString();
    const cost = { provider: "p", model: `m${n % 3}`, costCents: 12, occurredAt };
    await company.api("POST", "/cost-events", { ...cost, agentId: agent.id, issueId: issue.id });
  });
  const [run] = await server.api("GET", `/issues/${loud.id}/runs`);
  const at = `runs/${run.runId ?? run.id}`;
  return [
    at,
    `${at}?raw=true`,
    `${at}?from=16000000`,
    `${at}?find=nowhere`,
    `issues/${parents[0]}`,
  ];
}

/** The median and the slowest of the times to the last byte, over loopback. */
async function serverTimes(url, cookie) {
  const times = [];
  for (let sample = 0; sample < SAMPLES; sample++) {
    const start = performance.now();
    await (await fetch(url, { headers: { cookie } })).arrayBuffer();
    times.push(performance.now() - start);
  }
  times.sort((a, b) => a - b);
  return { "server, median": times[SAMPLES >> 1], "server, slowest": times.at(-1) };
}

/** The time until the page has loaded, and that for which a live update keeps the browser busy. */
function browserTimes(page) {
  return page.evaluate(async () => {
    const [{ loadEventEnd }] = performance.getEntriesByType("navigation");
    const live = await import(document.querySelector("script").src.replace("board.js", "live.js"));
    const text = await (
      await fetch(location.href, { headers: { "Board-Script": "refresh" } })
    ).text();
    const start = performance.now();
    live.patchNode(document.getElementById("sheet"), live.parse(text).getElementById("sheet"));
    document.body.getBoundingClientRect();
    return { "browser, load": loadEventEnd, "browser, update": performance.now() - start };
  });
}

test("benchmark", async ({ page, company }) => {
  test.setTimeout(0);
  const lists = [
    "issues?view=list&group=assignee&status=all",
    "issues?q=parser",
    "search?q=login",
    "timeline?span=week",
  ];
  const paths = [...(await populate(company)), ...lists];
  const cookie = (await page.context().cookies()).map((it) => `${it.name}=${it.value}`).join("; ");
  const table = {};
  for await (const _ of crawl(page, company.url(), paths)) {
    const [url, inBrowser] = [page.url(), await browserTimes(page)];
    const times = Object.entries({ ...(await serverTimes(url, cookie)), ...inBrowser });
    const name = `/${url.slice(company.url().length)}`.replace(/[0-9a-f-]{36}/g, "ID");
    table[name] = Object.fromEntries(times.map(([what, ms]) => [what, Math.round(ms)]));
  }
  console.table(table);
});
