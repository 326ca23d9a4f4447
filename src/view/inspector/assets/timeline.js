// One lane for each process, coloured by its state.

import { scale, ticks } from "./charts.js";
import { card, choice, count, empty, html, number, pager, processName, select, shorten, svg, view } from "./dom.js";

const LANE = 18;
const LABELS = 150;
const AXIS = 22;
const KEYS = { blocked: "waiting", working: "using a resource", scheduled: "scheduled", passive: "passive" };

function lane({ process, phases }, index, x, to) {
  const y = AXIS + index * LANE;
  const bar = ([start, colour, state, object], place) => {
    const end = phases[place + 1]?.[0] ?? to;
    const width = Math.max(2, x(end) - x(start) - 1);
    return colour !== "ended" && svg(
      "g",
      { class: `phase ${colour}` },
      svg("title", {}, `${processName(process)}: ${state} ${object}, from ${number(start)} to ${number(end)}`),
      svg("rect", { x: x(start), y: y + 2, width, height: LANE - 4, rx: 2 }),
      width > 36 && svg("text", { x: x(start) + 4, y: y + 12.5 }, shorten(object, Math.floor((width - 8) / 5.8))),
    );
  };
  return svg(
    "g",
    { class: "lane", click: () => select({ process }) },
    svg("rect", { class: "row", x: 0, y, width: "100%", height: LANE }),
    svg("text", { x: LABELS - 10, y: y + 13, "text-anchor": "end" }, `${shorten(process.name, 14)} #${process.number}`),
    phases.map(bar),
  );
}

export function timelineCard(list, outerWidth) {
  const [width, height] = [outerWidth - 34, AXIS + list.rows.length * LANE];
  const x = scale(list.from, list.to, LABELS, width - 24);
  const tick = (time) => [
    svg("line", { class: "grid", x1: x(time), x2: x(time), y1: AXIS - 4, y2: height }),
    svg("text", { class: "tick", x: x(time), y: 12, "text-anchor": "middle" }, number(time)),
  ];
  return card(
    "Process states",
    [pager(list), choice("steps", [25, 100, 400, 1000].map((steps) => [steps, `${count(steps)} steps`]))],
    html("div", { class: "legend" }, Object.entries(KEYS).map(([colour, text]) => html("span", { class: `key ${colour}` }, text))),
    list.total > 0
      ? svg(
          "svg",
          { class: "timeline", viewBox: `0 0 ${width} ${height}` },
          ticks(list.from, list.to, 8).map(tick),
          list.rows.map((row, index) => lane(row, index, x, list.to)),
        )
      : empty(view.search ? "Nothing matches the search." : "No process has been alive in these steps."),
  );
}
