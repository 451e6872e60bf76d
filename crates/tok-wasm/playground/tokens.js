// Draws tokens, and tells of the one under the pointer or the keyboard's focus.

import { find, visible } from "./dom.js";

/** One token can cover any amount of text, as an unknown one does. */
const MOST_CHARACTERS = 2000;

/** @param {import("./stretches.js").Stretch} stretch */
function draw({ text, about, kinds }) {
  const shown = visible(text.length > MOST_CHARACTERS ? `${text.slice(0, MOST_CHARACTERS)}…` : text);
  if (about.length === 0) return shown;
  const span = document.createElement("span");
  span.classList.add(...kinds);
  span.tabIndex = -1;
  span.textContent = shown.replaceAll("\n", "↵\n");
  span.dataset.about = visible(about.join("\n"));
  if (about.length > 1) span.dataset.count = String(about.length);
  return span;
}

/** @param {HTMLElement} box @param {import("./stretches.js").Stretch[]} stretches */
export function drawTokens(box, stretches) {
  box.replaceChildren();
  for (const stretch of stretches) box.append(draw(stretch));
  box.firstElementChild?.setAttribute("tabindex", "0");
  tell(null);
}

/** @param {any} token */
function tell(token) {
  find(document, "footer").textContent = token?.dataset.about ?? "";
}

/** Tab stops at one token of the box, and the arrow keys move on from there. @param {HTMLElement} box */
export function watchTokens(box) {
  box.addEventListener("mouseover", (event) => tell(event.target));
  box.addEventListener("mouseleave", () => tell(document.activeElement));
  box.addEventListener("focusout", () => tell(null));
  box.addEventListener("focusin", (/** @type {any} */ { target }) => {
    if (target === box) return;
    find(box, "[tabindex='0']").tabIndex = -1;
    target.tabIndex = 0;
    tell(target);
  });
  box.addEventListener("keydown", (/** @type {any} */ event) => {
    /** @type {Record<string, any>} */
    const moves = {
      ArrowLeft: event.target.previousElementSibling,
      ArrowRight: event.target.nextElementSibling,
      Home: box.firstElementChild,
      End: box.lastElementChild,
    };
    if (event.target === box || !(event.key in moves)) return;
    event.preventDefault();
    moves[event.key]?.focus();
  });
}
