// Shows one page of the offline report at a time, and does the filtering and sorting that a server would.
"use strict";

const images = JSON.parse(document.getElementById("images").textContent);
const places = new Map(); // how far each entry of the browser's history was scrolled
let entry;

function compare(one, other, sign) {
  if (one === null || other === null) return (one === null) - (other === null);
  return sign * (one - other);
}

function arrange(page, table, asked) {
  const { totals, ...order } = table.dataset;
  const total = ({ status, trait }) => (JSON.parse(totals)[status]?.[trait] ?? 0).toLocaleString("en");
  const query = { status: "", trait: "", ...order, ...Object.fromEntries(asked) };
  const address = (changes) => `#${page.id}?${new URLSearchParams({ ...query, ...changes })}`;
  const rows = [...table.tBodies[0].rows].map((row) => [row, JSON.parse(row.dataset.row)]);
  const passes = ({ has }, { status, trait }) => [status, trait].every((wanted) => !wanted || has.includes(wanted));

  rows.sort(([, one], [, other]) => compare(one[query.sort], other[query.sort], query.order === "desc" ? -1 : 1));
  for (const [row, values] of rows) row.hidden = !passes(values, query);
  table.tBodies[0].append(...rows.map(([row]) => row));
  const shown = rows.filter(([row]) => !row.hidden).length;
  page.querySelector(".nothing").hidden = shown > 0;
  for (const held of page.querySelectorAll(".held")) held.textContent = `${shown} of ${total(query)}`;

  for (const name of ["status", "trait"]) {
    for (const chip of page.querySelectorAll(`.chip[data-${name}]`)) {
      const change = { [name]: chip.dataset[name] };
      const number = chip.querySelector(".number");
      chip.href = address(change);
      chip.ariaCurrent = chip.dataset[name] === query[name] ? "true" : null;
      if (number) number.textContent = total({ ...query, ...change });
    }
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
