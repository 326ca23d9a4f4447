// Uses the inspector and the HTML report as a person would. Run it with .ci/browser.

import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { resolve } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";

import { chromium } from "playwright-core";

const SCRIPT = "<script>window.injected=1</script>";
const IMAGE = '"><img src=x onerror=window.injected=1>';

const inTarget = (...parts) => resolve(process.env.TARGET, ...parts);
const example = (name) => inTarget("debug/examples", name);
const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM,
  chromiumSandbox: process.getuid?.() !== 0,
  args: ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"],
});
after(() => browser.close());

/** Opens a page, and notes its script errors and whatever it asks for outside its own address. */
async function open(url) {
  const page = await browser.newPage({ viewport: { width: 1360, height: 900 } });
  page.setDefaultTimeout(60_000);
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("console", (line) => line.type() === "error" && !line.text().includes("409") && faults.push(line.text()));
  page.on("request", (request) => request.url().startsWith(url) || faults.push(request.url()));
  await page.goto(url);
  const sees = (selector, text) => page.locator(selector).filter({ hasText: text }).first().waitFor();
  const press = (name) => page.getByRole("button", { name, exact: true }).first().click();
  return {
    page,
    faults,
    sees,
    press,
    reads: (selector, text) => page.locator(selector).getByText(text, { exact: true }).first().waitFor(),
    step: async () => Number((await page.textContent("#step")).replaceAll(",", "")),
    tab: (name) => page.getByRole("tab", { name }).click(),
    shoot: (name) => page.screenshot({ path: inTarget("screenshots", `${name}.png`) }),
    async enter(field, text, button) {
      await page.fill(field, text);
      await press(button);
    },
  };
}

/** Starts an example and opens the URL that it prints. `quit` gives its output once it has ended well. */
async function inspect(context, name, options = []) {
  const program = spawn(example(name), options);
  context.after(() => program.kill("SIGKILL"));
  const closed = once(program, "close");
  let [output, errors] = ["", ""];
  program.stdout.on("data", (text) => (output += text));
  const url = await new Promise((found, failed) => {
    closed.then(() => failed(new Error(errors)));
    program.stderr.on("data", (text) => (errors += text).replace(/Inspector: (\S+)\n/, (_, url) => found(url)));
  });
  const user = await open(url);
  await user.sees("#activity", "paused");
  async function quit() {
    await user.press("Quit");
    await user.sees("#notices", "back with the program");
    assert.deepEqual([await closed, user.faults], [[0, null], []], errors);
    return output;
  }
  return { ...user, quit };
}

