// Talking to the server, and making elements. Strings only ever become text nodes.

const linked = new URLSearchParams(location.search).get("token");
if (linked) {
  // Unlike a cookie, this storage is closed to other ports of the host.
  localStorage.setItem("token", linked);
  history.replaceState(null, "", "/");
}
const authorization = `Bearer ${localStorage.getItem("token")}`;

export const NO_ANSWER = "The server does not answer.";
export const $ = (id) => document.getElementById(id);
export const count = (number) => number.toLocaleString("en");
export const reports = (number) => `${count(number)} ${number === 1 ? "report" : "reports"}`;
export const percent = (share) => (share > 0.99 ? ">99%" : `${Math.round(100 * share)}%`);
export const spaced = (name) => (name.length === 1 ? name.toUpperCase() : name.replaceAll("_", " "));
export const interval = (shares) =>
  shares ? `${(100 * shares[0]).toFixed(1)}% (${Math.floor(100 * shares[1])}–${Math.ceil(100 * shares[2])})` : "–";
export const moment = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

// Without it, a browser may draw kanji in their Chinese forms.
export const language = (text) => (/[\u3040-\u30ff\u4e00-\u9fff]/.test(text) ? "ja" : "en");

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

export const span = (className, ...children) => element("span", { className }, ...children);

export const tableRow = (cells, tag = "td") => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
// The second click of a double click would fall on the next report, unseen.
export const once = (action) => (event) => event.detail > 1 || action();
export const announce = (name) => dispatchEvent(new Event(name));

export function say(text, isWarning = false, place = $("message")) {
  place.textContent = text;
  place.classList.toggle("warning", isWarning);
}

// XMLHttpRequest, because fetch does not tell how far an upload has come.
export function request(method, path, body, { onprogress = null, asBlob = false } = {}) {
  return new Promise((resolve, reject) => {
    const call = new XMLHttpRequest();
    const fail = (message) => reject(Object.assign(new Error(message), { status: call.status }));
    call.open(method, path);
    call.responseType = "blob";
    call.setRequestHeader("Authorization", authorization);
    call.setRequestHeader("Content-Type", body instanceof Blob ? "application/octet-stream" : "application/json");
    call.upload.onprogress = onprogress;
    call.onerror = () => fail(NO_ANSWER);
    call.onload = async () => {
      if (call.status === 401) return fail("Signed out. Open the link that radsift serve printed.");
      if (call.status === 200 && asBlob) return resolve(call.response);
      const reply = await new Response(call.response).json().catch(() => null);
      return call.status === 200 && reply ? resolve(reply) : fail(reply?.detail ?? `Error ${call.status}.`);
    };
    call.send(body instanceof Blob ? body : JSON.stringify(body));
  });
}

export const { model, questions } = await request("GET", "/worklist/questions").catch((error) => {
  say(error.message, true);
  throw error;
});
