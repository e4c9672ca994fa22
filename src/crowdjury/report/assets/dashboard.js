// Keeps a page current without losing the reader's place. Every page works without it.
"use strict";

const EVERY_MS = 4000;
const pause = document.getElementById("pause");
const served = new Map(); // each live part's HTML as the server last sent it
const FOCUSABLE = "a[href], button, input, [tabindex]";
let paused = false;
let pressed = false;

function inUse(part) {
  const selection = getSelection();
  const selecting = !selection.isCollapsed && part.contains(selection.anchorNode);
  return pressed || selecting || (part.contains(document.activeElement) && document.activeElement.matches("input"));
}

function replace(part, fresh) {
  const focused = part.contains(document.activeElement) ? document.activeElement : null;
  const place = [...part.querySelectorAll(FOCUSABLE)].indexOf(focused);
  const scrolls = [...part.querySelectorAll(".scroll, .text")].map((box) => [box.scrollLeft, box.scrollTop]);
  for (const { id, value, checked } of part.querySelectorAll("input")) {
    Object.assign(fresh.querySelector(`#${id}`) ?? {}, { value, checked });
  }
  part.replaceChildren(...fresh.childNodes);
  part.querySelectorAll(".scroll, .text").forEach((box, at) => box.scrollTo(...(scrolls[at] ?? [0, 0])));
  if (focused) {
    const candidates = [...part.querySelectorAll(FOCUSABLE)];
    const twins = candidates.filter((other) => other.isEqualNode(focused));
    (twins.length === 1 ? twins[0] : candidates[place])?.focus({ preventScroll: true });
  }
}

async function refresh() {
  const response = await fetch(location.origin + location.pathname + location.search, {
    headers: { Accept: "text/html" },
    signal: AbortSignal.timeout(30000),
  });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (response.status >= 500 || !page.getElementById("main")) throw new Error(response.statusText);
  for (const part of document.querySelectorAll("[data-live]")) {
    const fresh = page.getElementById(part.id);
    if (fresh.innerHTML !== served.get(part.id) && !inUse(part) && !paused) {
      served.set(part.id, fresh.innerHTML);
      replace(part, fresh);
    }
  }
}

async function tick() {
  if (!paused && !document.hidden) {
    document.getElementById("trouble").hidden = await refresh().then(() => true, () => false);
  }
  setTimeout(tick, EVERY_MS);
}

for (const part of document.querySelectorAll("[data-live]")) served.set(part.id, part.innerHTML);
// A link that is replaced between press and release is not followed.
for (const type of ["pointerdown", "pointerup", "pointercancel", "contextmenu"]) {
  addEventListener(type, () => (pressed = type === "pointerdown"));
}
pause.hidden = false;
pause.addEventListener("click", () => {
  paused = !paused;
  pause.textContent = paused ? "Resume updates" : "Pause updates";
});
setTimeout(tick, EVERY_MS);
