// Asks the simulation for the panels that are in view, and draws them.

import { chartsCard } from "./charts.js";
import { connectControls, drawBreakpoints, drawStatus } from "./controls.js";
import { nothingChosen, objectDetail, processDetail } from "./details.js";
import { byId, change, html, pairs, show, view } from "./dom.js";
import { flowCard } from "./flow.js";
import { calendarCard, eventsCard, latestOutput, nextEntries, objectsCard, outputCard, processesCard } from "./lists.js";
import { timelineCard } from "./timeline.js";

const page = (limit) => ({ search: view.search, kind: view.kind, offset: view.offset, limit });
const charts = (part) => [{ charts: { page: part, whole: view.whole } }, chartsCard];

/** Each tab's panels: what to ask for, and how to draw the answer. */
const TABS = {
  Overview: () => [["flow", flowCard], charts(page(6))],
  Timeline: () => [[{ timeline: { page: page(50), steps: view.steps } }, timelineCard]],
  Processes: () => [[{ processes: page(50) }, processesCard]],
  Objects: () => [[{ objects: page(50) }, objectsCard]],
  Calendar: () => [[{ calendar: page(50) }, calendarCard]],
  Events: () => [[{ events: page(50) }, eventsCard]],
  Output: () => [[{ output: page(50) }, outputCard]],
};

/** The side column's panels, by the id of their element. */
function sidePanels() {
  const { process, object } = view.selected ?? {};
  const panels = {
    detail: [{ events: { limit: 6 } }, nothingChosen],
    fields: ["fields", (fields) => fields.length > 0 && [html("h2", {}, "Model"), pairs(fields)]],
    next: [{ calendar: { limit: 5 } }, nextEntries],
    "latest-output": [{ output: { limit: 5 } }, latestOutput],
  };
  if (process) panels.detail = [{ process: process.number }, (data) => processDetail(process, data)];
  if (object) {
    const part = { offset: view.detailOffset, limit: 6 };
    const wanted = { name: object.name, key: object.key, page: part, whole: view.whole };
    panels.detail = [{ object: wanted }, (data) => objectDetail(object, data)];
  }
  return panels;
}

const commands = [];
let status = null;
let complaint = null;
let isStale = true;
let isPressed = false;
let wake = () => {};

class HttpError extends Error {}

async function ask(command, panels) {
  const response = await fetch("api", { method: "POST", body: JSON.stringify({ command, panels }) });
  if (!response.ok) throw new HttpError(await response.text());
  return response.json();
}

function drawNotices() {
  const notices = [...(status?.notices ?? []), ...(complaint ? [{ kind: "error", text: complaint }] : [])];
  const texts = [...byId("notices").children].map((notice) => notice.textContent);
  if (texts.join() === notices.map(({ text }) => text).join()) return;
  show("notices", notices.map(({ kind, text }) => html("p", { class: kind }, text)));
}

async function refresh(command) {
  // Replacing an element between press and release would swallow the click.
  const draws = isStale && !isPressed;
  isStale &&= !draws;
  const main = draws ? TABS[view.tab]() : [];
  const side = draws ? Object.entries(sidePanels()) : [];
  const answer = await ask(command, [...main, ...side.map(([, panel]) => panel)].map(([request]) => request));
  const hasChanged = answer.status.revision !== status?.revision;
  status = answer.status;
  isStale ||= status.activity !== "paused" || (hasChanged && !draws) || (draws && isPressed);
  drawStatus(status);
  if (!draws || isPressed) return;

  const width = byId("content").clientWidth;
  show("content", main.map(([, draw], index) => draw(answer.panels[index], width)));
  side.forEach(([id, [, draw]], index) => {
    const content = draw(answer.panels[main.length + index]);
    byId(id).hidden = !content;
    show(id, content);
  });
  drawBreakpoints(status.breakpoints);
}

function finish(text) {
  status = { notices: [{ kind: "end", text }] };
  complaint = null;
  drawNotices();
  show("activity", "closed");
  byId("activity").className = "closed";
  document.querySelectorAll("button, input, select").forEach((control) => (control.disabled = true));
}

/** One request at a time, so that commands keep their order and the page never floods the simulation. */
async function poll() {
  for (;;) {
    const [command, start] = [commands.shift(), performance.now()];
    let isWoken = false;
    wake = () => (isWoken = true);
    try {
      isStale ||= command !== undefined;
      await refresh(command);
      if (command === "quit") return finish("The simulation is back with the program. You can close this page.");
    } catch (error) {
      if (!(error instanceof HttpError)) {
        finish("The program has ended or cannot be reached.");
        throw error;
      }
      complaint = error.message;
      isStale = true;
    }
    drawNotices();
    if (isWoken || commands.length > 0) continue;
    // Drawing takes at most a fifth of the time, however large the model.
    const rest = Math.max(isStale ? 150 : 600, 4 * (performance.now() - start));
    await new Promise((resolve) => {
      wake = resolve;
      setTimeout(resolve, rest);
    });
  }
}

function redraw() {
  for (const tab of byId("tabs").children) tab.setAttribute("aria-selected", tab.textContent === view.tab);
  isStale = true;
  wake();
}

function openTab(tab) {
  byId("search").value = "";
  byId("content").scrollTop = 0;
  change({ tab, search: "", kind: "", offset: 0 });
}

show("tabs", Object.keys(TABS).map((tab) => html("button", { role: "tab", click: () => openTab(tab) }, tab)));
byId("search").addEventListener("input", (event) => change({ search: event.target.value, offset: 0 }));
document.addEventListener("viewchange", redraw);
window.addEventListener("resize", redraw);
document.addEventListener("command-given", (event) => {
  // A held key repeats faster than a long replay answers.
  if (commands.length < 4 || event.detail !== commands.at(-1)) commands.push(event.detail);
  complaint = null;
  wake();
});
document.addEventListener("input-refused", (event) => {
  complaint = event.detail;
  drawNotices();
});
document.addEventListener("pointerdown", (event) => (isPressed = event.button === 0 && !event.target.closest("select")));
for (const name of ["pointerup", "pointercancel", "blur"]) window.addEventListener(name, () => (isPressed = false));
connectControls();
redraw();
poll();
