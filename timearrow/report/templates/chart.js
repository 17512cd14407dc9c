// Lays out a chart at any width: its axes, its legend and its colour bar.

const GAP = 6;
const LINE = 17;
const BAR_HEIGHT = 48;

// A matrix of a few channels needs less room than one of many.
const largestSquare = (axis) =>
  axis.kind === "names" ? Math.min(130 + 22 * axis.labels.length, 470) : 370;

function mapping({ start, end, kind }, from, to) {
  const warp = kind === "log" ? Math.log : Number;
  return (value) => from + ((warp(value) - warp(start)) / (warp(end) - warp(start))) * (to - from);
}

// The ticks whose labels, each `sizeOf` long, do not run into one another.
function spaced({ at, labels }, toPixels, sizeOf) {
  let last = null;
  const ticks = at.map((value, index) => ({ place: toPixels(value), label: labels[index] }));
  return ticks.filter((tick) => {
    const isClear =
      !last || Math.abs(tick.place - last.place) >= (sizeOf(tick.label) + sizeOf(last.label)) / 2;
    if (isClear) last = tick;
    return isClear;
  });
}

// As large as the room for each name allows, within what can be read.
function sizeOfNames(axis, length) {
  const room = length / Math.abs(axis.end - axis.start);
  return axis.kind === "names" ? Math.min(Math.max(0.98 * room, SMALLEST), SMALL) : SMALL;
}

// Returns its height.
function drawLegend(svg, marks, theme, left, right) {
  let [x, y] = [left, 0];
  for (const mark of marks) {
    const width = 22 + widthOf(mark.label, SMALL);
    if (x > left && x + width > right) [x, y] = [left, y + LINE];
    const [middle, frame] = [y + LINE / 2, { svg, theme, toX: Number, toY: Number }];
    if (mark.kind === "Points" || mark.kind === "Bars") {
      MARKS.Points(
        { shape: "square", size: 7, ...mark, x: [x + 11], y: [middle], tips: [] },
        frame,
      );
    } else {
      MARKS.Line({ ...mark, x: [x, x + 17], y: [middle, middle] }, frame);
    }
    write(svg, mark.label, x + 21, middle, { anchor: "start" });
    x += width + 10;
  }
  return marks.length ? y + LINE : 0;
}

function drawColourBar(svg, { palette, bar }, theme, centre, top, room) {
  const width = Math.min(room - 50, 260);
  const [left, shades] = [centre - width / 2, shadesOf(theme.palettes[palette])];
  const strip = add(svg, "g", { "shape-rendering": "crispEdges" });
  shades.forEach(({ fill }, step) => {
    add(strip, "path", {
      d: box(left + (step * width) / SHADES, top, left + width, top + 9),
      fill,
    });
  });
  bar.beyond.forEach((isBeyond, end) => {
    const d = `M${tidy(left + end * width)},${tidy(top)}l${end ? 8 : -8},4.5l${end ? -8 : 8},4.5Z`;
    if (isBeyond) add(svg, "path", { d, fill: shades.at(-end).fill });
  });
  const toX = (at) => left + at * width;
  for (const { place, label } of spaced(bar, toX, (text) => widthOf(text, SMALL) + 2 * GAP)) {
    add(svg, "path", { d: `M${tidy(place)},${tidy(top + 9)}v3`, stroke: theme.colours.grey });
    write(svg, label, place, top + 19);
  }
  write(svg, bar.label, centre, top + 35, { size: fitted(bar.label, SMALL, room) });
}

function drawYAxis({ svg, chart: { y: axis }, toY, theme }, left, top, bottom, edge) {
  const size = sizeOfNames(axis, bottom - top);
  let d = axis.kind === "names" ? "" : `M${tidy(left)},${tidy(top)}V${tidy(bottom)}`;
  for (const { place, label } of spaced(axis, toY, () => size)) {
    write(svg, label, left - GAP, place, { size, anchor: "end" });
    if (axis.kind !== "names") d += `M${tidy(left)},${tidy(place)}h-3.5`;
  }
  add(svg, "path", { d, stroke: theme.colours.grey, fill: "none" });
  const title = { size: fitted(axis.label, FONT - 1, bottom - top + 2 * LINE), turned: true };
  if (axis.label) write(svg, axis.label, edge + 7, (top + bottom) / 2, title);
}

