// The list of reports, and reviewing them from the keyboard.

import { $, element, isFound, isUnsettled, language, percent, questions, reports, request, say, span, spaced } from "./common.js";
import { choices, drawReport, firstTarget } from "./report.js";

const ROWS_AHEAD = 20;
const HAS_FINDINGS = questions.some(({ suspicion }) => suspicion.some(Boolean));

const rows = new Map(); // By report number, in the order shown.
const steps = []; // The reports that this tab decided, for undo.
const written = new Map(); // The version at which this tab left each of them.
let view, next, report, target;
let queue = Promise.resolve();
let failures = 0;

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

const actions = {
  select: inTurn((at) => {
    target = (at + questions.length) % questions.length;
    draw();
  }),
  choose: inTurn(choose),
  accept: inTurn(accept),
  undo: inTurn(undo),
};

export const draw = () => $("worklist").hidden || drawReport(report, target, actions);
export const isUntouched = () => !steps.length && report?.number === rows.keys().next().value;

export const reload = inTurn(async () => {
  const label = $("label").value ? JSON.parse($("label").value) : null;
  view = { status: $("status").value, order: $("order").value, search: $("search").value, label };
  const page = await request("POST", "/worklist/list", view);
  rows.clear();
  $("rows").replaceChildren();
  $("rows").scrollTop = 0;
  $("total").textContent = `${reports(page.total)} listed`;
  append(page);
  if (rows.size) return open(page.rows[0].number);
  $("rows").append(element("p", { className: "empty" }, "No reports here. Load a file, or change the filters."));
  report = null;
  draw();
});

function append(page) {
  next = page.next;
  for (const summary of page.rows.filter(({ number }) => !rows.has(number))) {
    const row = element("div", { className: "row", role: "option", onclick: inTurn(() => open(summary.number)) });
    rows.set(summary.number, Object.assign(row, { summary }));
    drawRow(row);
    $("rows").append(row);
  }
}

async function extend() {
  const rest = $("rows").scrollHeight - $("rows").scrollTop - $("rows").clientHeight;
  if (next && rest < ROWS_AHEAD * $("rows").firstChild.offsetHeight) {
    append(await request("POST", "/worklist/list", { ...view, ...next }));
  }
}

function drawRow(row) {
  const { id, quote, settled, confidence, needs_review, reviewed, random, problem } = row.summary;
  const isUnlabelled = problem && !reviewed;
  const tone = isUnlabelled ? "warning" : settled.some((code, at) => isFound(at, code)) ? "found" : "";
  row.replaceChildren(
    span("id", id),
    span(`labels ${tone}`, isUnlabelled ? problem : describe(settled)),
    span(
      "marks",
      random && span("tag random", "random"),
      needs_review && !reviewed && !problem && span("tag", "flagged"),
      reviewed ? span("done", "✓") : confidence !== null && percent(confidence),
    ),
    element("span", { className: "quote", lang: language(quote), translate: false }, quote),
  );
}

// Of many targets, only the findings are named.
function describe(codes) {
  const names = questions.map(({ name, classes, labels, suspicion }, at) => {
    const answer = spaced(classes[codes[at]] ?? "no answer");
    const isYesOrNo = new Set(labels.filter(Boolean)).size === 2;
    if (!HAS_FINDINGS) return answer;
    const named = name === "label" || answer.startsWith(spaced(name)) ? answer : `${spaced(name)}: ${answer}`;
    if (questions.length === 1) return named;
    if (!isYesOrNo) return isFound(at, codes[at]) || !suspicion.some(Boolean) ? named : "";
    return isFound(at, codes[at]) ? spaced(name) + (labels[codes[at]] ? "" : "?") : "";
  });
  return names.filter(Boolean).join(", ") || "nothing present";
}

async function open(number) {
  show(await request("GET", `/worklist/reports/${number}`));
}

function show(shown) {
  if (shown.number !== report?.number) {
    target = firstTarget(shown);
    $("report").scrollTop = 0;
  }
  rows.get(report?.number)?.removeAttribute("aria-selected");
  report = shown;
  const row = rows.get(report.number);
  if (row) {
    Object.assign(row.summary, { settled: report.settled, reviewed: report.reviewed });
    drawRow(row);
    row.ariaSelected = true;
    row.scrollIntoView({ block: "nearest" });
  }
  draw();
}

