// Loading files, exporting labels, and the model card.

import { $, announce, count, element, interval, moment, questions, reports, request, say, spaced, tableRow } from "./common.js";
import { titleOf } from "./questions.js";

const card = await request("GET", "/v1/model");
const figure = (cell) => (typeof cell === "number" ? String(Number(cell.toFixed(3))) : String(cell ?? ""));

export const upload = { sent: null }; // The share of the bytes sent, while files are being loaded.

async function listUploads() {
  const rows = (await request("GET", "/worklist/uploads")).map(({ number, name, time, reports: size }) => {
    const onclick = async () => {
      const stay = "Reports that you have reviewed, or that another upload holds, stay.";
      if (!confirm(`Remove ${name}, with the labels that it brought? ${stay}`)) return;
      const { removed, kept, unlabelled } = await request("DELETE", `/worklist/uploads/${number}`);
      const outcome = [
        `Removed ${reports(removed)}.`,
        unlabelled && `Removed the file's labels for ${reports(unlabelled)}.`,
        kept && `Kept, as reviewed or in another upload: ${count(kept)}.`,
      ];
      say(outcome.filter(Boolean).join(" "), false, $("load-result"));
      announce("loaded");
      await listUploads();
    };
    return tableRow([name, reports(size), moment(time), element("button", { type: "button", onclick }, "Remove")]);
  });
  $("uploads").replaceChildren(...rows);
}

$("open-load").onclick = () => {
  $("load").showModal();
  return listUploads();
};

$("load-form").onsubmit = async (event) => {
  event.preventDefault();
  const files = [...$("files").files];
  const { text = "", ...options } = Object.fromEntries([...new FormData(event.target)].filter(([, value]) => value));
  const manifest = {
    ...options,
    text: text.split(",").map((name) => name.trim()).filter(Boolean),
    files: files.map(({ name, size }) => [name, size]),
  };
  const onprogress = ({ loaded, total }) => (upload.sent = loaded / total);
  $("start-load").disabled = true;
  $("load").close();
  upload.sent = 0;
  announce("changed");
  try {
    const body = new Blob([JSON.stringify(manifest), "\n", ...files]);
    const { added, repeats, labelled, notes } = await request("POST", "/worklist/uploads", body, { onprogress });
    const outcome = [
      `Loaded ${reports(added)}.`,
      repeats && `Already in the worklist: ${count(repeats)}.`,
      labelled && `Read your labels for ${reports(labelled)}.`,
    ].filter(Boolean).join(" ");
    say(outcome);
    say([outcome, ...notes].join("\n"), false, $("load-result"));
    event.target.reset();
    if (notes.length) $("open-load").click();
  } catch (error) {
    say(`Nothing was loaded. ${error.message}`, true, $("load-result"));
    $("load").showModal();
  }
  $("start-load").disabled = false;
  upload.sent = null;
  announce("loaded");
};

async function advise() {
  const { options, waiting, corrects, serve } = await request("GET", "/worklist/training");
  $("command").hidden = !options;
  $("recipe").hidden = !(options && corrects);
  const data = `${corrects ? "REPORTS --labels " : ""}reviewed.${$("format").value}`;
  $("command").textContent = `radsift train ${data} ${options}\n${serve}`;
  const note = waiting.length ? `Only one label so far, too few to train on: ${waiting.map(spaced).join(", ")}.` : "";
  say(note, false, $("export-result"));
}

$("format").onchange = advise;
$("open-export").onclick = () => advise().then(() => $("export").showModal());
$("download").onclick = async () => {
  const download = `reviewed.${$("format").value}`;
  try {
    const href = URL.createObjectURL(await request("GET", `/worklist/${download}`, undefined, { asBlob: true }));
    element("a", { href, download }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  } catch (error) {
    say(error.message, true, $("export-result"));
  }
};

function table(title, columns, rows) {
  const body = rows.map((cells) => tableRow(cells.map(figure)));
  return [element("h3", {}, title), element("table", {}, tableRow(columns, "th"), ...body)];
}

$("open-card").textContent = card.model;
$("open-card").onclick = async () => {
  const { accuracy } = await request("GET", "/worklist/state");
  const measured = accuracy && questions.map(({ name }, at) => [titleOf(at), interval(accuracy.targets[name])]);
  $("card-body").replaceChildren(
    element("h2", {}, `${card.title}: ${card.model}`),
    ...card.notes.map((note) => element("p", { className: "quiet" }, note)),
    ...table("", [], Object.entries(card.facts)),
    ...(accuracy ? table(`Random sample of ${reports(accuracy.reports)}`, ["target", "right (95% interval)"], measured) : []),
    ...card.tables.flatMap(({ title, columns, rows }) => table(title, columns, rows)),
  );
  $("card").showModal();
  $("card").focus();
  $("card").scrollTop = 0;
};

for (const dialog of document.querySelectorAll("dialog")) {
  dialog.querySelector(".close").onclick = () => dialog.close();
  // The button that opened it would otherwise take the next Enter.
  dialog.onclose = () => dialog.open || document.activeElement.blur();
}
