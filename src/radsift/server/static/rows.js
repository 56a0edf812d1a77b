// The list of reports.

import { $, element, language, percent, questions, request, span } from "./common.js";
import { whyEmpty } from "./filters.js";
import { describe, isFound } from "./questions.js";

const ROWS_AHEAD = 20;
const QUOTE_CHARACTERS = 160;

const rows = new Map(); // By report number.
let view, next;

export const first = () => $("rows").firstChild?.summary?.number;
export const beside = (number, step) => rows.get(number)?.[step > 0 ? "nextSibling" : "previousSibling"]?.summary.number;

export async function list(wanted) {
  const page = await request("POST", "/worklist/list", wanted);
  view = wanted;
  rows.clear();
  $("rows").replaceChildren();
  $("rows").scrollTop = 0;
  append(page);
  if (!rows.size) $("rows").append(element("p", { className: "empty" }, whyEmpty()));
}

export async function extend() {
  const rest = $("rows").scrollHeight - $("rows").scrollTop - $("rows").clientHeight;
  if (next && rest < ROWS_AHEAD * $("rows").firstChild.offsetHeight) {
    append(await request("POST", "/worklist/list", { ...view, ...next }));
  }
}

// Mark the report on show. One that is not listed, as after an undo, goes to the top.
export function select(report) {
  const { number, id, text, settled, ranges, answers, decisions, problem } = report;
  if (!rows.has(number)) {
    $("rows").querySelector(".empty")?.remove();
    $("rows").prepend(made({ number, id, problem, quote: text.slice(0, QUOTE_CHARACTERS), confidence: null }));
  }
  const row = rows.get(number);
  const reviewed = view.question === null ? report.reviewed : Object.hasOwn(decisions, questions[view.question].name);
  const certainties = questions.map(({ name }, at) => (settled[at] === report.answered[at] ? answers[name].certainty : null));
  Object.assign(row.summary, { settled, ranges, reviewed, certainties });
  draw(row);
  $("rows").querySelector("[aria-selected]")?.removeAttribute("aria-selected");
  row.ariaSelected = true;
  row.scrollIntoView({ block: "nearest" });
}

function made(summary) {
  const row = element("div", { className: "row", role: "option", summary });
  rows.set(summary.number, row);
  return row;
}

function append(page) {
  next = page.next;
  for (const summary of page.rows.filter(({ number }) => !rows.has(number))) $("rows").append(draw(made(summary)));
}

function draw(row) {
  const { id, quote, settled, ranges, confidence, needs_review, reviewed, random, problem } = row.summary;
  const isUnlabelled = problem && !reviewed;
  const shown = view.question === null ? [...questions.keys()] : [view.question];
  const hasFinding = shown.some((at) => isFound(at, ranges[at]?.[0] ?? settled[at]));
  const words = isUnlabelled ? problem : describe(row.summary, view.question);
  row.replaceChildren(
    span(
      "marks",
      random && span("tag random", "random"),
      needs_review && !reviewed && !problem && span("tag", "flagged"),
      reviewed ? span("done", "✓") : confidence !== null && percent(confidence),
    ),
    span("id", id),
    " ",
    span(`labels ${isUnlabelled ? "warning" : hasFinding ? "found" : ""}`, words),
    element("span", { className: "quote", lang: language(quote), translate: false }, quote),
  );
  return row;
}
