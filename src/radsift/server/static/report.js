// One report: its text with the evidence marked, and its answers.

import { $, element, language, moment, once, percent, questions, span, spaced } from "./common.js";
import { answerOf, choices, classOf, follows, isDerived, isFound, isUnsettled, titleOf } from "./questions.js";

const FEW_CHOICES = 4;

// A pasted report has no answer about other findings.
const answeredIn = (report) => [...questions.keys()].filter((at) => report.answers[questions[at].name]);

// The target to start at: one to settle, then the least certain of the flagged, then a finding.
export function firstTarget(report) {
  const weights = answeredIn(report).map((at) => {
    const { name } = questions[at];
    const { confidence, rule, needs_review } = report.answers[name];
    const doubt = needs_review ? 2 - (confidence ?? 1) : 0;
    const interest = (report.decisions[name] ? 0 : doubt) + (isFound(at, report.settled[at]) && !rule) / 100;
    return isDerived(at) ? -1 : 4 * isUnsettled(report, at) + interest;
  });
  return weights.indexOf(Math.max(...weights));
}

// `actions` has `select`, and for a stored report `choose`. With `isAlone`, the other answers are not shown.
export function drawReport(report, target, actions, isAlone = false) {
  drawOutdated(report);
  if (!report) {
    for (const id of ["heading", "problem", "text", "answers"]) $(id).replaceChildren();
    return;
  }
  const shown = isAlone ? [target] : answeredIn(report);
  const { name } = questions[target] ?? {};
  const isReviewed = isAlone ? report.decisions[name] : report.reviewed;
  const isFlagged = (isAlone ? report.answers[name] : report).needs_review;
  const flag = isReviewed ? span("tag done", "reviewed") : isFlagged && span("tag", "needs review");
  const status = report.status && report.status !== "final" && span("tag", report.status);
  $("heading").replaceChildren(span("", report.id), status || "", flag || "");
  $("problem").textContent = report.problem ? `Not judged: ${report.problem}` : "";
  $("text").lang = language(report.text);
  $("text").replaceChildren(...pieces(report, shown, target));
  const rows = shown.map((at) => answerRow(report, at, at === target, actions));
  $("answers").replaceChildren(...rows);
  for (const part of [rows[shown.indexOf(target)], $("text").querySelector(".pointed")]) part?.scrollIntoView({ block: "nearest" });
}

// The review of an earlier text, until there is a new one.
function drawOutdated(report) {
  const outdated = !report?.reviewed && report?.outdated;
  const mark = outdated ? `${report.number} ${report.revision}` : "";
  if ($("outdated").dataset.mark === mark) return; // The earlier text stays open.
  $("outdated").dataset.mark = mark;
  $("outdated").hidden = !outdated;
  if (!outdated) return $("outdated").replaceChildren();
  const reviewers = [...new Set(outdated.decisions.map(({ reviewer }) => reviewer).filter(Boolean))].join(", ");
  const labels = outdated.decisions.map(({ target, label }) => {
    const at = questions.findIndex(({ name }) => name === target);
    const code = questions[at]?.labels.indexOf(label) ?? -1;
    const words = label === "?" ? "cannot tell" : code < 0 ? label : classOf(at, code);
    return { words: `${at < 0 ? spaced(target) : titleOf(at)}: ${words}`, isFound: code >= 0 && isFound(at, code) };
  });
  const listed = (some) => element("p", {}, some.map(({ words }) => words).join(" · "));
  const [found, rest] = [true, false].map((wanted) => labels.filter((each) => labels.length <= FEW_CHOICES || each.isFound ? wanted : !wanted));
  $("outdated").replaceChildren(
    element("p", { className: "warning" }, `The review${reviewers && ` by ${reviewers}`} is out of date, as this report changed on ${moment(outdated.time)}.`),
    listed(found),
    element("details", {}, element("summary", {}, "What was reviewed"), element("div", { lang: language(outdated.text) }, outdated.text), element("div", {}, listed(rest))),
  );
}

// Cut at every edge, so that evidence which overlaps needs no nesting. Offsets count code points.
function pieces(report, shown, target) {
  const marks = shown.flatMap((at) => {
    const found = isFound(at, report.answered[at]);
    return report.answers[questions[at].name].evidence.flatMap((sentence) => {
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
  const { name, sources } = questions[at];
  const [answer, decision] = [report.answers[name], report.decisions[name]];
  const [answered, settled] = [report.answered[at], report.settled[at]];
  const stands = answered === settled;
  const tone = isUnsettled(report, at) ? "warning" : isFound(at, settled) ? "found" : answer.rule ? "staged" : "";
  const isRuleOutdated = isDerived(at) && (!stands || sources.some((each) => report.settled[each] !== report.answered[each]));
  // A reason that all the answers share is given once, at the current one.
  const isShared = Object.values(report.answers).every((each) => [undefined, answer.review_reason].includes(each.review_reason));
  const isToReview = answer.needs_review && !decision && !report.problem && !isRuleOutdated && (isCurrent || !isShared);
  const row = element(
    "div",
    { className: "answer", ariaCurrent: isCurrent, onclick: () => isCurrent || actions.select(at) },
    element(
      "div",
      { className: "line" },
      span("name", titleOf(at)),
      span(
        "outcome",
        !stands && answered >= 0 && element("s", {}, classOf(at, answered)),
        span(`value ${tone}`, answerOf(report, at)),
        stands && answer.certainty && span("share", answer.certainty),
        stands && answer.confidence !== null && span("share", percent(answer.confidence)),
        isDerived(at) ? span("tag", "derived") : decision && span("done", "✓"),
      ),
    ),
    answer.rule && !isRuleOutdated && element("p", { className: "rule" }, answer.rule),
    isToReview && element("p", { className: "warning" }, `Review because ${answer.review_reason}.`),
  );
  if (!isCurrent) return row;
  if (questions[at].rest_of !== null) row.append(element("p", {}, "Anything abnormal that is not one of the answers above."));
  row.append(...answer.evidence.map(({ text }) => element("blockquote", { lang: language(text) }, text)));
  if (actions.choose) row.append(isDerived(at) ? element("p", {}, follows(at)) : choiceButtons(at, decision, actions));
  if (decision && !isDerived(at)) {
    const by = decision.reviewer ? ` by ${decision.reviewer}` : "";
    row.append(element("p", { className: "saved" }, `Saved ${moment(decision.time)}${by}, under ${decision.model}`));
  }
  return row;
}

function choiceButtons(at, decision, actions) {
  const offered = choices(at);
  const made = offered.map(({ label, name, key }) =>
    element(
      "button",
      { ariaPressed: decision?.label === label, onclick: once(() => actions.choose(label)) },
      key && element("kbd", {}, key),
      name,
    ),
  );
  const finder = offered.length > FEW_CHOICES && element("input", { id: "finder", placeholder: "Press C, type a label, then Enter" });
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
      if (event.key !== "Enter" || event.isComposing || !only) return;
      finder.blur();
      actions.choose(only.label);
    };
  }
  return element("div", { className: "choices" }, finder, ...made);
}
