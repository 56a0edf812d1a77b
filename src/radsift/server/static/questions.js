// What the model's questions mean to a reviewer: their names, answers and keys.

import { questions, spaced } from "./common.js";

const CANNOT_TELL = "?";
const UNTOLD = -2;
const DIGITS = 9;

export const HAS_FINDINGS = questions.some(({ suspicion }) => suspicion.some(Boolean));
export const isDerived = (at) => questions[at].sources.length > 0;
export const isFound = (at, code) => questions[at].suspicion[code] > 0;
export const asked = [...questions.keys()].filter((at) => !isDerived(at));
export const titleOf = (at) => (questions[at].rest_of === null ? spaced(questions[at].name) : "other finding");

// Among several findings, a bare 0 or 1 would be read as part of the percentage beside it.
export function classOf(at, code) {
  const { classes } = questions[at];
  return questions.length > 1 && classes.join() === "0,1" ? ["no", "yes"][code] : spaced(classes[code]);
}

export function follows(at) {
  const { sources } = questions[at];
  const names = sources.length > 3 ? "the findings" : new Intl.ListFormat("en-GB").format(sources.map(titleOf));
  return `This follows from ${names}. To change it, correct those.`;
}

// Whether the reviewer must choose, as there is no answer that could be accepted.
export function isUnsettled(report, at) {
  const { name, labels } = questions[at];
  return !isDerived(at) && !Object.hasOwn(report.decisions, name) && !labels[report.settled[at]];
}

export function answerOf({ settled, ranges }, at) {
  const { ruled_out } = questions[at];
  if (settled[at] === UNTOLD) return "cannot tell";
  if (!ranges[at]) return settled[at] >= 0 ? classOf(at, settled[at]) : "no answer";
  if (ruled_out !== null) return "open";
  const [lowest, highest] = ranges[at].map((code) => classOf(at, code));
  return lowest === highest ? `about ${lowest}` : `${lowest} to ${highest}`;
}

// What the reviewer can choose. Labels that are numbered, as 0 and 1 or N0 to N3, are on their own digits.
export function choices(at) {
  const { labels } = questions[at];
  const offered = [...new Set(labels.filter(Boolean))];
  const numbers = offered.map((label) => label.match(/-?\d+(\.\d+)?/)?.[0]);
  const isNumbered = new Set(numbers.filter(Boolean)).size > 1 && numbers.every((number) => !number || number.length === 1);
  const keyOf = (place) => (isNumbered ? numbers[place] : offered.length <= DIGITS && String(place + 1));
  const own = offered.map((label, place) => ({ label, name: classOf(at, labels.indexOf(label)), key: keyOf(place) }));
  return [...own, { label: CANNOT_TELL, name: "cannot tell", key: CANNOT_TELL }];
}

// A report's answers in a few words. Of many targets, only the findings are named.
export function describe(summary, only) {
  const { settled, certainties } = summary;
  const hedged = (at, words) => (certainties[at] ? `${words} (${certainties[at]})` : words);
  if (only !== null) return hedged(only, answerOf(summary, only));
  const names = questions.map(({ name, labels, suspicion, ruled_out }, at) => {
    const [answer, code] = [answerOf(summary, at), settled[at]];
    if (!HAS_FINDINGS) return answer;
    const named = (name === "label" && isNaN(answer)) || answer.startsWith(titleOf(at)) ? answer : `${titleOf(at)}: ${answer}`;
    if (questions.length === 1) return hedged(at, named);
    if (ruled_out !== null) return "";
    if (code < 0) return named;
    if (new Set(labels.filter(Boolean)).size > 2) return isFound(at, code) || !suspicion.some(Boolean) ? named : "";
    if (!isFound(at, code)) return "";
    return labels[code] ? titleOf(at) : `${titleOf(at)} (${certainties[at] ?? answer})`;
  });
  const isAbnormal = questions.some(({ ruled_out }, at) => ruled_out === settled[at]);
  return names.filter(Boolean).join(", ") || (isAbnormal ? "other finding" : "nothing present");
}
