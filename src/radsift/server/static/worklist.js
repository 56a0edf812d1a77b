// Reviewing the listed reports, by key or by mouse.

import { $, announce, model, once, questions, request, say } from "./common.js";
import { drawCounts, view } from "./filters.js";
import { answerOf, asked, choices, follows, isDerived, isUnsettled, titleOf } from "./questions.js";
import { drawReport, firstTarget } from "./report.js";
import * as rows from "./rows.js";

const READING_MS = 1500;

let report, target;
let only = null; // The one question under review, if any.
let hasDecided = false;
let queue = Promise.resolve();
let failures = 0;
let changedAt = -Infinity; // When the report on show last changed under the reviewer's eyes.

// The server undoes this tab's steps first, and a reload keeps the mark.
sessionStorage.tab ??= crypto.getRandomValues(new Uint32Array(2)).join("-");
const who = () => ({ reviewer: $("reviewer").value, tab: sessionStorage.tab });
const underReview = () => (only === null ? asked : [only]);

// Keys take effect in the order typed. After a failure, those typed ahead are dropped.
function inTurn(action) {
  return (...values) => {
    const before = failures;
    queue = queue
      .then(() => failures === before && action(...values))
      .catch((error) => {
        failures += 1;
        say(error.message, true);
      });
  };
}

// A click is meant for the report that was on show, and not for one that has come up since.
const onShown = (action) => (...values) => {
  const seen = report?.number;
  inTurn(() => seen === report?.number && action(...values))();
};

const actions = { select: inTurn(select), choose: onShown(choose) };

export const isUntouched = () => !hasDecided && report?.number === rows.first();
export const visit = inTurn(open);
export const reload = inTurn(async () => {
  const wanted = view;
  await rows.list(wanted);
  [only, report, hasDecided] = [wanted.question, null, false];
  await Promise.all([rows.first() ? open(rows.first()) : draw(), drawCounts()]);
});

// New reports never take the place of the one on show.
export const catchUp = inTurn(async (turn) => {
  const changed = await rows.catchUp(turn);
  if (!report && rows.first()) return open(rows.first());
  if (!changed.includes(report?.number)) return;
  const fresh = await request("GET", `/worklist/reports/${report.number}`);
  if (fresh.revision !== report.revision) say(`${fresh.id} has just been ${fresh.status === "withdrawn" ? "withdrawn" : "changed"} by its sender.`, true);
  if (fresh.revision !== report.revision || fresh.status !== report.status) show(fresh);
});

export function draw() {
  if ($("worklist").hidden) return;
  drawReport(report, target, actions, only !== null);
  $("accept").disabled = !report;
  $("accept").textContent = underReview().length > 1 ? "Accept all" : "Accept";
  $("target-keys").hidden = questions.length === 1 || only !== null;
}

function select(at) {
  if (report) target = only ?? (at + questions.length) % questions.length;
  draw();
}

async function open(number) {
  show(await request("GET", `/worklist/reports/${number}`));
}

function show(shown) {
  if (shown.model !== model) {
    location.reload();
    throw new Error("The server has switched to another model.");
  }
  if (shown.number !== report?.number) {
    [target, changedAt] = [only ?? firstTarget(shown), -Infinity];
    $("report").scrollTop = 0;
  }
  if (shown.number === report?.number && shown.revision !== report.revision) changedAt = performance.now();
  report = shown;
  rows.select(report);
  draw();
}

async function move(step) {
  await rows.extend();
  const other = rows.beside(report?.number, step);
  if (other) await open(other);
}

// At the end of the list, any reports that came in above are next.
async function goOn() {
  const earlier = report.number;
  await move(1);
  if (report.number === earlier && rows.firstNew()) await open(rows.firstNew());
}

async function decide(labels) {
  const { number, version } = report;
  if (performance.now() - changedAt < READING_MS) throw new Error("Not saved. This report has just changed, so read it again.");
  say("Saving…");
  try {
    show(await request("POST", `/worklist/reports/${number}/decide`, { ...who(), version, labels }));
  } catch (error) {
    if (error.status === 409) await open(number);
    throw new Error(`Not saved. ${error.message}`);
  } finally {
    announce("changed");
  }
  hasDecided = true;
  say(Object.keys(labels).length ? `Saved ${report.id}` : `${report.id} was already saved`);
}

