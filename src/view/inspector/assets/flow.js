// The picture of how processes move between resources: nodes in columns, moves as arrows.

import { card, count, empty, html, number, select, shorten, svg } from "./dom.js";

const BOX = { width: 132, height: 54 };
const PILL = { width: 96, height: 40 };
const ROW = 84;
const MARGIN = 24;

/** Puts each node to the right of all that lead to it, except along the moves that close a loop. */
function assignColumns(nodes, moves) {
  const order = [];
  const seen = new Set();
  const visit = (node) => {
    if (seen.has(node)) return;
    seen.add(node);
    moves.filter((move) => move.from === node).forEach((move) => visit(move.to));
    order.unshift(node);
  };
  [...nodes.filter((node) => node.role === "start"), ...nodes].forEach(visit);
  for (const node of order) {
    const earlier = moves.filter((move) => move.to === node && order.indexOf(move.from) < order.indexOf(node));
    node.column = Math.max(0, ...earlier.map((move) => move.from.column + 1));
  }
  for (const start of nodes.filter((node) => node.role === "start")) {
    start.column = Math.min(...moves.filter((move) => move.from === start).map((move) => move.to.column)) - 1;
  }
  return Array.from({ length: Math.max(...nodes.map((node) => node.column)) + 1 }, (_, column) =>
    nodes.filter((node) => node.column === column));
}

function arrange(nodes, moves, room) {
  const columns = assignColumns(nodes, moves);
  nodes.forEach((node) => Object.assign(node, node.object ? BOX : PILL));
  const widths = columns.map((column) => Math.max(...column.map((node) => node.width)));
  const filled = widths.reduce((sum, width) => sum + width);
  const gap = Math.max(48, Math.min(160, (room - filled - 4) / Math.max(1, columns.length - 1)));
  const rows = Math.max(...columns.map((column) => column.length));
  let left = 2;
  columns.forEach((column, index) => {
    // Beside the nodes that lead to it, which keeps arrows from crossing.
    for (const node of column) {
      const sources = moves.filter((move) => move.to === node && move.from.column < index);
      node.pull = sources.length > 0 ? sources.reduce((sum, move) => sum + move.from.y, 0) / sources.length : rows * ROW;
    }
    column.sort((one, other) => one.pull - other.pull);
    column.forEach((node, row) => {
      node.x = left + widths[index] / 2;
      node.y = (row + (rows - column.length + 1) / 2) * ROW;
    });
    left += widths[index] + gap;
  });
  return { width: left - gap + 2, height: rows * ROW };
}

/** The four points of a move's curve. One that skips a column arches around it. */
function curve({ from, to, isMutual }, height) {
  const span = to.column - from.column;
  const [top, bottom] = [(node) => node.y - node.height / 2, (node) => node.y + node.height / 2];
  if (from === to) {
    return [[from.x + 22, top(from)], [from.x + 12, top(from) - 24], [from.x + 62, top(from) - 24], [from.x + 52, top(from)]];
  }
  if (Math.abs(span) === 1) {
    const [start, end] = [from.x + (span * from.width) / 2, to.x - (span * to.width) / 2];
    const [startY, endY] = [from.y, to.y].map((y) => y - (isMutual ? 11 * span : 0));
    return [[start, startY], [(start + end) / 2, startY], [(start + end) / 2, endY], [end, endY]];
  }
  const isAbove = span > 1 && from.y + to.y <= height;
  const [edge, y] = isAbove ? [top, 20 - 14 * span] : [bottom, height - 20 + 14 * Math.max(2, Math.abs(span))];
  const side = span > 1 ? 1 : -1;
  const [start, end] = [from.x + 26 * side, to.x - 26 * side];
  return [[start, edge(from)], [start + 24 * side, y], [end - 24 * side, y], [end, edge(to)]];
}

function drawMove({ from, to, total, points, middle }, most) {
  const path = { d: `M${points[0]}C${points.slice(1).join(" ")}`, "stroke-width": 1 + 3 * Math.sqrt(total / most) };
  return [
    svg("path", { ...path, class: "move", "marker-end": "url(#arrow)" }, svg("title", {}, `${from.name} → ${to.name}: ${count(total)}`)),
    svg("text", { class: "moved", x: middle[0] - 3, y: middle[1] - 6, "text-anchor": "middle" }, compact(total)),
  ];
}

