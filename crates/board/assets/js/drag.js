// Dragging. What is dragged and what it is dropped on each name one field of the form `#drop`.

import { send } from "./forms.js";

/** @type {HTMLElement | null} */
let dragged = null;

/** @param {Event} event @param {string} selector @returns {HTMLElement | null} */
const around = ({ target }, selector) =>
  target instanceof Element ? target.closest(selector) : null;

/** @param {Event} event */
function zoneOf(event) {
  const zone = around(event, "[data-drop]");
  return dragged && zone && !zone.contains(dragged) ? zone : null;
}

/** @param {Element | null} zone */
function highlight(zone) {
  for (const old of document.querySelectorAll("[data-over]")) old.removeAttribute("data-over");
  zone?.setAttribute("data-over", "");
}

addEventListener("dragstart", (event) => {
  dragged = around(event, "[data-drag]");
  dragged?.setAttribute("data-dragged", "");
});

addEventListener("dragover", (event) => {
  highlight(zoneOf(event));
  if (zoneOf(event)) event.preventDefault();
});

addEventListener("dragend", () => {
  dragged?.removeAttribute("data-dragged");
  dragged = null;
  highlight(null);
});

addEventListener("drop", async (event) => {
  const [zone, form] = [zoneOf(event), document.getElementById("drop")];
  const item = dragged?.closest("li");
  if (!(zone && item && dragged && form instanceof HTMLFormElement)) return;
  event.preventDefault();
  const fields = new URLSearchParams(`${dragged.dataset.drag}&${zone.dataset.drop}`);
  const [home, next] = [item.parentElement, item.nextSibling];
  // Once it has been moved, the end of the drag may reach nobody.
  dispatchEvent(new Event("dragend"));
  zone.querySelector("ul")?.prepend(item);
  if (!(await send(form, null, fields))) {
    home?.insertBefore(item, next?.parentNode === home ? next : null);
  }
});
