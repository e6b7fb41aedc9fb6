// Sends forms without leaving the page, and keeps what is typed in them. Every form also works
// without this.

import { isChanged, parse, refresh } from "./live.js";

/** @param {ParentNode} root @returns {NodeListOf<HTMLInputElement | HTMLTextAreaElement>} */
const drafted = (root) => root.querySelectorAll("[data-draft]");

/** A field named `title` or `action` hides the form's own property of that name.
 * @param {HTMLFormElement | null} form */
const address = (form) => form?.getAttribute("action") ?? location.pathname;

/** @param {HTMLFormElement | null} form @param {string} name */
const keyOf = (form, name) => `draft ${address(form)} ${name}`;

/** @param {HTMLInputElement | HTMLTextAreaElement} field */
const draftKey = (field) => keyOf(field.form, field.dataset.draft || field.id || field.name);

/** What a form's text was when its edit began. The server tells a conflict by it.
 * @param {HTMLFormElement | null} form @returns {HTMLInputElement | null | undefined} */
const baseOf = (form) => form?.querySelector("[name=_base]");

addEventListener("input", ({ target }) => {
  const typed = target instanceof HTMLInputElement || target instanceof HTMLTextAreaElement;
  if (!typed || !target.matches("[data-draft]")) return;
  const draft = JSON.stringify([target.value, baseOf(target.form)?.value]);
  if (isChanged(target)) localStorage.setItem(draftKey(target), draft);
  else localStorage.removeItem(draftKey(target));
});

/** @param {ParentNode} root */
function restoreDrafts(root) {
  for (const field of drafted(root)) {
    const draft = localStorage.getItem(draftKey(field));
    if (!draft || isChanged(field)) continue;
    const [text, began] = JSON.parse(draft);
    const base = baseOf(field.form);
    if (field instanceof HTMLInputElement && field.type === "checkbox")
      field.checked = !field.checked;
    else field.value = text;
    if (base) base.value = began;
    field.closest("details")?.setAttribute("open", "");
  }
}

/** The address says which lines of a diff have a box, so those with a draft are put back in it.
 * @param {HTMLFormElement} review */
function reopenRemarks(review) {
  const [start, url] = [keyOf(review, "remark "), new URL(location.href)];
  const drawn = [...drafted(document)].map(draftKey);
  const lost = Object.keys(localStorage).filter(
    (it) => it.startsWith(start) && !drawn.includes(it),
  );
  if (lost.length === 0) return;
  for (const key of lost) url.searchParams.append("on", key.slice(start.length));
  history.replaceState(null, "", url);
  refresh(true);
}

const review = document.getElementById("review");
if (review instanceof HTMLFormElement) reopenRemarks(review);
restoreDrafts(document);
document.addEventListener("patched", () => restoreDrafts(document));

/** @param {HTMLFormElement} form */
function forgetDrafts(form) {
  const own = [...drafted(document)].filter((field) => field.form === form);
  for (const field of own) localStorage.removeItem(draftKey(field));
}

addEventListener("reset", ({ target }) => {
  if (!(target instanceof HTMLFormElement)) return;
  forgetDrafts(target);
  clearRefusal(target);
  target.closest("details[data-closes]")?.removeAttribute("open");
});

/** @param {HTMLFormElement} form */
function clearRefusal(form) {
  form.querySelector("[data-refusal]")?.remove();
  for (const field of form.querySelectorAll("[aria-invalid]")) {
    field.removeAttribute("aria-invalid");
  }
}

/** Shows the reason in the form, or beside its menu. @param {HTMLFormElement} form
 * @param {Element | null} reason */
function refuse(form, reason) {
  const problem = reason ?? document.createElement("p");
  if (!reason) {
    problem.className = "problem";
    problem.role = "alert";
    problem.textContent = "The server cannot be reached. What you typed is kept; try again.";
  }
  problem.setAttribute("data-refusal", "");
  const menu = form.closest(".menu");
  if (menu) menu.after(problem);
  else form.append(problem);
  problem.scrollIntoView({ block: "nearest" });
  const field = form.querySelector(`[name="${problem.getAttribute("data-field")}"]`);
  field?.setAttribute("aria-invalid", "true");
  if (field instanceof HTMLElement) field.focus();
}