const compact = (value) => value.toLocaleString("en-US", { notation: value < 1e4 ? "standard" : "compact" });

function caption(node) {
  if (!node.object) return `${compact(node.visits)}${node.role === "start" ? " came" : ""}`;
  const { busy, capacity, level, counter, queue } = Object.fromEntries(node.status);
  const of = capacity == null ? "" : `/${number(capacity)}`;
  if (busy != null) return `${number(busy)}${of} busy`;
  if (level != null) return `level ${number(Math.round(level * 10) / 10)}${of}`;
  return counter != null ? `counter ${number(counter)}` : queue != null ? `length ${number(queue)}` : node.kind;
}

function drawNode(node) {
  const { width, height, object } = node;
  const status = Object.fromEntries(node.status ?? []);
  // The `queue` of a channel without a level is its content, which the caption shows.
  const waiting = node.role === "channel" && status.level == null ? 0 : (status.queue ?? 0) + (status["blocked puts"] ?? 0) + (status["blocked senders"] ?? 0);
  const share = Math.min(1, (status.busy ?? status.level) / status.capacity);
  return svg(
    "g",
    { class: `place ${object ? "object" : "terminal"}`, transform: `translate(${node.x} ${node.y})`, click: () => object && select({ object }) },
    svg("title", {}, `${node.name} (${node.kind}): ${count(node.visits)} visits`),
    svg("rect", { class: "box", x: -width / 2, y: -height / 2, width, height, rx: object ? 8 : height / 2 }),
    svg("text", { class: "name", y: object ? -7 : -2 }, shorten(node.name, object ? 17 : 12)),
    svg("text", { class: "tick", y: object ? 9 : 12 }, caption(node)),
    share >= 0 && [
      svg("rect", { class: "gauge", x: -52, y: 16, width: 104, height: 4, rx: 2 }),
      svg("rect", { class: "gauge working", x: -52, y: 16, width: 104 * share, height: 4, rx: 2 }),
    ],
    waiting > 0 && svg(
      "g",
      { class: "waiting", transform: `translate(${-width / 2 + 30} ${-height / 2 - 1})` },
      svg("rect", { x: -36, y: -8, width: 72, height: 16, rx: 8 }),
      svg("text", { y: 4 }, `${compact(waiting)} waiting`),
    ),
  );
}

export function flowCard({ nodes, moves: counted }, outerWidth) {
  const title = "Flow of processes";
  if (nodes.length === 0) return card(title, null, empty("Run some steps: the routes that processes take between resources appear here."));
  const moves = counted.map(([from, to, total]) => ({ from: nodes[from], to: nodes[to], total }));
  const room = outerWidth - 34;
  const size = arrange(nodes, moves, room);
  for (const move of moves) {
    move.isMutual = moves.some((other) => other.from === move.to && other.to === move.from);
    const [a, b, c, d] = (move.points = curve(move, size.height));
    move.middle = [0, 1].map((axis) => (a[axis] + 3 * b[axis] + 3 * c[axis] + d[axis]) / 8);
  }
  const heights = moves.map((move) => move.middle[1]);
  const [top, bottom] = [Math.min(0, ...heights.map((y) => y - MARGIN)), Math.max(size.height, ...heights.map((y) => y + MARGIN / 2))];
  // A wide picture shrinks a little, and then scrolls.
  const zoom = Math.max(0.7, Math.min(1, room / size.width));
  const most = Math.max(...moves.map((move) => move.total));
  const arrow = { id: "arrow", viewBox: "0 0 10 10", refX: 8, refY: 5, markerWidth: 11, markerHeight: 11, markerUnits: "userSpaceOnUse", orient: "auto" };
  const picture = svg(
    "svg",
    { class: "flow", viewBox: `0 ${top} ${size.width} ${bottom - top}`, width: size.width * zoom, height: (bottom - top) * zoom },
    svg("marker", arrow, svg("path", { d: "M0 0L10 5L0 10Z" })),
    moves.map((move) => drawMove(move, most)),
    nodes.map(drawNode),
  );
  return card(title, null, html("div", {}, picture));
}
