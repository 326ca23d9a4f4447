// Step charts of queue lengths and levels.

import { card, choice, empty, html, muted, number, objectLink, pager, svg, view } from "./dom.js";

const COLOURS = { queue: "blocked", busy: "working", level: "scheduled", counter: "scheduled", capacity: "passive" };

/** About `wanted` round values between two numbers. */
export function ticks(from, to, wanted, smallest = 0) {
  const rough = (to - from) / wanted;
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = Math.max(smallest, unit * [1, 2, 5, 10].find((factor) => factor * unit >= rough));
  const first = Math.ceil(from / step);
  return Array.from({ length: Math.floor(to / step) - first + 1 }, (_, index) => (first + index) * step + 0);
}

export const scale = (from, to, start, end) => (value) => start + ((value - from) / (to - from || 1)) * (end - start);

const tickLabel = (value) =>
  Math.abs(value) >= 1e3 ? value.toLocaleString("en-US", { notation: "compact", maximumSignificantDigits: 3 }) : number(value);

/** A point is a time and a value and, if it stands for a stretch of time, the least and the greatest value too. */
function drawLine({ name, points }, x, y, from, to) {
  const shown = points.slice(Math.max(0, points.findLastIndex(([time]) => time <= from)));
  const spans = shown.map((point, index) => [x(Math.max(from, point[0])), x(shown[index + 1]?.[0] ?? to), ...point.slice(1)]);
  const line = spans.map(([start, end, value], index) => `${index ? "V" : `M${start} `}${y(value)}H${end}`).join("");
  const box = ([start, end, value, min, max]) => `M${start} ${y(min ?? 0)}H${end}V${y(max ?? value)}H${start}Z`;
  return svg(
    "g",
    { class: `series ${COLOURS[name] ?? "other"}` },
    name !== "capacity" && svg("path", { class: "area", d: spans.map(box).join("") }),
    svg("path", { class: "line", d: line }),
  );
}

export function chart(data, width, height) {
  const isTelling = (line, index) => index === 0 || line.name === "busy" || line.points.some((point) => point[3] ?? point[1]);
  const lines = data.lines.filter(isTelling);
  // No more recent changes than can be told apart at this width.
  const readable = view.whole ? [] : lines.map((line) => line.points.at(-Math.floor(width / 3))?.[0] ?? 0);
  const from = Math.max(data.from ?? Math.min(...lines.map((line) => line.points[0][0])), ...readable);
  const visible = (line) => line.points.filter((_, index) => (line.points[index + 1]?.[0] ?? Infinity) >= from);
  const values = lines.flatMap(visible).flatMap((point) => point.slice(1));
  const [low, high] = [Math.min(0, ...values), Math.max(...values) > 0 ? Math.max(...values) : 1];
  const [left, right, bottom] = [34, width - 8, height - 18];
  const [x, y] = [scale(from, data.to, left, right), scale(low, high, bottom, 6)];

  const level = (value) => [
    svg("line", { class: "grid", x1: left, x2: right, y1: y(value), y2: y(value) }),
    svg("text", { class: "tick", x: left - 6, y: y(value) + 4, "text-anchor": "end" }, tickLabel(value)),
  ];
  const time = (value) => svg("text", { class: "tick", x: x(value), y: height - 3, "text-anchor": "middle" }, number(value));
  const isCount = lines.every((line) => Number.isInteger(line.value)) && high >= 1;
  const key = ({ name, value }) => html("span", { class: `key ${COLOURS[name] ?? "other"}` }, `${name} ${number(value)}`);
  return [
    svg(
      "svg",
      { class: "chart", viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": `Chart of ${data.object.name}` },
      ticks(low, high, 4, isCount ? 1 : 0).map(level),
      ticks(from, data.to, width / (24 + 12 * number(Math.round(data.to)).length)).filter((value) => x(value) < width - 20).map(time),
      lines.toReversed().map((line) => drawLine(line, x, y, from, data.to)),
    ),
    html("div", { class: "legend" }, lines.map(key)),
  ];
}

export function chartsCard(list, width) {
  const columns = Math.max(1, Math.min(list.rows.length === 4 ? 2 : 3, list.rows.length, Math.floor(width / 290)));
  const figure = (data) =>
    html(
      "figure",
      {},
      html("figcaption", {}, objectLink(data.object), " ", muted(data.object.kind)),
      chart(data, (width - 34 - 20 * (columns - 1)) / columns, list.rows.length > columns ? 140 : 190),
    );
  return card(
    "Queues and levels",
    [pager(list), choice("whole", [[false, "Recent"], [true, "Whole run"]])],
    list.total > 0
      ? html("div", { class: `figures columns-${columns}` }, list.rows.map(figure))
      : empty(view.search ? "Nothing matches the search." : "Resources, queues, stores and levels are charted here."),
    view.whole && list.total > 0 && empty("The line is the mean over a stretch of time; the band spans its least and greatest value."),
  );
}