/** Shows a menu's choice on its button at once, and gives the way to take that back.
 * @param {HTMLElement | null} choice @returns {() => void} */
function anticipate(choice) {
  const menu = choice?.closest(".menu");
  if (!(choice && menu instanceof HTMLElement)) return () => {};
  menu.hidePopover();
  if (menu.nextElementSibling?.matches("[data-refusal]")) menu.nextElementSibling.remove();
  const button = document.querySelector(`[popovertarget="${menu.id}"][data-shows-choice]`);
  const before = [...(button?.childNodes ?? [])];
  button?.replaceChildren(...choice.cloneNode(true).childNodes);
  return () => button?.replaceChildren(...before);
}

/** @param {FormData} data */
const encoded = (data) => new URLSearchParams([...data].map(([name, it]) => [name, `${it}`]));

/** @param {HTMLFormElement} form @param {HTMLElement | null} submitter
 * @param {Iterable<[string, string]>} more @returns {Promise<boolean>} whether the server took it */
export async function send(form, submitter, more = []) {
  const data = new FormData(form, submitter);
  for (const [name, value] of more) data.append(name, value);
  const hasFile = form.getAttribute("enctype") === "multipart/form-data";
  const body = hasFile ? data : encoded(data);
  const url = submitter?.getAttribute("formaction") ?? address(form);
  const takeBack = anticipate(submitter);
  clearRefusal(form);
  form.ariaBusy = "true";
  try {
    const reply = await fetch(url, { method: "POST", body, headers: { "Board-Script": "form" } });
    const answer = parse(await reply.text()).querySelector("body > .problem");
    const next = reply.headers.get("Location");
    if (!next) {
      takeBack();
      // What is shown only once, such as a new token, stays in the form that made it.
      const isSpent = answer?.hasAttribute("data-spent");
      if (isSpent) clear(form);
      refuse(form, answer);
      if (isSpent) await refresh(true);
      return false;
    }
    await follow(form, next);
    return true;
  } catch {
    takeBack();
    refuse(form, null);
    return false;
  } finally {
    form.ariaBusy = null;
    form.removeAttribute("data-sent");
  }
}

/** @param {HTMLFormElement} form */
const clear = (form) => HTMLFormElement.prototype.reset.call(form);

/** @param {HTMLFormElement} form @param {string} next */
async function follow(form, next) {
  form.setAttribute("data-sent", "");
  form.closest("dialog")?.close();
  form.closest("#flash")?.remove();
  if (next === location.pathname + location.search && document.body.dataset.events) {
    clear(form);
    await refresh(true);
    // The button may have left with its row.
    if (document.activeElement === document.body) {
      document.getElementById("main")?.focus({ preventScroll: true });
    }
    return;
  }
  forgetDrafts(form);
  location.assign(next);
  await new Promise((resolve) => addEventListener("pageshow", resolve, { once: true }));
}

/** A form that only chooses what the page shows changes it in place.
 * @param {HTMLFormElement} form @param {HTMLElement | null} submitter */
async function choose(form, submitter) {
  const query = [...encoded(new FormData(form, submitter))].filter(([, value]) => value);
  const search = query.length > 0 ? `?${new URLSearchParams(query)}` : "";
  history.replaceState(null, "", location.pathname + search);
  const before = new Set(drafted(document));
  await refresh(true);
  if (submitter) [...drafted(document)].find((field) => !before.has(field))?.focus();
}

addEventListener("submit", (event) => {
  const form = event.target;
  if (!(form instanceof HTMLFormElement) || form.matches("[data-plain]")) return;
  const posts = form.getAttribute("method") === "post";
  if (posts || form.matches("[data-patches]")) event.preventDefault();
  if (form.matches("[data-patches]")) choose(form, event.submitter);
  else if (posts && !form.ariaBusy) send(form, event.submitter);
});

// The second click of a double click may land on whatever took the button's place.
addEventListener("click", (event) => {
  const button = event.target instanceof Element ? event.target.closest("button") : null;
  if (event.detail > 1 && button) event.preventDefault();
});

addEventListener("input", ({ target }) => {
  const field = target instanceof HTMLInputElement || target instanceof HTMLSelectElement;
  if (field && target.matches("[data-submits]")) target.form?.requestSubmit();
});
