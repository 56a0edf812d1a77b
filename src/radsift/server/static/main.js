// The two tabs, the pasted report, and the counts and progress.

import { $, NO_ANSWER, announce, count, interval, language, model, questions, reports, request, say } from "./common.js";
import { upload } from "./dialogs.js";
import { drawCounts } from "./filters.js";
import { drawReport, firstTarget } from "./report.js";
import { drawRetraining } from "./retrain.js";
import * as worklist from "./worklist.js";

const POLL_MS = 400;
const IDLE_POLL_MS = 2000;
const TYPING_MS = 200;

let pasted, typing, polling;
let wasAnswering = false; // What this tab found waiting or has loaded, and not what a feed sends.
let pollAt = Infinity;

function drawPasted(target = pasted && firstTarget(pasted)) {
  if (!$("paste").hidden) drawReport(pasted, target, { select: drawPasted });
}

async function classifyPasted() {
  const text = $("pasted").value;
  const result = text && (await request("POST", "/v1/classify", { reports: [{ id: "Pasted report", text }] })).results[0];
  if (text !== $("pasted").value) return;
  const answered = result && questions.map(({ name, classes }) => {
    const label = result.answers[name]?.label ?? null;
    return label === null ? -1 : classes.findIndex((each) => each.toLowerCase() === String(label).toLowerCase());
  });
  pasted = result && { ...result, text, answered, settled: answered, ranges: {}, decisions: {} };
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
    $("keys").hidden = $("steps").hidden = tab === "paste";
    say("");
    document.activeElement.blur();
    $("pasted").focus();
    worklist.draw();
    drawPasted();
  };
}

function drawProgress({ reports: stored, read, waiting, failure }) {
  const [text, share] =
    upload.sent !== null && upload.sent < 1 ? ["Sending", upload.sent]
    : upload.sent !== null || read ? [read ? `Read ${reports(read)}` : "Reading", null]
    : waiting && failure ? [`${reports(waiting)} not labelled. ${failure}`, null]
    : waiting ? [`Labelling: ${count(waiting)} to go`, 1 - waiting / stored]
    : ["", null];
  $("activity").hidden = !text;
  say(text, Boolean(failure), $("activity-text"));
  if (share === null) $("progress").removeAttribute("value");
  else $("progress").value = share;
}

function drawSample({ accuracy, skipped }) {
  const right = accuracy && `${interval(accuracy.all)} ${questions.length > 1 ? "all " : ""}right`;
  const untold = accuracy?.untold ? `, without ${count(accuracy.untold)} “cannot tell”` : "";
  $("accuracy").textContent = accuracy ? `Random sample of ${count(accuracy.reports)}: ${right}${untold}` : "";
  $("skipped").hidden = !skipped;
  $("skipped").textContent = `The sample stops at ${skipped?.id}, which is not reviewed. Review it to count those after it.`;
  $("skipped").onclick = () => worklist.visit(skipped.number);
}

async function refresh(isLoaded = false) {
  const state = await request("GET", "/worklist/state");
  const { waiting, read, failure, retraining } = state;
  if (state.model !== model) return location.reload();
  if ($("message").textContent === NO_ANSWER) say("");
  drawSample(state);
  drawProgress(state);
  drawRetraining(retraining);
  // The list is never reordered under a reviewer at work.
  if (wasAnswering && worklist.isUntouched() && (!waiting || !document.querySelector(".row"))) worklist.reload();
  else if (!isLoaded && !(wasAnswering && waiting && worklist.isUntouched())) worklist.catchUp(state.turn);
  wasAnswering = waiting > 0 && (wasAnswering || isLoaded);
  await drawCounts();
  const isBusy = (waiting && !failure) || read || upload.sent !== null || retraining.status === "training";
  // Other tabs and reviewers change the counts too.
  if (isBusy || !document.hidden) refreshIn(isBusy ? POLL_MS : IDLE_POLL_MS);
}

function refreshIn(delay) {
  if (Date.now() + delay >= pollAt) return;
  clearTimeout(polling);
  pollAt = Date.now() + delay;
  polling = setTimeout(() => {
    pollAt = Infinity;
    // The server may be restarting.
    refresh().catch((error) => {
      if (error.status !== 401) refreshIn(IDLE_POLL_MS);
      throw error;
    });
  }, delay);
}

addEventListener("unhandledrejection", (event) => {
  // A poll that fails must not hide why a decision was not saved.
  if (!$("message").textContent.includes(event.reason.message)) say(event.reason.message, true);
  // A failed request is dealt with once it is shown. Anything else is a fault of the page.
  if ("status" in event.reason) event.preventDefault();
});
// A button that was clicked would otherwise take the next Enter.
addEventListener("click", (event) => event.detail && !event.target.closest("dialog") && event.target.closest("button")?.blur());
addEventListener("changed", () => refreshIn(POLL_MS / 4));
for (const name of ["focus", "visibilitychange"]) addEventListener(name, () => refreshIn(POLL_MS));
addEventListener("loaded", () => refresh(true).then(worklist.reload));
announce("loaded");
