// Sends forms without leaving the page, and keeps what is typed in them. Every form also works
// without this.

import { isChanged, parse, refresh, show } from "./live.js";

/** @param {ParentNode} root @returns {NodeListOf<HTMLInputElement | HTMLTextAreaElement>} */
const drafted = (root) => root.querySelectorAll("[data-draft]");

/** A field named `title` or `action` hides the form's own property of that name.
 * @param {HTMLFormElement | null} form */
const address = (form) => form?.getAttribute("action") ?? location.pathname;

/** @param {HTMLInputElement | HTMLTextAreaElement} field */
const draftKey = (field) => `draft ${address(field.form)} ${field.id || field.name}`;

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
export function restoreDrafts(root) {
  for (const field of drafted(root)) {
    const draft = localStorage.getItem(draftKey(field));
    if (!draft || isChanged(field)) continue;
    const [text, began] = JSON.parse(draft);
    const base = baseOf(field.form);
    field.value = text;
    if (base) base.value = began;
    field.closest("details")?.setAttribute("open", "");
  }
}

restoreDrafts(document);
document.addEventListener("patched", () => restoreDrafts(document));

addEventListener("reset", ({ target }) => {
  if (!(target instanceof HTMLFormElement)) return;
  for (const field of drafted(target)) localStorage.removeItem(draftKey(field));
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
  if (form.checkVisibility()) form.append(problem);
  else (form.closest("[popover]") ?? form).after(problem);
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

/** @param {HTMLFormElement} form @param {HTMLElement | null} submitter
 * @returns {Promise<boolean>} whether the server took it */
export async function send(form, submitter) {
  const data = new FormData(form, submitter);
  const hasFile = form.getAttribute("enctype") === "multipart/form-data";
  const body = hasFile ? data : new URLSearchParams([...data].map(([k, v]) => [k, `${v}`]));
  const url = submitter?.getAttribute("formaction") ?? address(form);
  const takeBack = anticipate(submitter);
  clearRefusal(form);
  form.ariaBusy = "true";
  try {
    const reply = await fetch(url, { method: "POST", body, headers: { "Board-Script": "form" } });
    const page = parse(await reply.text());
    const problem = page.querySelector("body > .problem");
    if (problem || !reply.ok) {
      takeBack();
      refuse(form, problem);
      return false;
    }
    await follow(form, reply.headers.get("Location"), page);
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

/** @param {HTMLFormElement} form @param {string | null} next @param {Document} page */
async function follow(form, next, page) {
  const stays = next === location.pathname + location.search && document.body.dataset.events;
  form.setAttribute("data-sent", "");
  form.closest("dialog")?.close();
  form.closest(".toast")?.remove();
  // What is shown only once, such as a new token, comes as a page.
  if (!next || stays) HTMLFormElement.prototype.reset.call(form);
  if (!next) return show(page, true);
  if (stays) return refresh(true);
  for (const field of drafted(form)) localStorage.removeItem(draftKey(field));
  location.assign(next);
  await new Promise((resolve) => addEventListener("pageshow", resolve, { once: true }));
}

addEventListener("submit", (event) => {
  const form = event.target;
  if (!(form instanceof HTMLFormElement) || form.matches("[data-plain]")) return;
  if (form.getAttribute("method") !== "post") return;
  event.preventDefault();
  if (!form.ariaBusy) send(form, event.submitter);
});

// The second click of a double click may land on whatever took the button's place.
addEventListener("click", (event) => {
  const button = event.target instanceof Element ? event.target.closest("button") : null;
  if (event.detail > 1 && button) event.preventDefault();
});

addEventListener("change", ({ target }) => {
  const field = target instanceof HTMLInputElement || target instanceof HTMLSelectElement;
  if (field && target.matches("[data-submits]")) target.form?.requestSubmit();
});
