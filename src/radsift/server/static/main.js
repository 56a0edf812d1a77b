// The two tabs, the pasted report, and the counts and progress.

import { $, count, language, questions, reports, request, say } from "./common.js";
import { interval, upload } from "./dialogs.js";
import { drawReport, firstTarget } from "./report.js";
import * as worklist from "./worklist.js";

const POLL_MS = 400;
const TYPING_MS = 200;

let pasted, typing, polling;
let wasAnswering = false;

function drawPasted(target = pasted && firstTarget(pasted)) {
  if (!$("paste").hidden) drawReport(pasted, target, { select: drawPasted });
}

async function classifyPasted() {
  const text = $("pasted").value;
  const result = text && (await request("POST", "/v1/classify", { reports: [{ id: "Pasted report", text }] })).results[0];
  if (text !== $("pasted").value) return;
  const answered = result && questions.map(({ name, classes }) => {
    const { label } = result.answers[name];
    return label === null ? -1 : classes.findIndex((each) => each.toLowerCase() === String(label).toLowerCase());
  });
  pasted = result && { ...result, text, answered, settled: answered, decisions: {} };
  drawPasted();
}

$("pasted").oninput = () => {
  $("pasted").lang = language($("pasted").value);
  clearTimeout(typing);
  typing = setTimeout(() => classifyPasted().catch((error) => {
    pasted = null;
    drawPasted();
    say(error.message, true);
  }), TYPING_MS);
};

for (const tab of ["worklist", "paste"]) {
  $(`show-${tab}`).onclick = () => {
    for (const other of ["worklist", "paste"]) {
      $(other).hidden = other !== tab;
      $(`show-${other}`).ariaPressed = other === tab;
    }
    $("keys").hidden = tab === "paste";
    say("");
    document.activeElement.blur();
    $("pasted").focus();
    worklist.draw();
    drawPasted();
  };
}

function drawProgress({ counts, read, waiting, failure }) {
  const [text, share] =
    upload.sent !== null && upload.sent < 1 ? ["Sending", upload.sent]
    : upload.sent !== null || read ? [read ? `Read ${reports(read)}` : "Reading", null]
    : waiting && failure ? [`${reports(waiting)} not labelled. ${failure}`, null]
    : waiting ? [`Labelling: ${count(waiting)} to go`, counts.all / (counts.all + waiting)]
    : ["", null];
  $("activity").hidden = !text;
  say(text, Boolean(failure), $("activity-text"));
  if (share === null) $("progress").removeAttribute("value");
  else $("progress").value = share;
}

async function refresh() {
  const state = await request("GET", "/worklist/state");
  const { counts, accuracy, waiting, read, failure } = state;
  for (const option of $("status").options) {
    option.dataset.name ??= option.label;
    option.label = `${option.dataset.name} (${count(counts[option.value])})`;
  }
  $("unjudged").hidden = !counts.unjudged;
  $("unjudged").textContent = `${count(counts.unjudged)} not judged`;
  $("accuracy").textContent = accuracy
    ? `Random sample of ${count(accuracy.reports)}: ${interval(accuracy.all)} ${questions.length > 1 ? "all " : ""}right`
    : "";
  drawProgress(state);
  // The list is never reordered under a reviewer at work.
  if (wasAnswering && !waiting && !worklist.isUntouched()) say("All reports are labelled. Reload to list the new ones.");
  else if (wasAnswering && (!waiting || !document.querySelector(".row"))) worklist.reload();
  wasAnswering = waiting > 0;
  if ((waiting && !failure) || read || upload.sent !== null) refreshSoon();
}

function refreshSoon(delay = POLL_MS) {
  polling ??= setTimeout(() => {
    polling = null;
    refresh();
  }, delay);
}

$("unjudged").onclick = () => {
  $("filters").reset();
  $("status").value = "unjudged";
  $("unjudged").blur();
  worklist.reload();
};
addEventListener("unhandledrejection", (event) => {
  say(event.reason.message, true);
  // A failed request is dealt with once it is shown. Anything else is a fault of the page.
  if ("status" in event.reason) event.preventDefault();
});
addEventListener("changed", () => refreshSoon(POLL_MS / 4));
addEventListener("focus", () => refreshSoon());
addEventListener("loaded", () => refresh().then(worklist.reload));
dispatchEvent(new Event("loaded"));
