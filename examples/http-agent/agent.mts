// A reporting agent for Bulldog's `http` adapter. Put your own work in `work`.
//
// Usage: SIGNING_SECRET=whsec_... [PORT=8080] node agent.mts

import { createHmac, timingSafeEqual } from "node:crypto";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";

type Report = { status: "running" | "succeeded" | "failed" | "stopped"; message?: string };
type Run = { report: Report; stop: AbortController };
type Cancel = { type: "run.cancel"; runId: string };
type Start = {
  type: "run.start";
  runId: string;
  briefing: string;
  context: { issueId: string | null };
  apiUrl: string;
  apiKey: string;
  reportUrl: string;
};

const { SIGNING_SECRET, PORT = "8080" } = process.env;
if (!SIGNING_SECRET) throw new Error("SIGNING_SECRET is not set");
const KEY = Buffer.from(SIGNING_SECRET.replace(/^whsec_/, ""), "base64");
const TOLERANCE_SEC = 300;
const BODY_MAX = 10 << 20;

const runs = new Map<string, Run>();

/** Does one run's work, and gives its final report. Long work should look at `stop` often. */
async function work(start: Start, stop: AbortSignal): Promise<Report> {
  if (stop.aborted) return { status: "stopped" };
  if (start.context.issueId) {
    const change = { status: "done", comment: "Done by the example agent." };
    await call(
      "PATCH",
      `${start.apiUrl}/api/issues/${start.context.issueId}`,
      start.apiKey,
      change,
    );
  }
  return { status: "succeeded", message: "There is nothing more to do." };
}

async function call(method: string, url: string, token: string, body: object): Promise<void> {
  const headers = { Authorization: `Bearer ${token}`, "Content-Type": "application/json" };
  const reply = await fetch(url, { method, headers, body: JSON.stringify(body) });
  if (!reply.ok) throw new Error(`${method} ${url} answered ${reply.status}`);
}

async function seeThrough(start: Start, run: Run): Promise<void> {
  try {
    run.report = await work(start, run.stop.signal);
  } catch (error) {
    run.report = { status: "failed", message: String(error) };
  }
  // If this does not get through, Bulldog finds the report at the status URL.
  await call("POST", start.reportUrl, start.apiKey, run.report).catch(console.error);
}

function isSigned({ headers }: IncomingMessage, body: Buffer): boolean {
  const sentAt = Number(headers["webhook-timestamp"]);
  const mac = createHmac("sha256", KEY).update(`${headers["webhook-id"]}.${sentAt}.`).update(body);
  const wanted = Buffer.from(`v1,${mac.digest("base64")}`);
  const given = Buffer.from(String(headers["webhook-signature"]));
  const isFresh = Math.abs(Date.now() / 1000 - sentAt) <= TOLERANCE_SEC;
  return isFresh && given.length === wanted.length && timingSafeEqual(given, wanted);
}

function take(request: Start | Cancel): string {
  // A resend finds its run here, and so does a start that its cancel has overtaken.
  if (!runs.has(request.runId)) {
    const status = request.type === "run.start" ? "running" : "stopped";
    const run: Run = { report: { status }, stop: new AbortController() };
    runs.set(request.runId, run);
    if (request.type === "run.start") void seeThrough(request, run);
  }
  if (request.type === "run.cancel") runs.get(request.runId)?.stop.abort();
  return request.runId;
}

async function answer(request: IncomingMessage, response: ServerResponse) {
  const isPost = request.method === "POST";
  if (isPost && !(Number(request.headers["content-length"]) <= BODY_MAX)) {
    return response.writeHead(413).end();
  }
  const body = isPost ? await buffer(request) : Buffer.of();
  if (!isSigned(request, body)) return response.writeHead(401).end();
  const id = isPost ? take(JSON.parse(body.toString())) : request.url?.replace("/runs/", "");
  const run = runs.get(id ?? "");
  if (!run) return response.writeHead(404).end();
  const headers = { "Content-Type": "application/json", Location: `/runs/${id}` };
  return response.writeHead(isPost ? 202 : 200, headers).end(JSON.stringify(run.report));
}

const server = createServer((request, response) => {
  answer(request, response).catch(() => response.writeHead(400).end());
});
server.listen(Number(PORT), "127.0.0.1", () => {
  console.log(`http://127.0.0.1:${(server.address() as AddressInfo).port}`);
});
