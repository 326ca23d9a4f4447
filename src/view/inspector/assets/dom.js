// Building elements. Strings only ever become text nodes or attribute values, never markup.

/** What the user has chosen to see. `change` redraws. */
export const view = {
  tab: "Overview",
  search: "",
  kind: "",
  offset: 0,
  whole: false,
  steps: 100,
  selected: null,
  detailOffset: 0,
  allStatistics: false,
};

export function change(choices) {
  Object.assign(view, choices);
  document.dispatchEvent(new Event("viewchange"));
}

export const byId = (id) => document.getElementById(id);

const present = (children) => children.flat(Infinity).filter((child) => child != null && child !== false);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value != null && value !== false) element.setAttribute(name, value);
  }
  element.append(...present(children));
  return element;
}

export const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const show = (id, ...children) => byId(id).replaceChildren(...present(children));

export const count = (value) => value.toLocaleString("en-US");

export function number(value) {
  if (value == null) return "undefined";
  const size = Math.abs(value);
  if (size >= 1e15 || (size > 0 && size < 1e-4)) return value.toExponential(3);
  return value.toLocaleString("en-US", size < 1 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 3 });
}

export const shorten = (text, length) => (text.length > length ? `${text.slice(0, length - 1)}…` : text);

export const muted = (...children) => html("span", { class: "muted" }, children);
export const empty = (text) => html("p", { class: "empty" }, text);
export const joined = (items, separator = ", ") => items.map((item, index) => [index > 0 && separator, item]);

export const select = (selected) => change({ selected, detailOffset: 0 });
export const processName = (process) => `${process.name} #${process.number}`;

export const processLink = (process) =>
  process && html("button", { class: "link", click: () => select({ process }) }, processName(process));

export const objectLink = (object) =>
  object && html("button", { class: "link", click: () => select({ object }) }, object.name || object.kind);

export const sourceLine = (line) => html("code", { title: line }, line.split(/[\\/]/).slice(-2).join("/"));

export const card = (title, tools, ...children) =>
  html("section", { class: "card" }, html("div", { class: "card-head" }, html("h2", {}, title), tools), children);

export function table(headings, rows, cells) {
  const row = (tag, items) => html("tr", {}, items.map((item) => html(tag, {}, item)));
  return html(
    "table",
    {},
    headings && html("thead", {}, row("th", headings)),
    html("tbody", {}, rows.map((item) => row("td", cells(item)))),
  );
}

export const pairs = (items) =>
  html("dl", { class: "pairs" }, items.filter(Boolean).map(([name, value]) => [html("dt", {}, name), html("dd", {}, value)]));

/** A row of buttons that set `view[key]`. */
export function choice(key, options) {
  const button = ([value, label]) =>
    html("button", { "aria-pressed": String(view[key] === value), click: () => change({ [key]: value, offset: 0 }) }, label);
  return html("div", { class: "choice" }, options.map(button));
}

/** Turns the pages of a list by setting `view[key]`. */
export function pager({ total, offset, limit }, key = "offset") {
  if (total <= limit) return null;
  const last = Math.floor((total - 1) / limit) * limit;
  const turn = (label, title, to) =>
    html("button", { title, "aria-label": title, disabled: to === offset, click: () => change({ [key]: to }) }, label);
  return html(
    "div",
    { class: "pager" },
    muted(`${count(offset + 1)}–${count(Math.min(offset + limit, total))} of ${count(total)}`),
    turn("«", "First page", 0),
    turn("‹", "Previous page", Math.max(0, offset - limit)),
    turn("›", "Next page", Math.min(last, offset + limit)),
    turn("»", "Last page", last),
  );
}
