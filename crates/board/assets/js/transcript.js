// Follows a live run's output. The page scrolls along until the reader scrolls up.

import { parse, patchNode } from "./live.js";

/** How many bytes of the transcript stay on the page. */
const KEPT = 512 * 1024;

const transcript = /** @type {HTMLElement} */ (document.getElementById("transcript"));
const list = /** @type {HTMLElement} */ (document.getElementById("entries"));
const unread = /** @type {HTMLElement} */ (document.getElementById("unread"));
const root = document.documentElement;

const isAtEnd = () => root.scrollHeight - scrollY - innerHeight < 80;
const toEnd = () => scrollTo(0, root.scrollHeight);
/** @param {Element | null} entry */
const offsetOf = (entry) => Number(entry?.id.slice("at-".length) ?? 0);
const bytes = () => Number(list.dataset.resume) - offsetOf(list.firstElementChild);

/** @param {Element} entry */
const linesOf = (entry) => entry.textContent.trim().split("\n").length;

let unseen = 0;

/** Drops the oldest entries, and offers the way back to them. @param {boolean} all */
function trim(all) {
  if (!all && bytes() <= KEPT) return;
  if (all) list.replaceChildren();
  while (list.children.length > 1 && bytes() > KEPT / 2) list.firstElementChild?.remove();
  document.getElementById("earlier")?.removeAttribute("hidden");
}

function pointEarlier() {
  const link = document.querySelector("#earlier [data-window]");
  if (!(link instanceof HTMLAnchorElement)) return;
  const [url, size] = [new URL(link.href), Number(link.dataset.window)];
  url.searchParams.set("from", `${Math.max(offsetOf(list.firstElementChild) - size, 0)}`);
  link.href = `${url}`;
}

/** @returns {Promise<boolean>} whether there is more already */
async function fetchNews() {
  const reply = await fetch(`${transcript.dataset.more}&from=${list.dataset.resume}`);
  const news = reply.ok ? parse(await reply.text()).querySelector("div") : null;
  const fresh = news?.firstElementChild;
  if (!(news && fresh instanceof HTMLElement)) return false;
  const follows = isAtEnd();
  if (news.hasAttribute("data-skips")) {
    // Skipping would take away what is being read.
    if (!follows) return false;
    trim(true);
  }
  for (const entry of [...fresh.children]) {
    const old = document.getElementById(entry.id);
    const had = old ? linesOf(old) : 0;
    if (old && !old.hasAttribute("data-failed") && entry.hasAttribute("data-failed")) {
      old.querySelector("details")?.setAttribute("open", "");
    }
    if (old) patchNode(old, entry);
    else list.append(entry);
    if (!follows) unseen += Math.max(linesOf(old ?? entry) - had, 0);
  }
  list.dataset.resume = fresh.dataset.resume;
  if (follows) {
    trim(false);
    pointEarlier();
    toEnd();
  }
  unread.textContent = `${unseen} new ${unseen === 1 ? "line" : "lines"}`;
  unread.hidden = unseen === 0;
  const isBehind = fresh.hasAttribute("data-behind");
  if (news.hasAttribute("data-ended") && !isBehind) transcript.removeAttribute("data-more");
  return isBehind;
}

let busy = false;
let wanted = false;

export async function catchUp() {
  wanted = true;
  if (busy) return;
  busy = true;
  while (wanted && transcript.dataset.more && (isAtEnd() || bytes() < 2 * KEPT)) {
    wanted = false;
    // A fetch that fails is repeated with the page's next update.
    if (await fetchNews().catch(() => false)) wanted = true;
  }
  busy = false;
}

unread.addEventListener("click", toEnd);
addEventListener("scroll", () => {
  if (!isAtEnd() || unread.hidden) return;
  [unseen, unread.hidden] = [0, true];
  catchUp();
});
