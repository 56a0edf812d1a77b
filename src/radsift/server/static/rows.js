// The list of reports.

import { $, element, language, percent, questions, request, span } from "./common.js";
import { whyEmpty } from "./filters.js";
import { describe, isFound } from "./questions.js";

const ROWS_AHEAD = 20;
const QUOTE_CHARACTERS = 160;

const rows = new Map(); // By report number.
let view, next, turn;

export const first = () => $("rows").firstChild?.summary?.number;
export const beside = (number, step) => rows.get(number)?.[step > 0 ? "nextSibling" : "previousSibling"]?.summary.number;

export async function list(wanted) {
  const page = await request("POST", "/worklist/list", wanted);
  [view, turn] = [wanted, page.turn];
  rows.clear();
  $("rows").replaceChildren();
  $("rows").scrollTop = 0;
  append(page);
  if (!rows.size) $("rows").append(element("p", { className: "empty" }, whyEmpty()));
}

// Put the reports that have come since in their places, and redraw those that have changed, which it returns.
// No row moves past another, and none goes.
export async function catchUp(latest) {
  if (!view || latest === turn) return [];
  const page = await request("POST", "/worklist/list", view);
  const changed = await request("POST", "/worklist/list", { status: "all", order: "loaded", question: view.question, since: turn });
  turn = page.turn;
  let following = null;
  for (const summary of page.rows.toReversed()) {
    const row = rows.get(summary.number);
    if (!row) {
      $("rows").querySelector(".empty")?.remove();
      following = $("rows").insertBefore(draw(made({ ...summary, isNew: true })), following);
      next = page.next; // Later pages may have gained reports too.
    } else if (view.order !== "uncertain" || !(summary.random || row.summary.random)) {
      following = row; // One that was drawn at random says nothing about the order.
    }
  }
  next ??= page.next;
  const listed = changed.rows.filter(({ number }) => rows.has(number));
  for (const summary of listed) {
    const row = rows.get(summary.number);
    const isNew = row.summary.isNew || row.summary.revision !== summary.revision;
    Object.assign(row.summary, summary, { isNew, random: row.summary.random });
    draw(row);
  }
  return listed.map(({ number }) => number);
}

export const firstNew = () => [...$("rows").children].find(({ summary }) => summary?.isNew && !summary.reviewed && !summary.problem)?.summary.number;

export async function extend() {
  const rest = () => $("rows").scrollHeight - $("rows").scrollTop - $("rows").clientHeight;
  while (next && $("rows").offsetHeight && rest() < ROWS_AHEAD * $("rows").firstChild.offsetHeight) {
    append(await request("POST", "/worklist/list", { ...view, ...next }));
  }
}

// Mark the report on show. One that is not listed, as after an undo, goes to the top.
export function select(report) {
  const { number, id, text, settled, ranges, answers, decisions, problem, revision, outdated } = report;
  if (!rows.has(number)) {
    $("rows").querySelector(".empty")?.remove();
    $("rows").prepend(made({ number, id, problem, quote: text.slice(0, QUOTE_CHARACTERS), confidence: null }));
  }
  const row = rows.get(number);
  const reviewed = view.question === null ? report.reviewed : Object.hasOwn(decisions, questions[view.question].name);
  const certainties = questions.map(({ name }, at) => (settled[at] === report.answered[at] ? answers[name].certainty : null));
  Object.assign(row.summary, { settled, ranges, reviewed, certainties, problem, revision, outdated, isNew: false });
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
  const { id, quote, settled, ranges, confidence, needs_review, reviewed, random, problem, outdated, isNew } = row.summary;
  const isUnlabelled = problem && !reviewed;
  const shown = view.question === null ? [...questions.keys()] : [view.question];
  const hasFinding = shown.some((at) => isFound(at, ranges[at]?.[0] ?? settled[at]));
  const words = isUnlabelled ? problem : describe(row.summary, view.question);
  row.replaceChildren(
    span(
      "marks",
      isNew && !reviewed && !problem && span("tag random", "new"),
      outdated && !reviewed && span("tag warning", "out of date"),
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
