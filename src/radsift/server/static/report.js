// One report: its text with the evidence marked, and its answers.

import { $, element, isFound, isUnsettled, language, moment, percent, questions, span, spaced } from "./common.js";

const DIGITS = 9;

// What the reviewer can choose for a target. The labels 0 and 1 are on their own keys.
export function choices(at) {
  const { labels, classes, is_derived } = questions[at];
  const offered = [...new Set(labels.filter(Boolean))];
  const isDigits = offered.every((label) => /^\d$/.test(label));
  if (is_derived && !isDigits) offered.push("");
  return offered.map((label, place) => ({
    label,
    name: spaced(classes[labels.indexOf(label)] ?? "none"),
    key: isDigits ? label : offered.length <= DIGITS ? String(place + 1) : null,
  }));
}

// The target to start at: one to settle, then the least certain or one with a conflict, then a finding.
export function firstTarget(report) {
  const weights = questions.map(({ name }, at) => {
    const { confidence, evidence, rule } = report.answers[name];
    const code = report.settled[at];
    const doubt = confidence === null ? evidence.length > 1 && !rule : confidence < 0.9 && 2 - confidence;
    return 4 * isUnsettled(report, at) + (report.decisions[name] ? 0 : doubt) + (isFound(at, code) && !rule) / 100;
  });
  return weights.indexOf(Math.max(...weights));
}

// `actions` has `select`, and for a stored report `choose`, `accept` and `undo`.
export function drawReport(report, target, actions) {
  if (!report) {
    for (const id of ["heading", "problem", "text", "answers"]) $(id).replaceChildren();
    return;
  }
  const flag = report.reviewed ? span("tag done", "reviewed") : report.needs_review && span("tag", "needs review");
  $("heading").replaceChildren(span("", report.id), flag || "");
  $("problem").textContent = report.problem ? `Not judged: ${report.problem}` : "";
  $("text").lang = language(report.text);
  $("text").replaceChildren(...pieces(report, target));
  const rows = questions.map((_, at) => answerRow(report, at, at === target, actions));
  $("answers").replaceChildren(...rows, actions.choose ? buttons(actions) : "");
  for (const part of [rows[target], $("text").querySelector(".pointed")]) part?.scrollIntoView({ block: "nearest" });
}

// Cut at every edge, so that evidence which overlaps needs no nesting. Offsets count code points.
function pieces(report, target) {
  const marks = questions.flatMap(({ name }, at) => {
    const found = isFound(at, report.answered[at]);
    return report.answers[name].evidence.flatMap((sentence) => {
      if (at !== target) return found ? [{ ...sentence, kinds: "found" }] : [];
      const parts = ["term", "cue"].filter((kinds) => sentence[kinds]).map((kinds) => ({ ...sentence[kinds], kinds }));
      return [{ ...sentence, kinds: found ? "pointed grave" : "pointed" }, ...parts];
    });
  });
  const points = Array.from(report.text);
  const cuts = [...new Set([0, points.length, ...marks.flatMap(({ start, end }) => [start, end])])].sort((a, b) => a - b);
  return cuts.slice(1).map((end, place) => {
    const text = points.slice(cuts[place], end).join("");
    const kinds = marks.filter((mark) => mark.start < end && end <= mark.end).map((mark) => mark.kinds);
    return kinds.length ? element("mark", { className: kinds.join(" ") }, text) : text;
  });
}

function answerRow(report, at, isCurrent, actions) {
  const { name, classes } = questions[at];
  const [answer, decision] = [report.answers[name], report.decisions[name]];
  const [answered, settled] = [report.answered[at], report.settled[at]];
  const tone = isUnsettled(report, at) ? "warning" : isFound(at, settled) ? "found" : answer.rule ? "staged" : "";
  const row = element(
    "div",
    { className: "answer", ariaCurrent: isCurrent, onclick: () => isCurrent || actions.select(at) },
    element(
      "div",
      { className: "line" },
      span("name", spaced(name)),
      answered !== settled && answered >= 0 && element("s", {}, spaced(classes[answered])),
      span(`value ${tone}`, spaced(classes[settled] ?? "no answer")),
      answer.confidence !== null && answered === settled && span("share", percent(answer.confidence)),
      decision && span("done", "✓"),
    ),
    answer.rule && element("p", { className: "rule" }, answer.rule),
  );
  if (!isCurrent) return row;
  row.append(...answer.evidence.map(({ text }) => element("blockquote", { lang: language(text) }, text)));
  if (actions.choose) row.append(choiceButtons(at, decision, actions));
  if (decision) row.append(element("p", {}, `Saved ${moment(decision.time)}, under ${decision.model}`));
  return row;
}

function choiceButtons(at, decision, actions) {
  const offered = choices(at);
  const made = offered.map(({ label, name, key }) =>
    element(
      "button",
      { ariaPressed: decision?.label === label, onclick: () => actions.choose(label) },
      key && element("kbd", {}, key),
      name,
    ),
  );
  const finder = !offered[0].key && element("input", { id: "finder", placeholder: "Press C, type a label, then Enter" });
  if (finder) {
    const matches = () => {
      const typed = spaced(finder.value.trim()).toLowerCase();
      const some = offered.filter(({ name }) => name.toLowerCase().includes(typed));
      return [some, some.length === 1 ? some[0] : some.find(({ name }) => name.toLowerCase() === typed)];
    };
    finder.oninput = () => {
      const [some] = matches();
      made.forEach((button, place) => (button.hidden = !some.includes(offered[place])));
    };
    finder.onkeydown = (event) => {
      const [, only] = matches();
      if (event.key === "Enter" && !event.isComposing && only) actions.choose(only.label);
    };
  }
  return element("div", { className: "choices" }, finder, ...made);
}

function buttons({ accept, undo }) {
  return element(
    "p",
    { className: "actions" },
    element("button", { onclick: undo }, "Undo"),
    element("button", { className: "main", onclick: accept }, questions.length > 1 ? "Accept all" : "Accept"),
  );
}
