// The keyboard, and the modules that are fetched only when they are first needed.

import "./forms.js";
import { isChanged } from "./live.js";

const TOAST_MS = 10000;

const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
if (document.body.dataset.zone !== timeZone) {
  // biome-ignore lint/suspicious/noDocumentCookie: the Cookie Store API needs HTTPS
  document.cookie = `zone=${timeZone}; path=/; max-age=31536000; samesite=lax`;
}

/** @param {string} selector @param {ParentNode} root @returns {HTMLElement[]} */
const visible = (selector, root = document) =>
  [...root.querySelectorAll(selector)]
    .filter((it) => it instanceof HTMLElement)
    .filter((it) => it.checkVisibility());

/** Moves the focus along a list. @param {HTMLElement[]} items @param {number} step */
function walk(items, step) {
  const at = items.findLastIndex((item) => item.contains(document.activeElement));
  const next = items[Math.min(Math.max(at + step, 0), items.length - 1)];
  const inner = next && (visible("[data-opens]", next)[0] ?? visible("a, button", next)[0]);
  (inner ?? next)?.focus();
}

/** A control names its key in `data-key`. That of the focused row comes before the page's.
 * @param {string} key */
function press(key) {
  const selector = `[data-key="${CSS.escape(key)}"]`;
  const row = document.activeElement?.closest("[data-row]");
  const ofPage = [...document.querySelectorAll(selector)].filter((it) => !it.closest("[data-row]"));
  const control = row?.querySelector(selector) ?? ofPage.find((it) => it.checkVisibility());
  const chosen = control ?? ofPage[0];
  if (!(chosen instanceof HTMLElement)) return false;
  // With no row selected, a change for the selection is for the focused one.
  if (chosen.closest("#bulk") && !chosen.checkVisibility() && !press("x")) return false;
  if (chosen.matches("textarea, input:not([type=checkbox])")) chosen.focus();
  else chosen.click();
  return true;
}

/** A field that stands apart from its form's dialog opens that first. @param {HTMLElement} field */
function sendFrom(field) {
  const form = field.closest("form");
  const dialog = field instanceof HTMLTextAreaElement ? field.form?.closest("dialog") : null;
  if (form) form.requestSubmit(form.querySelector("button.filled:not([type])"));
  else dialog?.showModal();
  return Boolean(form ?? dialog);
}

/** Leaves a field, and closes its editor if nothing is typed there. @param {HTMLElement} field */
function leave(field) {
  field.blur();
  const editor = field.closest("details[data-closes]");
  if (!editor || isChanged(field)) return;
  editor.removeAttribute("open");
  editor.querySelector("summary")?.focus();
}

let chord = "";

/** @param {KeyboardEvent} event @returns {boolean} whether the key was used */
function handle({ key, ctrlKey, metaKey, altKey, target }) {
  if (!(target instanceof HTMLElement)) return false;
  if (ctrlKey || metaKey) {
    return key === "Enter" ? sendFrom(target) : key === "k" && press("palette");
  }
  const menu = document.querySelector(".menu:popover-open");
  const step = { ArrowDown: 1, ArrowUp: -1, j: 1, k: -1 }[key];
  if (target.matches("textarea, select, input:not([type=checkbox], [type=radio])")) {
    if (key === "Escape" && !target.closest("dialog, .menu")) leave(target);
    return false;
  }
  if (menu && step) walk(visible("a, button:enabled", menu), step);
  if (menu || altKey || document.querySelector("dialog[open]")) return Boolean(menu && step);
  if (document.body.hasAttribute("data-no-keys")) return false;
  const typed = chord + key;
  chord = typed === "g" ? "g " : "";
  if (typed === "j" || typed === "k") walk(visible("[data-row]"), typed === "j" ? 1 : -1);
  return press(typed);
}

addEventListener("keydown", (event) => {
  if (!event.isComposing && handle(event)) event.preventDefault();
});

/** @param {Event} event */
function opened({ target }) {
  if (!(target instanceof HTMLElement)) return;
  if (target.matches(".menu:popover-open")) {
    (visible("[aria-current]", target)[0] ?? visible("a, button, input", target)[0])?.focus();
  }
  if (target.matches("#palette[open]")) target.querySelector("input")?.select();
  if (target.matches("details[data-closes][open]")) visible("[data-draft]", target)[0]?.focus();
}
addEventListener("toggle", opened, true);

// An element names its module in `data-module`, and is the reason to fetch it when first touched.
for (const touch of ["pointerover", "focusin"]) {
  addEventListener(touch, ({ target }) => {
    const owner = target instanceof Element ? target.closest("[data-module]") : null;
    if (owner) import(`./${owner.getAttribute("data-module")}.js`);
  });
}

const timed = new WeakSet();

function fadeToast() {
  const toast = document.getElementById("flash");
  if (!toast || timed.has(toast)) return;
  timed.add(toast);
  setTimeout(() => toast.matches(":hover, :focus-within") || toast.remove(), TOAST_MS);
}
fadeToast();
document.addEventListener("patched", fadeToast);

const isFollowing = () => document.querySelector("#transcript[data-more]");
if (isFollowing() && !location.hash) scrollTo(0, document.documentElement.scrollHeight);
for (const news of ["output", "patched"]) {
  document.addEventListener(news, async () => {
    if (isFollowing()) (await import("./transcript.js")).catchUp();
  });
}