const firstUnsettled = () => underReview().find((at) => isUnsettled(report, at));

// With `stays`, the reviewer may press the key again for the next label on it.
async function choose(label, stays = false) {
  await decide({ [questions[target].name]: label });
  if (stays) return say(`Saved ${report.id} as ${answerOf(report, target)}. Press the key again for its next label.`);
  if (underReview().length === 1) return goOn();
  select(firstUnsettled() ?? target);
}

async function accept() {
  if (!report) return;
  if (firstUnsettled() !== undefined) {
    select(firstUnsettled());
    throw new Error(`Settle ${titleOf(target)} first.`);
  }
  const undecided = underReview().filter((at) => !Object.hasOwn(report.decisions, questions[at].name));
  // Even with nothing to decide, as another tab may have undone what this one shows.
  await decide(Object.fromEntries(undecided.map((at) => [questions[at].name, questions[at].labels[report.settled[at]]])));
  await goOn();
}

async function takeBack(verb, done) {
  const { report: changed, targets } = await request("POST", `/worklist/steps/${verb}`, who());
  const places = asked.filter((at) => targets.includes(questions[at].name));
  show(changed);
  if (places.length === 1) select(places[0]);
  hasDecided = true;
  announce("changed");
  const what = places.length > 3 ? `${places.length} answers` : places.map(titleOf).join(", ");
  say(`${done} for ${report.id}${asked.length > 1 ? `: ${what}` : ""}`);
}

const pressKey = inTurn((key) => {
  if (!report) return;
  if (isDerived(target)) throw new Error(follows(target));
  const labels = choices(target).filter((each) => each.key === key).map(({ label }) => label);
  const last = labels.indexOf(report.decisions[questions[target].name]?.label);
  return labels.length && choose(labels[(last + 1) % labels.length], labels.length > 1);
});
const [down, up] = [1, -1].map((step) => inTurn(() => move(step)));
const [right, left] = [1, -1].map((step) => inTurn(() => select(target + step)));
const [undo, redo] = [inTurn(() => takeBack("undo", "Undone")), inTurn(() => takeBack("redo", "Redone"))];
const MOVES = { arrowdown: down, j: down, arrowup: up, k: up, arrowright: right, l: right, arrowleft: left, h: left };
const COMMANDS = {
  enter: inTurn(accept),
  a: inTurn(accept),
  u: undo,
  r: redo,
  "/": () => $("search").focus(),
  c: inTurn(() => $("finder")?.focus()),
};

function commandOf(event, key) {
  if (event.ctrlKey || event.metaKey) return { z: event.shiftKey ? redo : undo, y: redo }[key];
  return /^[\d?]$/.test(key) ? () => pressKey(key) : (MOVES[key] ?? COMMANDS[key]);
}

addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  if (key === "escape") document.activeElement.blur();
  const isTaken = event.target.matches("input, select, textarea") || (event.target.matches("button") && key === "enter");
  if (isTaken || event.altKey || $("worklist").hidden || document.querySelector("dialog[open]")) return;
  const command = commandOf(event, key);
  if (!command) return;
  event.preventDefault();
  // A key held down must not accept reports that nobody has seen.
  if (!event.repeat || key in MOVES) command();
});
addEventListener("filtered", () => reload());

$("accept").onclick = once(onShown(accept));
$("undo").onclick = () => undo();
$("redo").onclick = () => redo();
$("rows").onscroll = inTurn(rows.extend);
$("rows").onclick = (event) => event.target.closest(".row") && visit(event.target.closest(".row").summary.number);
$("reviewer").value = localStorage.getItem("reviewer") ?? "";
$("reviewer").oninput = () => localStorage.setItem("reviewer", $("reviewer").value);
$("reviewer").onkeydown = (event) => {
  if (event.key === "Enter" && !event.isComposing) $("reviewer").blur();
};
