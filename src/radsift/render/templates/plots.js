
const DPI = 600;
// A PNG chunk that states this resolution, which journals check. A canvas writes none.
const RESOLUTION = Uint8Array.from(atob("AAAACXBIWXMAAFxGAABcRgEUlENB"), (letter) => letter.charCodeAt(0));
const PNG_HEADER = 33;
const MOST_PIXELS_ACROSS = 12000;

function asSvg(plot) {
  return new Blob([new XMLSerializer().serializeToString(plot)], { type: "image/svg+xml" });
}

async function asPng(plot) {
  const image = new Image();
  image.src = URL.createObjectURL(asSvg(plot));
  await image.decode();
  const { width, height } = plot.viewBox.baseVal;
  const scale = Math.min(DPI / 72, MOST_PIXELS_ACROSS / Math.max(width, height));
  const canvas = Object.assign(document.createElement("canvas"), { width: width * scale, height: height * scale });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  const png = await new Promise((done) => canvas.toBlob(done));
  return new Blob([png.slice(0, PNG_HEADER), RESOLUTION, png.slice(PNG_HEADER)], { type: png.type });
}

async function save(event) {
  const kind = event.target.dataset.save;
  if (!kind) return;
  const figure = event.target.closest("figure");
  const [plot, outcome] = [figure.querySelector("svg"), figure.querySelector("output")];
  try {
    if (kind === "copy") {
      await navigator.clipboard.write([new ClipboardItem({ "image/png": asPng(plot) })]);
    } else {
      const href = URL.createObjectURL(kind === "svg" ? asSvg(plot) : await asPng(plot));
      const name = plot.getAttribute("aria-label").toLowerCase().match(/[\p{L}\p{M}\p{N}_]+/gu).join("-");
      Object.assign(document.createElement("a"), { href, download: `${name}.${kind}` }).click();
    }
    outcome.value = kind === "copy" ? "Copied." : "";
  } catch {
    outcome.value = "The browser refused. Try SVG.";
  }
}

function pickOutSeries(event) {
  const key = event.target.closest("[data-series]");
  for (const line of document.querySelectorAll(".faded")) line.classList.remove("faded");
  const others = key?.closest("svg").querySelectorAll(`.series:not(.${key.dataset.series})`) ?? [];
  for (const line of others) line.classList.add("faded");
}

document.addEventListener("click", save);
document.addEventListener("mouseover", pickOutSeries);