async function move(step) {
  await extend();
  const row = rows.get(report?.number);
  const other = row ? (step > 0 ? row.nextSibling : row.previousSibling) : rows.values().next().value;
  if (other) await open(other.summary.number);
}

async function write(number, verb, body) {
  say("Saving…");
  try {
    show(await request("POST", `/worklist/reports/${number}/${verb}`, body));
  } catch (error) {
    if (error.status === 409) await open(number);
    throw new Error(`Not saved. ${error.message}`);
  }
  written.set(number, report.version);
  dispatchEvent(new Event("changed"));
}

async function decide(labels) {
  await write(report.number, "decide", { version: report.version, labels });
  steps.push(report.number);
  say(`Saved ${report.id}`);
}

const firstUnsettled = () => {
  const open = [...questions.keys()].filter((at) => isUnsettled(report, at));
  return open.find((at) => !questions[at].is_derived) ?? open[0] ?? -1;
};

async function choose(label) {
  await decide({ [questions[target].name]: label });
  if (questions.length === 1) return move(1);
  // Not on to a derived answer, as more corrections may follow.
  if (questions[firstUnsettled()]?.is_derived === false) target = firstUnsettled();
  draw();
}

async function accept() {
  if (!report) return;
  if (firstUnsettled() >= 0) {
    target = firstUnsettled();
    draw();
    throw new Error(`Settle ${spaced(questions[target].name)} first.`);
  }
  const labels = questions.map(({ name, labels }, at) => [name, labels[report.settled[at]] ?? ""]);
  const undecided = labels.filter(([name]) => !Object.hasOwn(report.decisions, name));
  if (undecided.length) await decide(Object.fromEntries(undecided));
  await move(1);
}

// This tab's last step; with none left, the last step of the report on show.
async function undo() {
  const own = steps.at(-1);
  if (!own && !report) return;
  try {
    await write(own ?? report.number, "undo", { version: own ? written.get(own) : report.version });
  } catch (error) {
    if (own && report.number === own && report.version !== written.get(own)) steps.pop();
    throw error;
  }
  steps.pop();
  say(`Undone for ${report.id}`);
}

const pressDigit = inTurn((key) => {
  const choice = report && choices(target).find((each) => each.key === key);
  return choice && choose(choice.label);
});
const turn = (step) =>
  inTurn(() => {
    target = (target + step + questions.length) % questions.length;
    draw();
  });
const [down, up, right, left] = [inTurn(() => move(1)), inTurn(() => move(-1)), turn(1), turn(-1)];
const MOVES = { arrowdown: down, j: down, arrowup: up, k: up, arrowright: right, l: right, arrowleft: left, h: left };
const COMMANDS = {
  enter: actions.accept,
  a: actions.accept,
  u: actions.undo,
  "/": () => $("search").focus(),
  c: inTurn(() => $("finder")?.focus()),
};

addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  if (key === "escape") document.activeElement.blur();
  const isTaken = event.target.matches("input, select, textarea") || (event.target.matches("button") && key === "enter");
  if (isTaken || event.altKey || $("worklist").hidden || document.querySelector("dialog[open]")) return;
  const digit = /^\d$/.test(key) && (() => pressDigit(key));
  const command = event.ctrlKey || event.metaKey ? key === "z" && actions.undo : (MOVES[key] ?? COMMANDS[key] ?? digit);
  if (!command) return;
  event.preventDefault();
  // A key held down must not accept reports that nobody has seen.
  if (!event.repeat || key in MOVES) command();
});

$("rows").onscroll = inTurn(extend);
$("filters").onsubmit = (event) => event.preventDefault();
$("search").onkeydown = (event) => event.key === "Enter" && !event.isComposing && $("search").blur();
$("search").oninput = () => $("search").value || reload();
$("filters").onchange = (event) => {
  event.target.blur();
  reload();
};
$("target-keys").hidden = questions.length === 1;
$("order").querySelector("[value=abnormal]").disabled = !HAS_FINDINGS;
questions.forEach(({ name, classes }, at) => {
  const prefix = questions.length > 1 ? `${spaced(name)}: ` : "";
  const options = classes.map((label, code) => new Option(prefix + spaced(label), JSON.stringify([at, code])));
  $("label").append(element("optgroup", { label: spaced(name) }, ...options));
});
