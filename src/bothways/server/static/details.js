// One document: why it stands where it does, its metadata and its text.

import { call, latestOnly } from "./api.js";
import { byId, counted, element, shown } from "./dom.js";
import { rankingOf } from "./state.js";

const CHARACTERS = 20000;
const VALUE_CHARACTERS = 2000;
const body = byId("details-body");
const load = latestOnly((error) => body.append(element("p.notice", { role: "alert" }, error.message)));
const part = (id, start, signal) =>
  call(`document?${new URLSearchParams({ id, start, characters: CHARACTERS })}`, null, signal);

export function showDetails(state, server) {
  const dialog = byId("details");
  if (!state.hit) return dialog.close();
  byId("details-title").textContent = state.hit;
  body.replaceChildren();
  if (!dialog.open) dialog.showModal();
  const explain = (signal) => state.q.trim() && call("explain", { ...rankingOf(state, server), id: state.hit }, signal);
  load(
    (signal) => Promise.all([part(state.hit, 0, signal), explain(signal)]),
    ([stored, why]) => {
      byId("details-title").textContent = stored.title || stored.id;
      body.replaceChildren(...(why ? explanation(why, stored) : []), ...contents(stored));
    },
  );
}

function bar(arm, share) {
  const fill = element(`i.${arm}`, {});
  fill.style.width = `${100 * Math.min(Math.max(share, 0), 1)}%`;
  return fill;
}

function explanation(why, stored) {
  const [keyword, semantic] = why.balance.map((share) => Math.round(100 * share));
  const figures = [["Score", why.score], ["Relevance", why.relevance], ["Reranker", why.rerank_score]]
    .filter(([, value]) => value !== null)
    .map(([name, value]) => element("span", {}, `${name} `, element("b", {}, value.toFixed(name === "Score" ? 3 : 2))));
  const heading = (arm, name, rank, score) =>
    element(`h3.${arm}`, {}, name, element("small", {}, `${rank ? `#${rank}` : "not nominated"} · ${score}`));
  const row = (label, fill, value, remark) =>
    element("div.row", {}, element("span", {}, element("bdi", {}, label), element("small", {}, remark)),
      element("span.bar", {}, fill), element("b", {}, value.toFixed(2)));
  const term = ({ term, share, passages, typed }) =>
    row(term, bar("keyword", share / why.keyword_score), share, `in ${counted(passages, "passage")}${typed ? "" : ", not as typed"}`);

  const nodes = [element("p.figures", {}, element("strong", {}, why.rank ? `Rank ${why.rank}` : `Not ranked: ${why.note}`), figures)];
  if (why.keyword_score !== null && why.semantic_score !== null) {
    nodes.push(
      element("h3", {}, "Balance", element("small", {}, `${keyword}% keyword · ${semantic}% semantic`)),
      element("div.bar", {}, bar("keyword", why.balance[0]), bar("semantic", why.balance[1])),
    );
  }
  if (why.keyword_score !== null) {
    nodes.push(heading("keyword", "Keyword", why.keyword_rank, `BM25 ${why.keyword_score.toFixed(2)}`), ...why.terms.map(term));
    if (why.missing.length) nodes.push(element("p.missing", {}, "Missing: ", why.missing.map((word) => element("s", {}, word))));
  }
  if (why.semantic_score !== null) {
    nodes.push(
      heading("semantic", "Semantic", why.semantic_rank, `cosine ${why.semantic_score.toFixed(2)}`),
      row("similarity", bar("semantic", why.semantic_score), why.semantic_score),
    );
  }
  if (why.text && why.text !== stored.text) {
    nodes.push(element("h3", {}, "Best passage"), element("blockquote.whole", { dir: "auto" }, why.text));
  }
  return nodes;
}

function contents(stored) {
  const text = element("p.whole", { dir: "auto" }, stored.text);
  const more = element("button", { type: "button", hidden: stored.length <= CHARACTERS }, "Show more");
  let end = CHARACTERS;
  more.onclick = () =>
    load(
      (signal) => part(stored.id, end, signal),
      (next) => {
        text.append(next.text);
        more.hidden = (end += CHARACTERS) >= next.length;
      },
    );
  const pair = ([name, value]) => [
    element("dt", { dir: "auto" }, name),
    element("dd", { dir: "auto" }, shown(value).slice(0, VALUE_CHARACTERS), shown(value).length > VALUE_CHARACTERS && " …"),
  ];
  const facts = [["id", stored.id], ...Object.entries(stored.metadata)].flatMap(pair);
  return [element("h3", {}, "Document"), element("dl", {}, facts), text, more];
}
