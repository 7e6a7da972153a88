// The URL is the page's only state.

export const PAGE_SIZE = 10;
export const ARMS = ["hybrid", "keyword", "semantic"];
const FUSIONS = ["adaptive", "zscore", "minmax", "rrf"];
const DEFAULTS = { q: "", weight: 50, fusion: "adaptive", rerank: false, where: "", page: 1, view: "hybrid", hit: "" };

export function read() {
  const given = Object.fromEntries(new URLSearchParams(location.search));
  const within = (name, low, high) => {
    const number = Number.parseInt(given[name], 10);
    return number >= low && number <= high ? number : DEFAULTS[name];
  };
  const oneOf = (name, choices) => (choices.includes(given[name]) ? given[name] : DEFAULTS[name]);
  return {
    q: given.q ?? "",
    weight: within("weight", 0, 100),
    fusion: oneOf("fusion", FUSIONS),
    rerank: given.rerank === "true",
    where: given.where ?? "",
    page: within("page", 1, 1e9),
    view: oneOf("view", ARMS),
    hit: given.hit ?? "",
  };
}

export function urlWith(changes) {
  const entries = Object.entries({ ...read(), ...changes }).filter(([name, value]) => value !== DEFAULTS[name]);
  return entries.length ? `?${new URLSearchParams(entries)}` : "./";
}

export function whereOf(state) {
  try {
    return state.where ? JSON.parse(state.where) : null;
  } catch {
    throw new Error("The filter in the address is not JSON");
  }
}

// What decides the order, for a search and for its explanation alike.
export function rankingOf(state, server) {
  const common = { query: state.q, where: whereOf(state), rerank: state.rerank && server.rerank };
  if (!server.encodes) return { ...common, mode: "keyword" };
  return { ...common, fusion: state.fusion, weights: [(100 - state.weight) / 50, state.weight / 50] };
}
