// Saves a figure or a table as a file.

const LOOK = JSON.parse(document.documentElement.dataset.look);
// Sets the text at 7 points, as journals ask.
const PIXELS_A_MM = (FONT / 7) * (72 / 25.4);
const PNG_DOTS_A_MM = 600 / 25.4;

function download(name, blob) {
  const link = Object.assign(document.createElement("a"), {
    href: URL.createObjectURL(blob),
    download: name,
  });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

function button(text, label, action) {
  const node = Object.assign(document.createElement("button"), {
    type: "button",
    textContent: text,
  });
  node.setAttribute("aria-label", label);
  node.addEventListener("click", action);
  return node;
}

// One or two columns wide and on white, whatever the screen shows.
function forJournal(chart, title) {
  const mm = chart.wide ? LOOK.pageMm : LOOK.columnMm;
  const { svg } = drawChart(chart, title, mm * PIXELS_A_MM, LOOK.light);
  const { width, height } = svg.viewBox.baseVal;
  svg.setAttribute("width", `${mm}mm`);
  svg.setAttribute("height", `${tidy((mm * height) / width)}mm`);
  svg.prepend(
    add(null, "title", {}, title),
    add(null, "rect", { width, height, fill: LOOK.light.colours.paper }),
  );
  return { text: new XMLSerializer().serializeToString(svg), size: [mm, (mm * height) / width] };
}

function saveSvg(name, chart, title) {
  download(`${name}.svg`, new Blob([forJournal(chart, title).text], { type: "image/svg+xml" }));
}

async function savePng(name, chart, title) {
  const { text, size } = forJournal(chart, title);
  const [width, height] = size.map((mm) => Math.round(mm * PNG_DOTS_A_MM));
  const image = Object.assign(new Image(), {
    src: `data:image/svg+xml,${encodeURIComponent(text)}`,
  });
  await image.decode();
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  canvas.getContext("2d").drawImage(image, 0, 0, width, height);
  canvas.toBlob((blob) => download(`${name}.png`, blob));
}

// Text is quoted, and gets an apostrophe where a spreadsheet would take it for a formula.
function csvField(cell) {
  if (cell.dataset.value) return cell.dataset.value;
  const text = cell.textContent.replace(/^(?=\s*[-+=@]|[\t\r])/, "'");
  return text && `"${text.replaceAll('"', '""')}"`;
}

function saveCsv(name, rows) {
  const lines = rows.map((row) => `${[...row.cells].map(csvField).join(",")}\r\n`);
  // Without the byte order mark, Excel does not read the file as UTF-8.
  download(`${name}.csv`, new Blob(["\ufeff", ...lines], { type: "text/csv" }));
}