test("every control and view, on the treatment centre", async (context) => {
  const options = ["--replications", "3"];
  const user = await inspect(context, "treatment_centre", [...options, "--inspect"]);
  const { page, sees, reads, press, enter, step, tab, shoot } = user;
  const paused = () => sees("#activity", "paused");
  await shoot("start");
  const { port } = new URL(page.url());
  const second = spawnSync(example("treatment_centre"), ["--inspect", "--port", port], { encoding: "utf8" });
  assert.equal(second.status, 1);
  assert.ok(second.stderr.includes(`cannot listen on port ${port}`), second.stderr);

  await press("Step ›");
  await reads("#step", "1");
  await enter("#steps", " 1 ", "Steps");
  await reads("#step", "2");
  await enter("#steps", "ten", "Steps");
  await sees("#notices", 'must be a whole number from 0, but is "ten"');
  await enter("#steps", "100", "Steps");
  await reads("#step", "102");
  await press("‹ Back");
  await reads("#step", "101");
  await page.keyboard.press("ArrowLeft");
  await reads("#step", "100");
  await page.keyboard.press("ArrowRight");
  await reads("#step", "101");
  await enter("#jump", "1,000", "Jump");
  await reads("#step", "1,000");
  await page.locator("#scrubber").fill("40");
  await reads("#step", "40");

  for (const [unit, pace] of [["steps", "20"], ["time", "15"]]) {
    const before = await step();
    await page.selectOption("#pace-unit", unit);
    await enter("#pace", pace, "Play");
    await sees("#activity", "playing");
    await page.waitForFunction((least) => Number(document.getElementById("step").textContent) > least, before + 3);
    await press("Pause");
    await paused();
  }
  await page.selectOption("#pace-unit", "steps");
  await page.click("h1");
  await page.keyboard.press("Space");
  await sees("#activity", "playing");
  await page.keyboard.press("Space");
  await paused();

  await enter("#jump", "0", "Jump");
  await reads("#step", "0");
  await page.fill("#break-process", "#20");
  await page.click("#break-runs-form button");
  await press("Full speed");
  await sees("#notices", "#20 ran");
  await press("Remove: #20 runs");
  await page.locator(".place", { hasText: "triage" }).click();
  await press("Break when its queue passes…");
  await page.keyboard.type("3");
  await page.keyboard.press("Enter");
  await press("Full speed");
  await sees("#notices", 'the queue of resource "triage" passed 3 and is 4');
  await sees("#detail", "Waiting 4");
  await shoot("breakpoint");
  await press("Remove: triage: queue passes 3");

  await enter("#until", "1,000", "Until");
  await sees("#notices", "could mean 1000 or 1.000");
  await enter("#until", "3", "Until");
  await sees("#notices", "Time 3 has passed");
  await enter("#until", "420,5", "Until");
  await sees("#time", "420.5");

  await tab("Processes");
  await page.fill("#search", "blocked");
  await page.waitForFunction(() => document.querySelector("#content .badge") && !document.querySelector("#content .scheduled"));
  await page.locator("#content td .link").first().click();
  await sees("#detail", /Waits for1 unit at \w+, held by patient #\d+.*treatment_centre\.rs:\d+/);
  await shoot("processes");
  await press("Break when it runs");
  await sees("#breakpoints", /patient #\d+ runs/);
  await tab("Overview");
  await sees(".flow", "examination");
  assert.equal(await page.locator("#content .chart").count(), 6);
  await shoot("inspector");
  await press("Whole run");
  await sees("#content", "the band spans");
  await page.click("#breakpoints button");

  await tab("Timeline");
  await press("400 steps");
  await sees("#content [aria-pressed=true]", "400 steps");
  await page.locator(".lane .phase.working").first().waitFor();
  await shoot("timeline");
  await press("Close the details");
  await page.locator(".lane").first().click();
  await sees("#detail", "Latest events");
  await tab("Objects");
  await press("resource (6)");
  await sees("#content h2", "Objects 6");
  await press("examination");
  await page.locator("#detail h3 .link").click();
  await sees("#detail", "fewer");
  await shoot("objects");
  await tab("Calendar");
  await sees("#content td", /treatment_centre\.rs:\d+/);
  await tab("Events");
  await press("Next page");
  await sees("#content .pager", "51–100");
  await shoot("events");

  await tab("Overview");
  await press("Full speed");
  await sees("#notices", "reached its end");
  await sees("#time", "1,140 of 1,140");
  await page.emulateMedia({ colorScheme: "dark" });
  await shoot("dark");
  assert.equal(await user.quit(), execFileSync(example("treatment_centre"), options, { encoding: "utf8" }));
});

test("markup stays text, among 100,000 processes", async (context) => {
  const user = await inspect(context, "awkward_names");
  const { page, sees, press, enter, tab } = user;
  await enter("#steps", "3", "Steps");
  await user.reads("#step", "3");
  assert.ok(await page.isDisabled("#back"));
  assert.equal(await page.title(), SCRIPT);

  const isText = async (selector, text) => {
    await sees(selector, text);
    assert.equal(await page.locator("body script, main img, #notices img").count(), 0);
  };
  await isText("#fields", SCRIPT + IMAGE);
  await isText(".flow", SCRIPT);
  for (const [name, text] of [["Timeline", IMAGE], ["Calendar", IMAGE], ["Events", SCRIPT], ["Output", SCRIPT], ["Objects", SCRIPT]]) {
    await tab(name);
    await sees("#content h2", name === "Timeline" ? "Process states" : name);
    await isText("#content", text);
  }
  await press(SCRIPT);
  await isText("#detail", IMAGE + SCRIPT);
  await tab("Processes");
  await sees("#content h2", "Processes");
  await press(`${IMAGE} #1`);
  await isText("#detail", SCRIPT + IMAGE);
  await press("Break when it runs");
  await press("Full speed");
  await isText("#notices", `${IMAGE} #1 ran`);
  await user.shoot("awkward");

  await press("Last page");
  await sees("#content .pager", "100,001–100,002 of 100,002");
  await page.fill("#search", "#77777");
  await sees("#content h2", /^Processes 1$/);
  await sees("#content td", "idler #77777");
  assert.equal(await page.evaluate(() => window.injected), undefined);
  assert.match(await user.quit(), /handed back at step 5\n<script>.*\nended at time 3\n/);
});

test("the HTML report needs nothing but itself", async () => {
  const file = inTarget("browser-report.html");
  execFileSync(example("treatment_centre"), ["--replications", "20", "--html", file]);
  const { page, sees, shoot, faults } = await open(pathToFileURL(file).href);
  await sees("body", "triage+exam");
  assert.ok((await page.locator("svg").count()) > 0);
  await shoot("report");
  assert.deepEqual(faults, []);
});
