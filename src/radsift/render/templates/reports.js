"use strict";
const reports = [...document.querySelectorAll("article")];
const control = (id) => document.getElementById(id);

// A line may break anywhere. Between Japanese letters, or after a hyphen, it stands for no space.
const UNSPACED = /(?<=[-\p{sc=Han}\p{scx=Hira}\p{scx=Kana}]) | (?=[\p{sc=Han}\p{scx=Hira}\p{scx=Kana}])/gu;
const plain = (text) => text.normalize("NFKC").toLowerCase().replace(/\s+/g, " ").replace(UNSPACED, "");
const searched = (report) => [...report.querySelectorAll("h3 span, .kept, .text")].map((part) => plain(part.textContent));

function filter() {
  const [status, answer, words] = ["status", "answer", "search"].map((id) => control(id).value);
  const phrase = plain(words.trim());
  for (const report of reports) {
    report.hidden = !(
      report.matches(status) &&
      (!answer || report.querySelector(`[data-answer~="${answer}"]`)) &&
      (!phrase || (report.searched ??= searched(report)).some((text) => text.includes(phrase)))
    );
  }
  const count = (list) => list.length.toLocaleString("en");
  control("count").value = `${count(reports.filter((report) => !report.hidden))} of ${count(reports)} shown`;
}

let pointed = [];
function point(event) {
  for (const mark of pointed) mark.classList.remove("pointed");
  const answer = event.target.closest("[data-answer]");
  const place = answer?.dataset.answer.split(":")[0];
  pointed = answer?.closest("article").querySelectorAll(`mark[data-for~="${place}"]`) ?? [];
  for (const mark of pointed) mark.classList.add("pointed");
}

document.addEventListener("input", filter);
document.addEventListener("mouseover", point);
document.addEventListener("focusin", point);
if (control("count")) window.addEventListener("pageshow", filter);
