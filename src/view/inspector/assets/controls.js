// The toolbar, the breakpoint forms and the keys.

import { byId, count, empty, html, muted, number, show } from "./dom.js";

/** Reads a number as people type it, or throws the reason why it cannot be read. */
function read(id, what, whole = false) {
  const typed = byId(id).value.trim();
  let text = typed.replace(/[\s_']/g, "");
  const isGrouped = /^[1-9]\d{0,2}(,\d{3})+(\.\d*)?$/.test(text);
  if (isGrouped && !whole && /^\d+,\d{3}$/.test(text)) {
    throw new Error(`"${typed}" could mean ${text.replace(",", "")} or ${text.replace(",", ".")}: write one of those.`);
  }
  if (whole && /^[1-9]\d{0,2}(\.\d{3})+$/.test(text)) text = text.replaceAll(".", "");
  text = isGrouped ? text.replaceAll(",", "") : text.replace(",", ".");
  const value = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i.test(text) ? Number(text) : NaN;
  if (whole ? !Number.isSafeInteger(value) || value < 0 : !Number.isFinite(value)) {
    throw new Error(`${what} must be a ${whole ? "whole number from 0" : "number"}, but is ${typed ? `"${typed}"` : "empty"}.`);
  }
  return value;
}

const play = () => ({ play: { [byId("pace-unit").value]: read("pace", "The pace") } });

const BUTTONS = { back: "back", "one-step": { steps: 1 }, run: "run", pause: "pause", quit: "quit" };

const FORMS = {
  "steps-form": () => ({ steps: read("steps", "The number of steps", true) }),
  "until-form": () => ({ until: read("until", "The time") }),
  "play-form": play,
  "jump-form": () => ({ jump: read("jump", "The step", true) }),
  "break-runs-form": () => ({ break: { runs: byId("break-process").value.trim() } }),
  "break-passes-form": () => {
    const [object, value] = [byId("break-object").value.trim(), byId("break-value").value];
    return { break: { passes: { object, value, limit: read("break-limit", "The limit") } } };
  },
};

let activity = "paused";
let isScrubbing = false;

export const command = (detail) => document.dispatchEvent(new CustomEvent("command-given", { detail }));

function attempt(make) {
  try {
    command(make());
  } catch (error) {
    document.dispatchEvent(new CustomEvent("input-refused", { detail: error.message }));
  }
}

export function connectControls() {
  for (const [id, given] of Object.entries(BUTTONS)) byId(id).addEventListener("click", () => command(given));
  for (const [id, make] of Object.entries(FORMS)) {
    byId(id).addEventListener("submit", (event) => {
      event.preventDefault();
      attempt(make);
    });
  }
  for (const id of ["pace", "pace-unit"]) {
    byId(id).addEventListener("change", () => activity === "playing" && attempt(play));
  }
  const scrubber = byId("scrubber");
  scrubber.addEventListener("input", () => {
    isScrubbing = true;
    byId("jump").value = scrubber.value;
  });
  scrubber.addEventListener("blur", () => (isScrubbing = false));
  scrubber.addEventListener("change", () => {
    isScrubbing = false;
    command({ jump: Number(scrubber.value) });
  });
  document.addEventListener("keydown", (event) => {
    if (event.target.closest("input, select") || event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key === "ArrowRight") byId("one-step").click();
    else if (event.key === "ArrowLeft") byId("back").click();
    else if (event.key === " " && activity !== "paused") command("pause");
    else if (event.key === " " && !event.target.closest("button")) attempt(play);
    else return;
    event.preventDefault();
  });
}

export function drawStatus(status) {
  activity = status.activity;
  const title = status.title || "jsim inspector";
  document.title = title;
  show("title", title);
  show("seed", `seed ${status.seed}, replication ${status.replication}`);
  show("time", number(status.time), status.end != null && muted(` of ${number(status.end)}`));
  byId("time").title = status.time;
  show("step", count(status.step));
  show("process-count", count(status.processes));
  show("activity", status.goal == null ? activity : `going to step ${count(status.goal)}`);
  byId("activity").className = activity;

  byId("pause").disabled = activity === "paused";
  byId("back").disabled = !status.can_go_back || status.step === 0;
  byId("scrubber").disabled = !status.can_go_back;
  if (!status.can_go_back) {
    byId("back").title = byId("scrubber").title = "To go back, give the model as a function: Simulation::inspect_model";
  }
  if (!isScrubbing) Object.assign(byId("scrubber"), { max: status.furthest, value: status.goal ?? status.step });
}

export function drawBreakpoints(breakpoints) {
  const row = ({ id, text, hits, known }) =>
    html(
      "div",
      { class: "breakpoint" },
      html("span", {}, text),
      muted(known ? `hit ${count(hits)}×` : "no such name so far"),
      html("button", { title: "Remove", "aria-label": `Remove: ${text}`, click: () => command({ unbreak: id }) }, "×"),
    );
  show("breakpoints", breakpoints.length ? breakpoints.map(row) : empty("None. A run pauses after the step that hits one."));
}
