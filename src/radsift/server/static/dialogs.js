// Loading files, exporting labels, and the model card.

import { $, count, element, moment, reports, request, say, spaced } from "./common.js";

const card = await request("GET", "/v1/model");
const changed = () => dispatchEvent(new Event("changed"));
const tableRow = (cells, tag = "td") => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
const figure = (cell) => (typeof cell === "number" ? String(Number(cell.toFixed(3))) : String(cell ?? ""));

export const interval = ([share, low, high]) =>
  `${(100 * share).toFixed(1)}% (${Math.floor(100 * low)}–${Math.ceil(100 * high)})`;
export const upload = { sent: null }; // The share of the bytes sent, while files are being loaded.

async function listUploads() {
  const rows = (await request("GET", "/worklist/uploads")).map(({ number, name, time, reports: size }) => {
    const onclick = async () => {
      if (!confirm(`Remove the reports of ${name}? Those that you have labelled stay.`)) return;
      const { removed } = await request("DELETE", `/worklist/uploads/${number}`);
      say(`Removed ${reports(removed)}.`, false, $("load-result"));
      dispatchEvent(new Event("loaded"));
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
  changed();
  try {
    const body = new Blob([JSON.stringify(manifest), "\n", ...files]);
    const { added, repeats, labelled, notes } = await request("POST", "/worklist/uploads", body, { onprogress });
    const outcome = [
      `Loaded ${reports(added)}.`,
      repeats && `Already in the worklist: ${count(repeats)}.`,
      labelled && `Took your labels for ${reports(labelled)}.`,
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
  dispatchEvent(new Event("loaded"));
};

async function advise() {
  const { options, waiting, corrects, out } = await request("GET", "/worklist/training");
  $("command").hidden = !options;
  $("recipe").hidden = !(options && corrects);
  const data = `${corrects ? "REPORTS --labels " : ""}reviewed.${$("format").value}`;
  $("command").textContent = `radsift train ${data} ${options} --out ${out}\nradsift serve ${out}`;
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
  const measured = Object.entries(accuracy?.targets ?? {}).map(([name, shares]) => [name, interval(shares)]);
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
