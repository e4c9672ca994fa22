// Keeps a page current without losing the reader's place. Every page works without it.
"use strict";

const EVERY_MS = 4000;
const [pause, step, held, trouble] = ["pause", "step", "held", "trouble"].map((id) => document.getElementById(id));
const served = new Map(); // each live part's HTML as the server last sent it
const FOCUSABLE = "a[href], button, input, summary, [tabindex]";
let paused = false;
let pressed = false;

function isSelected(part) {
  const selection = getSelection();
  return !selection.isCollapsed && part.contains(selection.anchorNode);
}

// Replaces all of `part` but the field in use and what encloses it, so that typing is not disturbed.
function replaceAround(field, part, fresh) {
  const path = (node, top) => (node && node !== top ? [...path(node.parentNode, top), node] : []);
  const kept = path(field, part);
  const twins = path(fresh.querySelector(`#${field.id}`), fresh);
  if (kept.length !== twins.length) return part.replaceChildren(...fresh.childNodes);
  kept.forEach((node, depth) => {
    const siblings = [...twins[depth].parentNode.childNodes];
    const at = siblings.indexOf(twins[depth]);
    for (const old of [...node.parentNode.childNodes]) if (old !== node) old.remove();
    node.before(...siblings.slice(0, at));
    node.after(...siblings.slice(at + 1));
  });
}

function replace(part, fresh) {
  const focused = part.contains(document.activeElement) ? document.activeElement : null;
  const place = [...part.querySelectorAll(FOCUSABLE)].indexOf(focused);
  const scrolls = [...part.querySelectorAll(".scroll, .text")].map((box) => [box.scrollLeft, box.scrollTop]);
  for (const { id, value, checked } of part.querySelectorAll("input")) {
    Object.assign(fresh.querySelector(`#${id}`) ?? {}, { value, checked });
  }
  const folds = part.querySelectorAll("details");
  fresh.querySelectorAll("details").forEach((fold, at) => (fold.open = folds[at]?.open ?? fold.open));
  if (focused?.matches("input")) replaceAround(focused, part, fresh);
  else part.replaceChildren(...fresh.childNodes);
  part.querySelectorAll(".scroll, .text").forEach((box, at) => box.scrollTo(...(scrolls[at] ?? [0, 0])));
  if (focused && !focused.isConnected) {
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
  held.hidden = true;
  for (const part of document.querySelectorAll("[data-live]")) {
    const fresh = page.getElementById(part.id);
    if (fresh.innerHTML === served.get(part.id) || pressed || paused) continue;
    if (part.id === "main" && isSelected(part)) {
      held.hidden = false;
    } else {
      served.set(part.id, fresh.innerHTML);
      replace(part, fresh);
    }
  }
}

// Label Studio serves uploads only to its own site, and to a browser localhost and 127.0.0.1 are two sites.
function joinLabelStudio() {
  const upload = document.querySelector("img[data-studio]");
  const names = [location.hostname, upload && new URL(upload.src).hostname];
  if (names.includes("localhost") && names.includes("127.0.0.1")) {
    const address = new URL(location);
    address.searchParams.set("host", names[1]); // the server sends us there, still logged in
    location.replace(address);
  }
}

async function tick() {
  if (!paused && !document.hidden) {
    trouble.hidden = await refresh().then(() => true, () => false);
    joinLabelStudio();
    step.hidden = paused || !held.hidden || !trouble.hidden; // "In step just now" must not stand over old figures
  }
  setTimeout(tick, EVERY_MS);
}

for (const part of document.querySelectorAll("[data-live]")) served.set(part.id, part.innerHTML);
// A link that is replaced between press and release is not followed.
for (const type of ["pointerdown", "pointerup", "pointercancel", "contextmenu"]) {
  addEventListener(type, () => (pressed = type === "pointerdown"));
}
// The newer clipboard API is missing on a plain http address other than localhost.
addEventListener("click", (event) => {
  const button = event.target.closest("[data-copies]");
  if (!button) return;
  event.preventDefault();
  getSelection().selectAllChildren(document.getElementById("address"));
  if (!document.execCommand("copy")) return; // it stays selected, to be copied by hand
  getSelection().removeAllRanges();
  button.textContent = "Copied";
});
joinLabelStudio();
pause.hidden = false;
pause.addEventListener("click", () => {
  paused = !paused;
  step.hidden = true;
  pause.textContent = paused ? "Resume updates" : "Pause updates";
});
setTimeout(tick, EVERY_MS);
