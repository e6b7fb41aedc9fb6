// The palette: the search page's results, fetched as one types.

import { parse } from "./live.js";

const input = /** @type {HTMLInputElement} */ (document.querySelector("#palette input"));
const list = /** @type {HTMLElement} */ (document.getElementById("palette-results"));

/** @param {Element | null | undefined} option */
function select(option) {
  for (const other of list.children) other.ariaSelected = `${other === option}`;
  input.setAttribute("aria-activedescendant", option?.id ?? "");
  option?.scrollIntoView({ block: "nearest" });
}

async function search() {
  const asked = input.value;
  const query = new URLSearchParams({ q: asked });
  const reply = await fetch(`${input.form?.action}/options?${query}`).catch(() => null);
  const found = reply?.ok ? parse(await reply.text()) : null;
  if (!found || asked !== input.value) return;
  list.replaceChildren(...found.body.children);
  select(list.firstElementChild);
}

let searching = search();
input.addEventListener("input", () => {
  searching = search();
});

input.addEventListener("keydown", async (event) => {
  if (event.isComposing || !["ArrowDown", "ArrowUp", "Enter"].includes(event.key)) return;
  event.preventDefault();
  await searching;
  const at = list.querySelector("[aria-selected=true]");
  if (event.key === "ArrowDown") select(at?.nextElementSibling ?? at);
  else if (event.key === "ArrowUp") select(at?.previousElementSibling ?? at);
  else if (at instanceof HTMLElement) at.click();
});
