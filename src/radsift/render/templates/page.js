"use strict";
const reports = [...document.querySelectorAll("article")];
const control = (id) => document.getElementById(id);

function filter() {
  const [status, answer, words] = ["status", "answer", "search"].map((id) => control(id).value.toLowerCase());
  const says = (part) => part.textContent.toLowerCase().includes(words);
  for (const report of reports) {
    report.hidden = !(
      report.matches(status) &&
      (!answer || report.querySelector(`[data-answer="${answer}"]`)) &&
      (!words || [...report.querySelectorAll("h3 span, .text")].some(says))
    );
  }
  control("count").value = `${reports.filter((report) => !report.hidden).length.toLocaleString("en")} shown`;
}

let pointed = [];
function point(event) {
  for (const mark of pointed) mark.classList.remove("pointed");
  const answer = event.target.closest("[data-answer]");
  const place = answer?.dataset.answer.split(":")[0];
  pointed = answer?.closest("article").querySelectorAll(`mark[data-for~="${place}"]`) ?? [];
  for (const mark of pointed) mark.classList.add("pointed");
}

function pickOutSeries(event) {
  const key = event.target.closest(".legend span");
  for (const line of document.querySelectorAll(".faded")) line.classList.remove("faded");
  const others = key?.closest("figure").querySelectorAll(`.series:not(.${key.className})`) ?? [];
  for (const line of others) line.classList.add("faded");
}

document.addEventListener("mouseover", pickOutSeries);
document.addEventListener("input", filter);
document.addEventListener("mouseover", point);
document.addEventListener("focusin", point);
if (control("count")) window.addEventListener("pageshow", filter);
