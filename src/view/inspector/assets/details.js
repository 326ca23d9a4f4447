// The detail view of the chosen process or object.

import { chart } from "./charts.js";
import { command } from "./controls.js";
import {
  byId, change, count, empty, html, muted, number, pager, pairs, processLink, processName, select, sourceLine, table, view,
} from "./dom.js";
import { eventText, holdings, stateBadge, statusChips, wants } from "./lists.js";

const heading = (name, note) =>
  html(
    "div",
    { class: "card-head" },
    html("h2", {}, name, " ", note),
    html("button", { class: "close", title: "Close", "aria-label": "Close the details", click: () => select(null) }, "×"),
  );

const part = (title, list, cells) =>
  list.total > 0 && [html("h3", {}, title, " ", muted(count(list.total))), table(null, list.rows, cells), pager(list, "detailOffset")];

const latestEvents = ({ rows }) =>
  rows.length > 0 && [html("h3", {}, "Latest events"), table(null, rows, (event) => [number(event.time), eventText(event)])];

const action = (label, click) => html("button", { class: "action", click }, label);

export const nothingChosen = (events) => [
  html("h2", {}, "Details"),
  empty("Click the name of a process or an object."),
  latestEvents(events),
];

export function processDetail(chosen, { live, fields, events }) {
  const name = processName(live?.process ?? chosen);
  const breakpoint = action("Break when it runs", () => command({ break: { runs: name } }));
  if (!live) {
    return [heading(name), empty(events.total > 0 ? "It has ended." : "It is not alive at this step."), latestEvents(events), breakpoint];
  }
  const { waiting } = live;
  return [
    heading(name, stateBadge(live)),
    pairs([
      waiting && ["Waits for", wants(waiting)],
      waiting && ["Since", number(waiting.since)],
      waiting?.deadline != null && ["Gives up at", number(waiting.deadline)],
      live.due != null && ["Runs at", number(live.due)],
      live.holds.length > 0 && ["Holds", holdings(live)],
      ["Source line", sourceLine(live.line)],
      live.label && ["Label", live.label],
      live.background && ["Background", "does not keep the run alive"],
      ...fields,
    ]),
    breakpoint,
    latestEvents(events),
  ];
}

function statistics(all) {
  const headlines = all.filter((measure) => measure.headline);
  const shown = view.allStatistics || headlines.length === 0 ? all : headlines;
  const toggle = () => change({ allStatistics: !view.allStatistics });
  return all.length > 0 && [
    html("h3", {}, "Statistics so far ", html("button", { class: "link", click: toggle }, view.allStatistics ? "fewer" : "all")),
    pairs(shown.map(({ name, value }) => [name || "value", number(value)])),
  ];
}

function offerBreakpoint(object, value) {
  byId("break-object").value = object.name;
  byId("break-value").value = value;
  byId("break-limit").focus();
  byId("break-limit").select();
}

export function objectDetail(chosen, data) {
  const top = heading(chosen.name, muted(chosen.kind));
  if (!data) return [top, empty("It does not exist at this step.")];
  const value = data.status.find(([name]) => name === "queue" || name === "level")?.[0];
  return [
    top,
    html("div", {}, statusChips(data.status)),
    data.fields.length > 0 && pairs(data.fields),
    data.chart && chart(data.chart, 340, 96),
    part("Held by", data.holders, ({ process, units, server }) => [
      processLink(process),
      muted(`${count(units)} ${units === 1 ? "unit" : "units"}`, server != null && `, server ${server}`),
    ]),
    part("Waiting", data.waiters, ({ process, waiting }) => [
      processLink(process),
      waiting && muted(`since ${number(waiting.since)}`),
    ]),
    part("In line", data.members, ({ process, since }) => [processLink(process) ?? "an item", muted(`since ${number(since)}`)]),
    statistics(data.statistics),
    value && action(`Break when its ${value} passes…`, () => offerBreakpoint(chosen, value)),
    latestEvents(data.events),
  ];
}
