// Which reports are listed: the filters, and their counts.

import { $, announce, count, element, questions, reports, request } from "./common.js";
import { HAS_FINDINGS, asked, classOf, titleOf } from "./questions.js";

const TYPING_MS = 300;
const TOTALS = { open: "to review", flagged: "flagged", reviewed: "reviewed", untold: "with “cannot tell”", outdated: "with a review out of date", unjudged: "not judged", all: "in all" };

export let view = chosen();
let typing;

function chosen() {
  const [question, label] = ["question", "label"].map((id) => JSON.parse($(id).value || null));
  return { status: $("status").value, order: $("order").value, search: $("search").value.trim(), question, label };
}

function apply() {
  clearTimeout(typing);
  if (JSON.stringify(view) === JSON.stringify(chosen())) return;
  view = chosen();
  announce("filtered");
}

export async function drawCounts() {
  const counted = view;
  const counts = await request("POST", "/worklist/counts", counted);
  if (counted !== view) return;
  for (const option of $("status").options) {
    option.dataset.name ??= option.label;
    const label = `${option.dataset.name} (${count(counts[option.value])})`;
    if (option.label !== label) option.label = label;
  }
  $("total").textContent = `${reports(counts[view.status])} ${TOTALS[view.status]}`;
  $("unjudged").hidden = !counts.unjudged || view.status === "unjudged";
  $("unjudged").textContent = `${count(counts.unjudged)} not judged`;
}

export function whyEmpty() {
  if (view.order !== "random") return "No reports here. Load a file, or change the filters.";
  return "No reports here. The random sample leaves out those that the model was trained on, and those labelled in a file or under another model.";
}

// Under review of one finding, only that finding's labels are offered.
function offerLabels() {
  const [only, earlier] = [chosen().question, $("label").value];
  const groups = (only === null ? [...questions.keys()] : [only]).map((at) => {
    const prefix = questions.length > 1 && only === null ? `${titleOf(at)}: ` : "";
    const options = questions[at].classes.map((_, code) => {
      const value = JSON.stringify([at, code]);
      return new Option(prefix + classOf(at, code), value, false, value === earlier);
    });
    return element("optgroup", { label: titleOf(at) }, ...options);
  });
  $("label").replaceChildren(new Option("Any label", ""), ...groups);
}

$("filters").onsubmit = (event) => event.preventDefault();
$("filters").onchange = (event) => {
  if (event.target === $("question")) offerLabels();
  event.target.blur();
  apply();
};
$("search").oninput = () => {
  clearTimeout(typing);
  typing = setTimeout(apply, TYPING_MS);
};
$("search").onkeydown = (event) => {
  if (!["Enter", "Escape"].includes(event.key) || event.isComposing) return;
  event.preventDefault(); // Escape would empty the field.
  $("search").blur();
};
$("unjudged").onclick = () => {
  $("status").value = "unjudged";
  apply();
};
$("order").querySelector("[value=abnormal]").disabled = !HAS_FINDINGS;
$("question").hidden = asked.length === 1;
$("question").append(...asked.map((at) => new Option(`Only ${titleOf(at)}`, at)));
offerLabels();
