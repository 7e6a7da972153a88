// The columns of hits, and the lines that follow each document from an arm to its place in the fusion.

import { byId, element, marked, shown, snippet } from "./dom.js";
import { addCondition } from "./filters.js";
import { urlWith } from "./state.js";

const SVG = "http://www.w3.org/2000/svg";
const TAGS = 3;
const TAG_CHARACTERS = 40;
const HEADINGS = {
  keyword: ["Keyword", "the words as typed"],
  hybrid: ["Hybrid", "both, in one ranking"],
  semantic: ["Semantic", "what they mean"],
  all: ["Documents", "in the order added"],
};
const board = byId("results");

export function showColumns(columns, offset) {
  const focused = document.activeElement.closest(".hit")?.dataset.id;
  const isCompared = Object.keys(columns).length > 1;
  board.classList.toggle("compared", isCompared);
  board.replaceChildren(...Object.entries(columns).map(([name, hits]) => column(name, hits, offset, isCompared)));
  drawLines();
  if (focused) focusOn(focused);
}

export const focusOn = (id) => cards().find((card) => card.dataset.id === id && card.offsetParent)?.querySelector("a").focus();
const cards = (name) => [...board.querySelectorAll(name ? `section.${name} .hit` : ".hit")];

function column(name, hits, offset, isCompared) {
  const [title, subtitle] = HEADINGS[name];
  const nothing = offset ? "No more results" : name === "keyword" ? "No document has these words" : "Nothing found";
  return element(
    `section.${name}`,
    { ariaLabel: title },
    element("h2", {}, title, element("small", {}, subtitle)),
    hits.length
      ? element("ol", {}, hits.map((hit, at) => card(name, hit, offset + at + 1, isCompared)))
      : element("p.nothing", {}, nothing),
  );
}

function card(name, hit, rank, isCompared) {
  const title = hit.title ? marked(hit.title, hit.title_highlights) : hit.id;
  const link = element("a", { href: urlWith({ hit: hit.id }), dir: "auto" }, title);
  const score = { keyword: `BM25 ${hit.score?.toFixed(2)}`, semantic: `cosine ${hit.score?.toFixed(2)}` }[name];
  const node = element(
    "li.hit",
    {},
    element("span.rank", {}, String(rank)),
    element("h3", {}, link),
    place(hit),
    element("p.text", { dir: "auto" }, prose(hit)),
    element(
      "div.facts",
      {},
      score && element("span.move", {}, score),
      name === "hybrid" && [movement("keyword", hit.keyword_rank, rank), movement("semantic", hit.semantic_rank, rank)],
      (name === "hybrid" || !isCompared) && tags(hit.metadata),
    ),
  );
  node.dataset.id = hit.id;
  return node;
}

// A Markdown passage opens with the headings that its card already shows.
function prose({ text, highlights = [], metadata }) {
  const headings = (/\.(md|markdown)$/i.test(shown(metadata.path ?? "")) && text.match(/^(?:#{1,6} .*[\r\n]+)+/)?.[0]) || "";
  const skipped = Array.from(headings).length;
  return snippet(text.slice(headings.length), highlights.map((span) => span.map((at) => at - skipped)));
}

function place({ metadata: { path }, title, heading, line, page }) {
  const file = typeof path === "string" && path.split(/[\\/]/).slice(-2).join("/") + (line ? `:${line}` : "");
  const parts = [heading !== title && heading, file, page && `page ${page}`].filter(Boolean);
  return parts.length > 0 && element("p.place", { dir: "auto" }, parts.join(" · "));
}

function movement(arm, from, to) {
  const [name] = HEADINGS[arm];
  if (!from) return element("span.move.absent", { title: `${name} search did not find it` }, `${name} –`);
  const step = from !== to && element("b", {}, `${from > to ? "↑" : "↓"}${Math.abs(from - to)}`);
  return element(`span.move.${arm}`, { title: `Number ${from} in ${arm} search, ${to} here` }, `${name} #${from}`, step);
}

function tags(metadata) {
  const isShort = (value) => typeof value !== "object" && value !== "" && shown(value).length <= TAG_CHARACTERS;
  const tag = ([field, value]) => {
    const title = `Only where ${field} is ${value}`;
    const onclick = () => addCondition(field, value);
    return element("button.tag", { type: "button", title, ariaLabel: title, onclick, dir: "auto" }, shown(value));
  };
  return Object.entries(metadata)
    .filter(([field]) => field !== "path")
    .flatMap(([field, values]) => [values].flat().filter(isShort).slice(0, TAGS).map((value) => [field, value]))
    .slice(0, TAGS)
    .map(tag);
}

function drawLines() {
  board.querySelector("svg")?.remove();
  const svg = document.createElementNS(SVG, "svg");
  const origin = board.getBoundingClientRect();
  const fused = new Map(cards("hybrid").map((card) => [card.dataset.id, card]));
  const edge = (card, side) => {
    const box = card.getBoundingClientRect();
    return [box[side] - origin.left, box.top + box.height / 2 - origin.top];
  };
  for (const [arm, near, far] of [["keyword", "right", "left"], ["semantic", "left", "right"]]) {
    for (const card of cards(arm)) {
      const twin = fused.get(card.dataset.id);
      card.classList.toggle("dropped", fused.size > 0 && !twin);
      if (!twin?.offsetParent || !card.offsetParent) continue;
      const [[x1, y1], [x2, y2]] = [edge(card, near), edge(twin, far)];
      const path = svg.appendChild(document.createElementNS(SVG, "path"));
      path.setAttribute("d", `M${x1} ${y1}C${(x1 + x2) / 2} ${y1} ${(x1 + x2) / 2} ${y2} ${x2} ${y2}`);
      path.classList.add(arm);
      path.dataset.id = card.dataset.id;
    }
  }
  svg.ariaHidden = "true";
  board.append(svg);
}

function follow(id) {
  for (const node of board.querySelectorAll("[data-id]")) node.classList.toggle("followed", node.dataset.id === id);
}

function step(event) {
  const card = event.target.closest(".hit");
  if (!card || event.altKey || event.ctrlKey || event.metaKey || !event.key.startsWith("Arrow")) return;
  event.preventDefault();
  const lists = ["keyword", "hybrid", "semantic", "all"].map(cards).filter((list) => list[0]?.offsetParent);
  const across = lists.findIndex((list) => list.includes(card));
  const row = lists[across].indexOf(card) + ({ ArrowUp: -1, ArrowDown: 1 }[event.key] ?? 0);
  const list = lists[across + ({ ArrowLeft: -1, ArrowRight: 1 }[event.key] ?? 0)];
  (row < 0 ? byId("q") : list?.[Math.min(row, list.length - 1)].querySelector("a"))?.focus();
}

export const focusOnFirst = () => cards().find((card) => card.offsetParent)?.querySelector("a").focus();

export function setUpResults(open) {
  new ResizeObserver(drawLines).observe(board);
  for (const type of ["pointerover", "focusin"]) {
    board.addEventListener(type, (event) => follow(event.target.closest(".hit")?.dataset.id));
  }
  board.onpointerleave = () => follow();
  board.onkeydown = step;
  board.onclick = (event) => {
    const card = event.target.closest(".hit");
    const isSelecting = !event.target.closest("a") && String(getSelection());
    if (!card || event.target.closest("button") || isSelecting || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    card.querySelector("a").focus();
    open(card.dataset.id);
  };
}
