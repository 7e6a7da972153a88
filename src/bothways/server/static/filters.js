// The filter is a list of conditions, all of which hold. The form adds one, and its chip takes it away.

import { call, latestOnly } from "./api.js";
import { byId, element, shown } from "./dom.js";
import { read, whereOf } from "./state.js";

const OPERATORS = { $eq: "is", $ne: "is not", $gte: "is at least", $lte: "is at most" };
const MOST_FIELDS = 200;
const fields = new Set();
const lookUp = latestOnly(() => {}); // suggestions are optional
const facetsOf = (field, signal) => call("facets", { field }, signal).then((answer) => answer.values);
let navigate;

function conditions() {
  try {
    const where = whereOf(read());
    if (!where) return [];
    return Array.isArray(where.$and) && Object.keys(where).length === 1 ? where.$and : [where];
  } catch {
    return [read().where];
  }
}

function apply(list) {
  navigate({ where: list.length ? JSON.stringify(list.length > 1 ? { $and: list } : list[0]) : "" });
}

export function addCondition(field, value, operator = "$eq") {
  const condition = { [field]: operator === "$eq" ? value : { [operator]: value } };
  apply([...conditions().filter((other) => shown(other) !== shown(condition)), condition]);
}

function described(condition) {
  const only = (value) => (value && typeof value === "object" && Object.keys(value).length === 1 ? Object.entries(value)[0] : []);
  const [field, test] = only(condition);
  const [operator, value] = test && typeof test === "object" ? only(test) : ["$eq", test];
  return field && Object.hasOwn(OPERATORS, operator) ? `${field} ${OPERATORS[operator]} ${shown(value)}` : shown(condition);
}

export function showFilters() {
  const list = conditions();
  const chip = (condition, at) => {
    const onclick = () => {
      apply(list.filter((_, other) => other !== at));
      byId("add-filter").focus();
    };
    const ariaLabel = `Remove filter: ${described(condition)}`;
    return element("button.chip", { type: "button", ariaLabel, onclick }, element("bdi", {}, described(condition)));
  };
  byId("filters").replaceChildren(...list.map(chip));
}

export function learnFields(documents) {
  for (const field of documents.flatMap((document) => Object.keys(document.metadata))) {
    if (fields.size < MOST_FIELDS && !fields.has(field)) {
      fields.add(field);
      byId("fields").append(element("option", { value: field }));
    }
  }
}

// "2024" may be a year or a postcode: what the field already holds decides.
function typed(text, held) {
  const same = held.find(({ value }) => String(value) === text);
  if (same) return same.value;
  if (typeof held[0]?.value === "string") return text;
  if (text === "true" || text === "false") return text === "true";
  return text.trim() && Number.isFinite(Number(text)) ? Number(text) : text;
}

function toggle(open) {
  byId("filter").hidden = !open;
  byId("add-filter").ariaExpanded = open;
  byId(open ? "field" : "add-filter").focus();
}

export function setUpFilters(go) {
  navigate = go;
  byId("operator").append(...Object.entries(OPERATORS).map(([value, name]) => element("option", { value }, name)));
  byId("add-filter").onclick = () => toggle(byId("filter").hidden);
  byId("filter").addEventListener("keydown", (event) => event.key === "Escape" && toggle(false));
  byId("field").onchange = () => {
    const option = ({ value, count }) => element("option", { value, label: `${value} (${count})` });
    lookUp(
      (signal) => facetsOf(byId("field").value, signal),
      (values) => byId("values").replaceChildren(...values.map(option)),
    );
  };
  byId("filter").onsubmit = async (event) => {
    event.preventDefault();
    const [field, operator, text] = ["field", "operator", "value"].map((id) => byId(id).value);
    addCondition(field, typed(text, await facetsOf(field).catch(() => [])), operator);
    byId("filter").reset();
    toggle(false);
  };
}
