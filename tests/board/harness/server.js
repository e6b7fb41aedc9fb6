// A real server, in a scratch home.

import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, openSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect } from "@playwright/test";

export class Server {
  scratch = realpathSync(mkdtempSync(join(tmpdir(), "bulldog-board-")));
  home = join(this.scratch, "home");
  env = {
    PATH: "/usr/local/bin:/usr/bin:/bin",
    HOME: this.scratch,
    BULLDOG_HOME: this.home,
    BULLDOG_RETRY_BASE: "50ms",
  };

  /** The port is below those that the kernel hands out, so that it stays free during a restart. */
  static async start(env = {}) {
    const server = new Server();
    Object.assign(server.env, env);
    for (let tries = 0; tries < 10; tries++) {
      server.url = `http://127.0.0.1:${11000 + Math.floor(Math.random() * 9000)}`;
      if (await server.launch()) return server;
    }
    throw new Error(readFileSync(join(server.scratch, "server.log"), "utf8"));
  }

  async launch() {
    const log = openSync(join(this.scratch, "server.log"), "a");
    const args = ["serve", "--listen", new URL(this.url).host];
    const child = spawn(process.env.BULLDOG, args, { env: this.env, stdio: ["ignore", log, log] });
    this.child = child;
    const announced = () => {
      try {
        return JSON.parse(readFileSync(join(this.home, "server.json"), "utf8")).pid === child.pid;
      } catch {
        return false;
      }
    };
    await expect.poll(() => child.exitCode !== null || announced(), { intervals: [25] }).toBe(true);
    return child.exitCode === null;
  }

  async kill() {
    const exited = once(this.child, "exit");
    if (this.child.kill("SIGKILL")) await exited;
  }

  async remove() {
    await this.kill();
    rmSync(this.scratch, { recursive: true, force: true, maxRetries: 5 });
  }

  /** Calls the API as the operator, and gives the reply's JSON. */
  async api(method, path, body) {
    const token = readFileSync(join(this.home, "board-token"), "utf8").trim();
    const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
    const reply = await fetch(`${this.url}/api${path}`, {
      method,
      headers,
      body: method === "GET" ? undefined : JSON.stringify(body ?? {}),
    });
    const text = await reply.text();
    if (!reply.ok) throw new Error(`${method} ${path}: ${reply.status} ${text}`);
    return text ? JSON.parse(text) : null;
  }

  /** Runs the command line, and gives what it printed. */
  async cli(...args) {
    const options = { env: this.env, cwd: this.scratch };
    return (await promisify(execFile)(process.env.BULLDOG, args, options)).stdout;
  }

  /** Signs the page's browser in as the operator. */
  async signIn(page) {
    const { link } = await this.api("POST", "/auth/sign-in-links");
    await page.context().request.get(this.url + new URL(link).pathname, { maxRedirects: 0 });
  }

  /** Stops every agent, so that none outlives the test. */
  async quieten() {
    for (const { id, status } of await this.api("GET", "/companies")) {
      if (status !== "active") continue;
      await this.api("PATCH", `/companies/${id}`, { status: "paused" });
      const running = async () =>
        (await this.api("GET", `/companies/${id}/live-runs`)).filter(
          (it) => it.status === "running",
        );
      await expect.poll(running).toEqual([]);
    }
  }
}
