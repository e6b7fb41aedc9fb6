// A company of script agents, set up through the API.

import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "@playwright/test";

export class Company {
  static async found(server, name = "Acme") {
    const { id, issuePrefix } = await server.api("POST", "/companies", { name });
    const folder = join(server.scratch, issuePrefix);
    mkdirSync(folder);
    return Object.assign(new Company(), { server, id, prefix: issuePrefix, folder });
  }

  /** The address of one of its pages. */
  url(path = "") {
    return `${this.server.url}/c/${this.prefix}/${path}`;
  }

  /** Calls the API below the company's own route. */
  api(method, path, body) {
    return this.server.api(method, `/companies/${this.id}${path}`, body);
  }

  cli(...args) {
    return this.server.cli(...args, "--company", this.id);
  }

  /** An agent that runs a shell script, in which `gate NAME` waits until the test opens it. */
  agent(name, script, more = {}) {
    const gate = `gate() { until [ -e "${this.folder}/$1" ]; do sleep 0.1; done; }`;
    const adapterConfig = { command: "sh", args: ["-c", `${gate}\n${script}`] };
    return this.api("POST", "/agents", { name, adapterType: "process", adapterConfig, ...more });
  }

  open(gate) {
    writeFileSync(join(this.folder, gate), "");
  }

  issue(title, agent, more = {}) {
    const status = agent ? "todo" : "backlog";
    return this.api("POST", "/issues", { title, status, assigneeAgentId: agent?.id, ...more });
  }

  read(issue) {
    return this.server.api("GET", `/issues/${issue.id}`);
  }

  /** Waits until the issue has these fields, such as `{ nextPath: { kind: "running" } }`. */
  async until(issue, fields) {
    await expect.poll(() => this.read(issue), { intervals: [100] }).toMatchObject(fields);
  }

  /** A git repository with one commit of these files. */
  repository(files) {
    const cwd = join(this.folder, "repository");
    mkdirSync(cwd);
    for (const [name, text] of Object.entries(files)) writeFileSync(join(cwd, name), text);
    const git = (...args) =>
      execFileSync("git", args, { cwd, env: this.server.env, encoding: "utf8" });
    git("init", "--quiet", "--initial-branch=main");
    git("config", "user.name", "Ada");
    git("config", "user.email", "ada@example.com");
    git("add", ".");
    git("commit", "--quiet", "--message=Start");
    return { cwd, git };
  }
}
