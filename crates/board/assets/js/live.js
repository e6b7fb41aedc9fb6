// Keeps the page current. The stream only says that something changed; the page is then fetched
// again and patched by id, so a missed event costs nothing.

const TICK_MS = 2000;
const REST_MS = 30000;
const GAP_MS = 250;
const RETRY_MS = 1000;

/** @param {string} html */
export const parse = (html) => new DOMParser().parseFromString(html, "text/html");

/** @param {Element} field */
export function isChanged(field) {
  if (field instanceof HTMLSelectElement) {
    const first = [...field.options].findIndex((option) => option.defaultSelected);
    return field.selectedIndex !== Math.max(first, 0) && field.length > 0;
  }
  if (field instanceof HTMLInputElement && field.matches("[type=checkbox], [type=radio]")) {
    return field.checked !== field.defaultChecked;
  }
  const typed = field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement;
  return typed && field.value !== field.defaultValue;
}

/** Whether the person is in the middle of something there. @param {Element} node */
function isInUse(node) {
  if (node.matches("[data-keep], [data-dragged], :popover-open, dialog[open]")) return true;
  if (!(node instanceof HTMLFormElement) || node.hasAttribute("data-sent")) return false;
  const fields = [...node.querySelectorAll("textarea, select, input:not([type=checkbox])")];
  return fields.some((it) => isChanged(it) || it === document.activeElement);
}

/** @param {Element} node */
function holdsWork(node) {
  const open = "form, [data-dragged], :popover-open, dialog[open]";
  return [node, ...node.querySelectorAll(open)].some(isBusy);
}

/** @param {Element} node */
const isBusy = (node) => !node.matches("[data-keep]") && isInUse(node);

/** The row under the pointer, which nothing may move. @type {Element | null} */
let pinned = null;
/** The newest version of the page, while part of it is held back. @type {Document | null} */
let behind = null;
let heldBack = false;

/** @param {Node} node */
const idOf = (node) => (node instanceof Element ? node.getAttribute("id") : null);

/** Whether giving `old` the children of `fresh` would move the pinned row.
 * @param {Element} old @param {Element} fresh */
function wouldMovePinned(old, fresh) {
  const row = pinned;
  if (!row || row.contains(old)) return false;
  const ids = (/** @type {Element} */ parent) => [...parent.children].map(idOf).filter(Boolean);
  const [before, after] = [ids(old), ids(fresh)];
  if (!old.contains(row)) {
    const above = old.getBoundingClientRect().bottom <= row.getBoundingClientRect().top;
    return above && before.join() !== after.join();
  }
  const upTo = [...old.children].findIndex((child) => child.contains(row)) + 1;
  const leading = [...old.children].slice(0, upTo).map(idOf).filter(Boolean);
  return leading.some((id, place) => id !== after[place]);
}

/** @typedef {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} Field */

/** The fields that are saved without a `_base`, by which the server would tell a conflict.
 * @param {Element} root @returns {Map<string, Field>} */
function savedFields(root) {
  /** @type {NodeListOf<Field>} */
  const all = root.querySelectorAll(
    "form[method=post]:not(:has([name=_base])) :is(textarea, select, input:not([type=hidden]))",
  );
  const tick = (/** @type {Field} */ it) =>
    it.matches("[type=checkbox], [type=radio]") ? it.value : "";
  return new Map(
    [...all].map((it) => [`${it.form?.getAttribute("action")} ${it.name} ${tick(it)}`, it]),
  );
}

/** What the server last put in the field, in words. @param {Field} field */
function stored(field) {
  if (field instanceof HTMLSelectElement) {
    return (field.querySelector("[selected]") ?? field.options[0])?.textContent ?? "";
  }
  const isTick = field.matches("[type=checkbox], [type=radio]");
  return isTick ? `${field.hasAttribute("checked") ? "on" : "off"}` : field.defaultValue;
}

/** Saving a form must not undo what someone else saved meanwhile. A field that is left alone takes
 * their value, and one that is being edited shows it.
 * @param {Element} old @param {Element} fresh */
function patchFields(old, fresh) {
  const theirs = savedFields(fresh);
  for (const [key, field] of savedFields(old)) {
    const news = theirs.get(key);
    if (!news || stored(news) === stored(field)) continue;
    if (isChanged(field) || field === document.activeElement) {
      (field.closest("label") ?? field.form)?.setAttribute("data-theirs", stored(news));
    } else {
      field.closest("label")?.removeAttribute("data-theirs");
      field.replaceWith(document.importNode(news, true));
    }
  }
}

/** @param {Node} old @param {Node} fresh */
export function patchNode(old, fresh) {
  if (!(old instanceof Element && fresh instanceof Element)) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
  } else if (isInUse(old)) {
    if (old.matches("[data-keep]")) return;
    heldBack = true;
    patchFields(old, fresh);
  } else if (!old.isEqualNode(fresh)) {
    for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
      const value = fresh.getAttribute(name);
      if (name === "open" || value === old.getAttribute(name)) continue;
      if (value === null) old.removeAttribute(name);
      else old.setAttribute(name, value);
    }
    patchChildren(old, fresh);
  }
}

