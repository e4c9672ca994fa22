// Shows one page of the offline report at a time, and does the filtering and sorting that a server would.
"use strict";

const images = JSON.parse(document.getElementById("images").textContent);
const places = new Map(); // how far each entry of the browser's history was scrolled
let entry;

function compare(one, other, sign) {
  if (one === null || other === null) return (one === null) - (other === null);
  return sign * (one - other);
}

const fold = (text) => text.toLowerCase().split(/\s+/).join(" ").trim();

// A task's text is looked for on its own page.
function hasText(number, text) {
  const parts = document.querySelectorAll(`#task-${number} :is(.text, .sides bdi)`);
  return [...parts].some((part) => fold(part.textContent).includes(fold(text)));
}

function passes({ id, has, filters, page }, { status, trait, question, verdict, worker, one, other, text }) {
  const isAsked = ([number, ...pair]) => number === Number(question) && pair.includes(one) && pair.includes(other);
  return (
    [status, trait].every((wanted) => !wanted || has.includes(wanted)) &&
    (!verdict || filters.verdicts[Number(question)] === verdict) &&
    (!worker || filters.workers.includes(worker)) &&
    (!one || filters.mixups.some(isAsked)) &&
    (!text || [fold(text), fold(text).replace(/^#/, "")].includes(fold(id)) || hasText(page, text))
  );
}

function arrange(page, table, asked) {
  const { totals, ...order } = table.dataset;
  const query = { status: "", trait: "", question: "", verdict: "", worker: "", ...order, ...Object.fromEntries(asked) };
  const address = (changes) => `#${page.id}?${new URLSearchParams({ ...query, ...changes })}`;
  const rows = [...table.tBodies[0].rows].map((row) => [row, JSON.parse(row.dataset.row)]);
  // The whole project's totals are known only by status and trait. A search counts what the report holds.
  const searching = query.verdict || query.worker || query.one || query.text;
  const count = (wanted) => rows.filter(([, values]) => passes(values, wanted)).length;
  const total = (wanted) =>
    (searching ? count(wanted) : (JSON.parse(totals)[wanted.status]?.[wanted.trait] ?? 0)).toLocaleString("en");

  rows.sort(([, one], [, other]) => compare(one[query.sort], other[query.sort], query.order === "desc" ? -1 : 1));
  for (const [row, values] of rows) row.hidden = !passes(values, query);
  table.tBodies[0].append(...rows.map(([row]) => row));
  const shown = rows.filter(([row]) => !row.hidden).length;
  page.querySelector(".nothing").hidden = shown > 0;
  for (const held of page.querySelectorAll(".held")) held.textContent = `${shown} ${searching ? "matching" : `of ${total(query)}`}`;

  for (const name of ["status", "trait", "verdict", "worker"]) {
    for (const chip of page.querySelectorAll(`.chip[data-${name}]`)) {
      const { question = query.question } = chip.closest("nav").dataset;
      const kept = Number(question) === Number(query.question);
      const change = { [name]: chip.dataset[name], question, ...(kept ? {} : { one: "", other: "" }) };
      const number = chip.querySelector(".number");
      chip.href = address(change);
      chip.ariaCurrent = chip.dataset[name] === (kept ? query[name] : "") ? "true" : null;
      if (chip.ariaCurrent) chip.closest("details")?.setAttribute("open", "");
      if (number) number.textContent = total({ ...query, ...change });
    }
  }
  for (const mixup of page.querySelectorAll(".mixup")) {
    mixup.hidden = !query.one;
    mixup.querySelector("bdi").textContent = `${query.one} and ${query.other}`;
    mixup.querySelector("a").href = address({ one: "", other: "" });
  }
  for (const form of page.querySelectorAll(".search")) {
    form.elements.text.value = query.text ?? "";
    form.onsubmit = (event) => {
      event.preventDefault();
      location.hash = address({ text: form.elements.text.value.trim() });
    };
  }
  for (const link of table.querySelectorAll("a[data-sort]")) {
    const active = link.dataset.sort === query.sort;
    const descending = query.order === "desc";
    link.href = address({ sort: link.dataset.sort, order: active ? (descending ? "asc" : "desc") : link.dataset.first });
    link.parentElement.ariaSort = active ? (descending ? "descending" : "ascending") : null;
  }
}

function show() {
  places.set(entry, scrollY);
  if (history.state === null) history.replaceState(Math.random(), "");
  entry = history.state;
  const [anchor, asked] = location.hash.slice(1).split("?");
  const pages = [...document.querySelectorAll(".page")];
  const page = pages.find(({ id }) => id === anchor) ?? pages[0];
  const previous = document.querySelector(".page.current");
  const table = page.querySelector("table[data-sort]");
  if (table) arrange(page, table, new URLSearchParams(asked));
  for (const image of page.querySelectorAll("img[data-image]")) image.src = images[image.dataset.image];
  for (const tab of document.querySelectorAll(".tabs a")) {
    tab.ariaCurrent = tab.dataset.tab === page.dataset.tab ? "page" : null;
  }
  previous?.classList.remove("current");
  page.classList.add("current");
  if (previous && page !== previous) page.focus({ preventScroll: true });
  scrollTo(0, places.get(entry) ?? (page === previous ? scrollY : 0));
}

history.scrollRestoration = "manual";
document.documentElement.classList.add("routed");
addEventListener("hashchange", show);
show();