// Returns where it ends. Names that do not fit side by side are turned.
function drawXAxis({ svg, chart: { x: axis }, toX, theme }, left, right, bottom, width) {
  const room = (right - left) / Math.abs(axis.end - axis.start);
  const turned = axis.kind === "names" && widest(axis.labels, SMALL) + 2 > room;
  const size = turned ? sizeOfNames(axis, right - left) : SMALL;
  const sizeOf = (text) =>
    turned ? size : widthOf(text, size) + (axis.kind === "names" ? 0 : GAP);
  let d = axis.kind === "names" ? "" : `M${tidy(left)},${tidy(bottom)}H${tidy(right)}`;
  for (const { place, label } of spaced(axis, toX, sizeOf)) {
    const half = sizeOf(label) / 2;
    if (turned) write(svg, label, place, bottom + GAP, { size, anchor: "end", turned });
    else write(svg, label, Math.min(Math.max(place, half), width - half), bottom + 12);
    if (axis.kind !== "names") d += `M${tidy(place)},${tidy(bottom)}v3.5`;
  }
  add(svg, "path", { d, stroke: theme.colours.grey, fill: "none" });
  const below = bottom + (turned ? widest(axis.labels, size) + 2 * GAP : 21);
  if (!axis.label) return below;
  const titleSize = fitted(axis.label, FONT - 1, width);
  const centre = Math.min((left + right) / 2, width - widthOf(axis.label, titleSize) / 2);
  write(svg, axis.label, centre, below + 8, { size: titleSize });
  return below + LINE;
}

// Returns the picture, and a function from a position in it to what a mark says there.
function drawChart(chart, title, wantedWidth, theme) {
  const { x, y, marks } = chart;
  const svg = add(null, "svg", {
    role: "img",
    "aria-label": title,
    "font-family": FAMILY,
    fill: theme.colours.ink,
  });
  const labelSize = sizeOfNames(y, chart.height ? chart.height * FONT : wantedWidth);
  const margin =
    y.kind === "hidden" ? 0 : widest(y.labels, labelSize) + GAP + (y.label ? LINE + 3 : 2);
  // Long names must leave room for the marks, so the picture is then drawn larger and scaled down.
  const width = Math.max(wantedWidth, margin / 0.55);
  const room = width - margin - (x.kind === "hidden" ? 0 : 10);
  const across = chart.height ? room : Math.min(room, largestSquare(y));
  const left = margin + (room - across) / 2;
  const right = left + across;

  const legend = marks.filter((mark) => mark.label);
  const top = GAP + drawLegend(svg, legend, theme, across < 260 ? 0 : left, width);
  const bottom = top + (chart.height ? chart.height * FONT : across);
  const frame = { svg, chart, theme, toX: mapping(x, left, right), toY: mapping(y, bottom, top) };
  const pointers = marks.map((mark) => MARKS[mark.kind](mark, frame)).filter(Boolean);

  if (y.kind !== "hidden") drawYAxis(frame, left, top, bottom, left - margin);
  let height = x.kind === "hidden" ? bottom : drawXAxis(frame, left, right, bottom, width);
  const scale = marks.find((mark) => mark.scale?.bar)?.scale;
  if (scale) {
    drawColourBar(
      svg,
      scale,
      theme,
      across < 300 ? width / 2 : (left + right) / 2,
      height + GAP,
      across < 300 ? width : across,
    );
    height += BAR_HEIGHT;
  }
  svg.setAttribute("viewBox", `0 0 ${tidy(width)} ${tidy(height + 2)}`);

  function tipAt(atX, atY) {
    if (atX < left - REACH || atX > right + REACH || atY < top - REACH || atY > bottom + REACH)
      return;
    const found = pointers.map((pointer) => pointer(atX, atY)).filter(Boolean);
    return found.reverse().sort((a, b) => a.distance - b.distance)[0]?.text;
  }
  return { svg, tipAt };
}