/** @param {Element} old @param {Element} fresh */
function patchChildren(old, fresh) {
  const spare = new Set([...old.childNodes].filter((it) => !isProblem(it)));
  const byId = new Map([...old.children].map((child) => [idOf(child), child]));
  const pairs = [...fresh.childNodes].map((wanted) => {
    const id = idOf(wanted);
    const alike = (/** @type {Node} */ it) => !idOf(it) && it.nodeName === wanted.nodeName;
    const found = id ? byId.get(id) : spare.values().find(alike);
    const kept = found?.nodeName === wanted.nodeName && spare.delete(found) ? found : undefined;
    return { wanted, kept };
  });
  const frozen = wouldMovePinned(old, fresh);
  heldBack ||= frozen;
  for (const gone of spare) {
    if (!(gone instanceof Element)) gone.remove();
    else if (holdsWork(gone)) heldBack = true;
    else if (frozen) gone.classList.add("gone");
    else gone.remove();
  }
  let cursor = old.firstChild;
  for (const { wanted, kept } of pairs) {
    while (cursor && (spare.has(cursor) || isProblem(cursor))) cursor = cursor.nextSibling;
    if (kept) patchNode(kept, wanted);
    if (frozen) continue;
    if (kept === cursor) cursor = cursor.nextSibling;
    else place(old, kept ?? document.importNode(wanted, true), cursor);
  }
}

/** A refusal stays until its form is sent again. @param {Node} node */
const isProblem = (node) => node instanceof Element && node.matches("[data-refusal]");

/** @param {Element} parent @param {Node} node @param {Node | null} next */
function place(parent, node, next) {
  const focused = document.activeElement;
  parent.insertBefore(node, next);
  if (focused instanceof HTMLElement && node.contains(focused)) {
    focused.focus({ preventScroll: true });
  }
}

/** Makes the page look like `fresh`. What the person asked for may move rows.
 * @param {Document} fresh @param {boolean} asked */
function show(fresh, asked) {
  pinned = asked ? null : document.querySelector("[data-row]:hover");
  heldBack = false;
  document.title = fresh.title;
  for (const part of fresh.querySelectorAll("body > [data-live]")) {
    const old = document.getElementById(part.id);
    if (old) patchNode(old, part);
  }
  for (const toast of fresh.querySelectorAll("#flash")) {
    document.getElementById("flash")?.remove();
    document.getElementById("notes")?.append(toast);
  }
  behind = heldBack ? fresh : null;
  document.dispatchEvent(new Event("patched"));
}

let queue = Promise.resolve();
/** The fetch that has not begun yet. @type {{ asked: boolean, done: Promise<void> } | null} */
let waiting = null;
let timer = 0;

/** Fetches the page again. Fetches never overlap, so an old one cannot undo a newer one.
 * @param {boolean} asked @returns {Promise<void>} */
export function refresh(asked = false) {
  if (waiting && (waiting.asked || !asked)) return waiting.done;
  const done = queue.then(async () => {
    waiting = null;
    const url = location.href;
    const reply = await fetch(url, { headers: { "Board-Script": "refresh" } });
    if (reply.redirected) location.replace(reply.url);
    else if (reply.ok && url === location.href) show(parse(await reply.text()), asked);
  });
  // A failed fetch is repeated when the stream is back.
  const settled = done.catch(() => {}).finally(tick);
  waiting = { asked, done: settled };
  queue = settled.then(() => new Promise((resolve) => setTimeout(resolve, asked ? 0 : GAP_MS)));
  return settled;
}

/** Times in words grow old, and those of a live run quickly. */
function tick() {
  clearTimeout(timer);
  const ticking = !document.hidden && document.querySelector("[data-ticking]");
  const online = () => !document.body.hasAttribute("data-offline");
  timer = setTimeout(() => online() && refresh(), ticking ? TICK_MS : REST_MS);
}

/** @type {EventSource | undefined} */
let stream;
let seq = document.body.dataset.seq;

/** A browser has six connections to a server, so a tab that is out of sight gives its own up. */
function connect() {
  stream?.close();
  if (document.hidden) return;
  const source = new EventSource(`${document.body.dataset.events}?after=${seq}`);
  stream = source;
  source.onopen = () => {
    if (document.body.hasAttribute("data-offline")) refresh();
    document.body.removeAttribute("data-offline");
  };
  source.onerror = () => {
    source.close();
    // Leaving the page ends the stream too, and that is no news.
    setTimeout(() => {
      if (stream !== source) return;
      document.body.setAttribute("data-offline", "");
      connect();
    }, RETRY_MS);
  };
  source.addEventListener("change", (event) => {
    seq = /** @type {MessageEvent} */ (event).lastEventId;
    refresh();
  });
  source.addEventListener("output", (event) => {
    document.dispatchEvent(new CustomEvent("output", { detail: event.data.split(" ") }));
  });
  source.addEventListener("refused", () => location.reload());
}

if (document.body.dataset.events) {
  connect();
  tick();
  document.addEventListener("visibilitychange", connect);
  addEventListener("pageshow", (event) => event.persisted && refresh());
  const catchUp = () => behind && setTimeout(() => behind && show(behind, false));
  for (const end of ["toggle", "focusout", "dragend"]) addEventListener(end, catchUp, true);
  addEventListener("pointerout", ({ relatedTarget }) => {
    if (pinned && !(relatedTarget instanceof Node && pinned.contains(relatedTarget))) catchUp();
  });
}
