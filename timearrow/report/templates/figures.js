// Keeps each figure drawn at its width and in the page's theme, and says what the pointer is on.

const drawings = new WeakMap();
const tip = document.getElementById("tip");
// On paper, as the widths on a screen that look the same once they are scaled to fit.
const PRINTED_WIDTHS = { whole: 880, halves: 430, thirds: 300, quarters: 230 };
let isPrinting = false;

function redraw(figure) {
  const drawing = drawings.get(figure);
  const theme = isPrinting ? "light" : document.documentElement.dataset.theme;
  const width = isPrinting ? PRINTED_WIDTHS[figure.parentElement.classList[1]] : figure.clientWidth;
  if (!drawing || !width || (drawing.width === width && drawing.theme === theme)) return;
  drawing.svg?.remove();
  Object.assign(
    drawing,
    { width, theme },
    drawChart(drawing.chart, drawing.title, width, LOOK[theme]),
  );
  figure.append(drawing.svg);
}

const redrawAll = () => document.querySelectorAll("figure").forEach(redraw);

function showTip(event) {
  const drawing = drawings.get(event.target.closest?.("figure"));
  let text;
  if (drawing?.svg) {
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(
      drawing.svg.getScreenCTM().inverse(),
    );
    text = drawing.tipAt(x, y);
  }
  tip.hidden = !text;
  if (!text) return;
  tip.textContent = text;
  const room = document.documentElement.clientWidth - tip.offsetWidth - 4;
  tip.style.translate = `${Math.max(Math.min(event.clientX + 12, room), 4)}px ${event.clientY - tip.offsetHeight - 8}px`;
}

function setUpFigures(part) {
  const figures = [...part.querySelectorAll("figure")];
  for (const figure of figures) {
    const caption = figure.querySelector("figcaption");
    const [chart, title, name] = [
      JSON.parse(figure.dataset.chart),
      caption.textContent,
      figure.dataset.name,
    ];
    drawings.set(figure, { chart, title });
    caption.after(
      button("SVG", `Save as SVG: ${title}`, () => saveSvg(name, chart, title)),
      button("PNG", `Save as PNG: ${title}`, () => savePng(name, chart, title)),
    );
  }
  figures.forEach(redraw);
}

for (const kind of ["pointermove", "pointerdown"]) addEventListener(kind, showTip);
addEventListener("scroll", () => (tip.hidden = true));
addEventListener("resize", redrawAll);
for (const kind of ["beforeprint", "afterprint"]) {
  addEventListener(kind, () => {
    isPrinting = kind === "beforeprint";
    redrawAll();
  });
}
