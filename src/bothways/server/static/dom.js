// Documents reach the page only through `append`, as text nodes. The page's policy forbids parsing strings as HTML.

const SNIPPET = 260;
const LEAD = 40;

export const byId = (id) => document.getElementById(id);

export function element(selector, properties, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = Object.assign(document.createElement(tag), properties);
  node.classList.add(...classes);
  node.append(...children.flat().filter(Boolean));
  return node;
}

// The server counts code points, and JavaScript counts UTF-16 units, so offsets index an array of code points.
export function marked(text, spans = [], room = Infinity) {
  const points = Array.from(text);
  const from = points.length > room / 2 ? densest(points, spans, room) : 0;
  const to = Math.min(points.length, from + room);
  const slice = (start, end) => points.slice(start, end).join("");
  const nodes = [from > 0 && "… "];
  let at = from;
  for (const [start, end] of spans.filter(([start]) => start >= from && start < to)) {
    nodes.push(slice(at, start), element("mark", {}, slice(start, end)));
    at = end;
  }
  return [...nodes, slice(at, to), to < points.length && " …"];
}

export const snippet = (text, spans) => marked(text, spans, SNIPPET);

// Where to start, so that the lines that are shown hold the most highlights.
function densest(points, spans, room) {
  let best = 0;
  let most = 0;
  let past = 0;
  spans.forEach(([start], first) => {
    while (past < spans.length && spans[past][0] < start + room / 4) past++;
    if (past - first > most) [best, most] = [start, past - first];
  });
  if (best < 2 * LEAD) return 0;
  const space = points.slice(best - LEAD, best).indexOf(" ");
  return best - LEAD + space + 1;
}

export const shown = (value) => (typeof value === "string" ? value : JSON.stringify(value));
export const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
