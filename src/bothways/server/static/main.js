// Controls change the URL, and the page follows the URL.

import { call, hasToken, latestOnly, remember } from "./api.js";
import { showDetails } from "./details.js";
import { byId, counted } from "./dom.js";
import { learnFields, setUpFilters, showFilters } from "./filters.js";
import { focusOn, focusOnFirst, setUpResults, showColumns } from "./results.js";
import { ARMS, PAGE_SIZE, rankingOf, read, urlWith, whereOf } from "./state.js";

const PAUSE = 90; // ms after a key; longer where every search runs the reranker
const RERANKED_PAUSE = 350;
const PREVIEW_CHARACTERS = 400;
const load = latestOnly(showError);
let server = null;
let listed = null; // the state that the columns show
let timer;
let isEditing = false; // the edits of one query are one step of history

function edited() {
  const { q, weight } = read();
  const now = { q: byId("q").value, weight: Number(byId("weight").value) };
  return now.q === q && Math.abs(now.weight - weight) < 3 ? {} : { ...now, page: 1 }; // the slider rounds to 5
}

function go(changes, isEdit = false) {
  clearTimeout(timer);
  const url = new URL(urlWith({ ...edited(), ...changes }), location.href);
  if (url.href !== location.href) {
    history[isEdit && isEditing ? "replaceState" : "pushState"](null, "", url);
    isEditing = isEdit;
  }
  show();
}

const search = (changes) => go({ ...changes, page: 1 });

function soon() {
  clearTimeout(timer);
  showWeight();
  timer = setTimeout(() => go({}, true), read().rerank ? RERANKED_PAUSE : PAUSE);
}

function showWeight() {
  const weight = Number(byId("weight").value);
  byId("keyword-share").textContent = 100 - weight;
  byId("semantic-share").textContent = weight;
  byId("weight").ariaValueText = `${100 - weight} keyword, ${weight} semantic`;
}

function restore() {
  clearTimeout(timer);
  isEditing = false;
  byId("q").value = read().q;
  byId("weight").value = read().weight;
  show();
}

function show() {
  const { hit, view, ...state } = read();
  document.title = state.q.trim() ? `${state.q} · bothways` : "bothways";
  byId("fusion").value = state.fusion;
  byId("rerank").checked = state.rerank;
  byId("results").dataset.view = view;
  for (const button of byId("views").children) button.ariaPressed = button.value === view;
  showWeight();
  if (!server) return;
  showDetails({ ...state, hit }, server);
  if (listed === (listed = JSON.stringify(state))) return;
  showFilters();
  byId("results").ariaBusy = true;
  load((signal) => ask(state, signal), (columns) => showResults(state, columns));
}

// One more than a page is asked for, to learn whether there is a next.
async function ask(state, signal) {
  const offset = (state.page - 1) * PAGE_SIZE;
  if (!state.q.trim()) {
    const request = { where: whereOf(state), limit: PAGE_SIZE + 1, offset, characters: PREVIEW_CHARACTERS };
    return { all: (await call("browse", request, signal)).documents };
  }
  const request = { ...rankingOf(state, server), k: PAGE_SIZE + 1, offset, highlights: true };
  if (!server.encodes) return { keyword: (await call("search", request, signal)).hits };
  const found = await call("compare", request, signal);
  return Object.fromEntries(ARMS.map((name) => [name, found[name]]));
}

function showResults(state, columns) {
  const [first] = Object.values(columns);
  const pages = Object.entries(columns).map(([name, hits]) => [name, hits.slice(0, PAGE_SIZE)]);
  showColumns(Object.fromEntries(pages), (state.page - 1) * PAGE_SIZE);
  learnFields(first);
  byId("results").ariaBusy = false;
  byId("error").hidden = true;
  byId("views").hidden = !columns.hybrid;
  byId("previous").disabled = state.page === 1;
  byId("next").disabled = first.length <= PAGE_SIZE;
  byId("pages").hidden = byId("previous").disabled && byId("next").disabled;
  byId("page").textContent = `Page ${state.page}`;
  byId("status").textContent = `${counted(Math.min(first.length, PAGE_SIZE), "result")} on page ${state.page}`;
}

function showError(error) {
  const isLocked = error.status === 401;
  listed = null;
  showColumns({}, 0);
  byId("results").ariaBusy = false;
  byId("pages").hidden = byId("views").hidden = true;
  byId("error").textContent = isLocked ? "That token is not the server's" : error.message;
  byId("error").hidden = isLocked && !hasToken();
  byId("unlock").hidden = !isLocked;
  if (isLocked) byId("token").focus();
}

async function connect() {
  try {
    server = await call("info");
  } catch (error) {
    return showError(error);
  }
  if (!byId("unlock").hidden) byId("q").focus();
  byId("unlock").hidden = true;
  byId("controls").hidden = false;
  byId("size").textContent = counted(server.documents, "document");
  byId("rerank-label").hidden = !server.rerank;
  for (const control of document.querySelectorAll(".two-arms")) control.hidden = !server.encodes;
  history.replaceState(null, "", urlWith(edited())); // with whatever was typed meanwhile
  show();
}

function turnPage(by) {
  go({ page: read().page + by });
  scrollTo(0, 0);
  byId("results").focus({ preventScroll: true });
}

byId("q").oninput = byId("weight").oninput = soon;
byId("fusion").onchange = () => search({ fusion: byId("fusion").value });
byId("rerank").onchange = () => search({ rerank: byId("rerank").checked });
byId("previous").onclick = () => turnPage(-1);
byId("next").onclick = () => turnPage(1);
byId("results").tabIndex = -1;
byId("views").addEventListener("click", ({ target }) => target.value && go({ view: target.value }));
byId("details").addEventListener("click", ({ target }) => target === byId("details") && target.close());
byId("details").onclose = () => {
  const { hit } = read();
  if (!hit || byId("details").open) return;
  go({ hit: "" });
  if (!document.activeElement.closest(".hit")) focusOn(hit);
};
byId("search").onsubmit = (event) => {
  event.preventDefault();
  listed = null;
  if (server) go({}, true);
  else connect();
  isEditing = false;
};
byId("q").onkeydown = (event) => {
  if (event.key !== "ArrowDown" || event.isComposing) return;
  event.preventDefault();
  focusOnFirst();
};
byId("unlock").onsubmit = (event) => {
  event.preventDefault();
  remember(byId("token").value);
  byId("unlock").reset();
  connect();
};
document.onkeydown = (event) => {
  const isTyping = event.target.matches("input:not([type=range], [type=checkbox])");
  if (event.key !== "/" || isTyping || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  byId("q").focus();
  byId("q").select();
};
onpopstate = restore;

setUpFilters(search);
setUpResults((hit) => go({ hit }));
restore();
connect();
