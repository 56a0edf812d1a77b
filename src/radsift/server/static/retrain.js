// Training a new model on the decisions, comparing it with the old, and switching to it.

import { $, announce, count, element, interval, reports, request, say, spaced, tableRow } from "./common.js";

const BUTTON = { training: "Training…", ready: "New model ready" };

let drawn;

const note = (text, className = "quiet") => element("p", { className }, text);

function figures({ reports: size, compared, targets, overall, left_out, lacking }) {
  const cells = (scores, measure) => interval(scores?.[measure]);
  const rows = [...(targets.length > 1 ? [overall] : []), ...targets].map(({ target, labels, old, new: fresh }) =>
    tableRow([spaced(target), count(labels), ...["right", "found"].flatMap((each) => [cells(old, each), cells(fresh, each)])]),
  );
  const basis = compared
    ? `Both models are measured on ${reports(compared)} that neither learned from.`
    : "The old model learned from all of these reports, so only the new one can be measured.";
  return [
    lacking && note(
      `The old model also learned from ${reports(lacking)} with no labels here, and the new one has not. ` +
        "To keep them, load your training file and train again.",
      "warning",
    ),
    left_out.length && note(`Too few labels, so the new model does not answer: ${left_out.map(spaced).join(", ")}.`, "warning"),
    note(`The new model learned from ${reports(size)}, and each was held out in turn. ${basis} Brackets hold 95% intervals.`),
    note("Switching changes the model for every reviewer and for the API. Your decisions stay."),
    element(
      "table",
      {},
      tableRow(["target", "labels", "right: old", "right: new", "positives found: old", "positives found: new"], "th"),
      ...rows,
    ),
    note("Reviewers saw the old model's answers, which favours it, and often chose the hard reports. A patient may be on both sides of a split."),
  ].filter(Boolean);
}

export function drawRetraining(state) {
  if (drawn === (drawn = JSON.stringify(state))) return;
  const { status, failure, command } = state;
  $("open-retrain").textContent = BUTTON[status] ?? "Retrain";
  $("open-retrain").classList.toggle("main", status === "ready");
  $("train").disabled = status === "training";
  $("train").textContent = status === "ready" ? "Train again" : "Train";
  $("switch").hidden = status !== "ready";
  say(failure ?? (status === "training" ? "Training…" : ""), Boolean(failure), $("retrain-result"));
  const switched = [note("The new model is saved and being served. After a restart, serve it with:", ""), element("pre", {}, command)];
  $("figures").replaceChildren(...(status === "ready" ? figures(state) : command ? switched : []));
  if (sessionStorage.hasSwitched) $("retrain").showModal();
  sessionStorage.removeItem("hasSwitched");
}

const posting = (path, then) => () =>
  request("POST", `/worklist/${path}`).then(then, (error) => say(error.message, true, $("retrain-result")));

$("open-retrain").onclick = () => $("retrain").showModal();
$("train").onclick = posting("retrain", (state) => {
  drawRetraining(state);
  announce("changed");
});
$("switch").onclick = (event) => {
  // The page reloads with the new model's questions, and then says where that model is.
  sessionStorage.hasSwitched = true;
  return event.detail > 1 || posting("switch", () => location.reload())();
};
