// The tables of processes, objects, calendar entries, events and output.

import {
  card, choice, count, empty, html, joined, muted, number, objectLink, pager, processLink, sourceLine, table, view,
} from "./dom.js";

function listCard(title, list, nothing, headings, cells, tools) {
  const body = list.total > 0 ? table(headings, list.rows, cells) : empty(view.search ? "Nothing matches the search." : nothing);
  return card([title, " ", muted(count(list.total))], pager(list), tools, body);
}

export function stateBadge({ state, holds }) {
  const colour = state.startsWith("blocked") ? "blocked"
    : state === "in service" || (state === "scheduled" && holds.length > 0) ? "working"
    : state === "scheduled" ? "scheduled" : "passive";
  return html("span", { class: `badge ${colour}` }, state);
}

export const andMore = (more) => more > 0 && muted(` and ${count(more)} more`);

/** What a process waits for and who holds that, as a sentence with links. */
export function wants(waiting) {
  const phrase = ({ want, object, holders, more_holders, branch }, index) => [
    index > 0 && (waiting.wants[index - 1].branch === branch ? ", and " : ", or "),
    want,
    object && [" at ", objectLink(object)],
    holders.length > 0 && [", held by ", joined(holders.map(processLink)), andMore(more_holders)],
  ];
  return [waiting.wants.map(phrase), andMore(waiting.more)];
}

export const holdings = (row) => [joined(row.holds.map(objectLink)), andMore(row.more_holds)];

export const processesCard = (list) =>
  listCard("Processes", list, "No process is alive.", ["Process", "State", "Waits for", "Holds", "Source line"], (row) => [
    [processLink(row.process), row.label && muted(` ${row.label}`)],
    stateBadge(row),
    row.waiting ? wants(row.waiting) : row.due != null && `time ${number(row.due)}`,
    holdings(row),
    sourceLine(row.line),
  ]);

export const statusChips = (status) =>
  status.map(([name, value]) => html("span", { class: "chip" }, muted(name), ` ${number(value)}`));

export function objectsCard(list) {
  const kinds = Object.entries(list.kinds).map(([kind, total]) => [kind, `${kind} (${count(total)})`]);
  const cells = ({ object, status }) => [objectLink(object), object.kind, statusChips(status)];
  return listCard("Objects", list, "The model has no objects.", ["Name", "Kind", "Now"], cells, choice("kind", [["", "all"], ...kinds]));
}

const entryCells = (entry) => [
  number(entry.time),
  [processLink(entry.process), " ", entry.kind, entry.background && muted(" (background)")],
  sourceLine(entry.line),
];

export const calendarCard = (list) =>
  listCard("Calendar", list, "The calendar is empty.", ["Time", "Entry", "Source line"], entryCells);

export const nextEntries = (list) => [
  html("h2", {}, "Next in the calendar ", muted(count(list.total))),
  list.total > 0 ? table(null, list.rows, (entry) => entryCells(entry).slice(0, 2)) : empty("Nothing."),
];

export const eventText = (event) => [processLink(event.process), ` ${event.what} `, objectLink(event.object), event.detail];

export const eventsCard = (list) =>
  listCard("Latest events", list, "Nothing has happened yet.", ["Step", "Time", "Event"], (event) => [
    count(event.step), number(event.time), eventText(event),
  ]);

const outputText = (line) => html("samp", { class: line.channel }, line.text);

export const outputCard = (list) =>
  listCard("Latest output", list, "What the model writes with message and error appears here.", ["Step", "Time", "Process", "Text"],
    (line) => [count(line.step), number(line.time), processLink(line.process), outputText(line)]);

export const latestOutput = (list) =>
  list.total > 0 && [html("h2", {}, "Latest output"), table(null, list.rows, (line) => [number(line.time), outputText(line)])];
