// Draws each kind of mark in plots/chart.py. One that can be pointed at returns a function from a
// position to what it says there.

const DASHES = { solid: null, dashed: "5 3", dotted: "1.5 2.5" };
const CORNERS = {
  diamond: [
    [0, -1.3],
    [1.3, 0],
    [0, 1.3],
    [-1.3, 0],
  ],
  square: [
    [-0.9, -0.9],
    [0.9, -0.9],
    [0.9, 0.9],
    [-0.9, 0.9],
  ],
  up: [
    [0, -1.3],
    [1.2, 0.9],
    [-1.2, 0.9],
  ],
  down: [
    [0, 1.3],
    [1.2, -0.9],
    [-1.2, -0.9],
  ],
  left: [
    [-1.3, 0],
    [0.9, 1.2],
    [0.9, -1.2],
  ],
  right: [
    [1.3, 0],
    [-0.9, 1.2],
    [-0.9, -1.2],
  ],
};
const REACH = 10;

function outline(shape, x, y, radius) {
  if (shape in CORNERS) {
    return `M${CORNERS[shape].map(([a, b]) => [tidy(x + a * radius), tidy(y + b * radius)]).join("L")}Z`;
  }
  const r = tidy(radius);
  return `M${tidy(x - r)},${tidy(y)}a${r},${r} 0 1 0 ${2 * r},0a${r},${r} 0 1 0 ${-2 * r},0Z`;
}

const box = (x0, y0, x1, y1) => `M${tidy(x0)},${tidy(y0)}H${tidy(x1)}V${tidy(y1)}H${tidy(x0)}Z`;

// The mark's points in pixels, with null where one is missing.
function pixelsOf(mark, { toX, toY }) {
  return mark.x.map((x, at) =>
    x === null || mark.y[at] === null ? null : [toX(x), toY(mark.y[at])],
  );
}

function pathThrough(points) {
  return points
    .map((point, at) => (point ? (points[at - 1] ? "L" : "M") + point.map(tidy) : ""))
    .join("");
}

function nearest(points, reach, tipOf) {
  return (x, y) => {
    let best = null;
    points.forEach((point, at) => {
      const distance = point ? Math.hypot(point[0] - x, point[1] - y) : Infinity;
      if (distance <= (best?.distance ?? reach)) best = { distance, text: tipOf(at) };
    });
    return best;
  };
}

function valueText(scale, value) {
  if (value === null) return "no value";
  const text = value && Math.abs(value) < 1e-4 ? value.toExponential() : String(value);
  return `${scale.name} = ${text.replace(/^-/, "−")}`;
}

function spanText(axis, from, to) {
  if (axis.kind === "dates") {
    const letters = to - from >= 1 ? 10 : 19;
    const date = (days) => new Date(Math.round(days * 864e5 + 500)).toISOString().slice(0, letters);
    return `${date(from)} to ${date(to)}`.replaceAll("T", " ");
  }
  const decimals = Math.min(Math.max(2 - Math.floor(Math.log10(to - from)), 0), 12);
  const span = [from, to].map((at) => Number(at.toFixed(decimals))).join(" to ");
  return axis.label === "Time (s)" ? `${span} s` : `${axis.label.toLowerCase()} ${span}`;
}

// Each value is a letter, and the letters rise as the levels do.
function valuesOf({ values, levels }) {
  const levelOf = new Map([...new Set(values)].sort().map((letter, at) => [letter, levels[at]]));
  return Array.from(values, (letter) => levelOf.get(letter));
}

// From a row and a column to the cell's value, and whether it has a dot.
function cellReader(mark) {
  const { marked, edges, antisymmetric } = mark;
  const [values, columns] = [valuesOf(mark), edges.length - 1];
  const read = (at, sign) => [values[at] && sign * values[at], marked?.[at] === "1"];
  if (!antisymmetric) return (row, column) => read(row * columns + column, 1);
  return (row, column) => {
    if (row === column) return [null, false];
    const [low, high] = [Math.min(row, column), Math.max(row, column)];
    return read(low * columns - (low * (low + 1)) / 2 + high - low - 1, row < column ? 1 : -1);
  };
}

const MARKS = {
  Points(mark, frame) {
    const { paper, [mark.colour]: colour } = frame.theme.colours;
    const points = pixelsOf(mark, frame);
    const d = points.map((point) => (point ? outline(mark.shape, ...point, 0.62 * mark.size) : ""));
    const paint = mark.hollow
      ? { fill: paper, stroke: colour, "stroke-width": 1.2 }
      : { fill: colour };
    add(frame.svg, "path", { d: d.join(""), opacity: mark.opacity, ...paint });
    return mark.tips.length ? nearest(points, REACH, (at) => mark.tips[at]) : null;
  },

  Line(mark, frame) {
    add(frame.svg, "path", {
      d: pathThrough(pixelsOf(mark, frame)),
      fill: "none",
      stroke: frame.theme.colours[mark.colour],
      "stroke-width": 1.15 * (mark.width ?? 0.8),
      "stroke-dasharray": DASHES[mark.dash],
      "stroke-linejoin": "round",
      opacity: mark.opacity,
    });
  },

  Rule(mark, frame) {
    const [own, other] = mark.axis === "x" ? ["x", "y"] : ["y", "x"];
    const { start, end } = frame.chart[other];
    MARKS.Line({ ...mark, [own]: [mark.at, mark.at], [other]: [start, end] }, frame);
  },

  Area(mark, frame) {
    const fill = frame.theme.colours[mark.colour];
    add(frame.svg, "path", { d: pathThrough(pixelsOf(mark, frame)), fill, opacity: mark.opacity });
  },

  Bars(mark, frame) {
    const { toX, toY } = frame;
    const half = (toX(mark.width) - toX(0)) / 2;
    const d = pixelsOf(mark, frame).map(([x, y]) => box(x - half, toY(0), x + half, y));
    add(frame.svg, "path", { d: d.join(""), fill: frame.theme.colours[mark.colour] });
    return (x) => {
      const at = mark.x.findIndex((centre) => Math.abs(toX(centre) - x) <= half);
      return at < 0 ? null : { distance: 0, text: mark.tips[at] };
    };
  },

  Text(mark, { svg, toX, toY, theme }) {
    write(svg, mark.text, toX(mark.x), toY(mark.y), {
      size: FONT,
      fill: theme.colours[mark.colour],
    });
  },

  // Cells of one colour share a path, which keeps a large grid quick and sharp at any size.
  Cells(mark, { svg, toX, toY, theme, chart }) {
    const [shadeOf, cellAt] = [colouring(mark.scale, theme), cellReader(mark)];
    const xs = mark.edges.map(toX);
    const [top, height] = [toY(mark.top), (toY(mark.bottom) - toY(mark.top)) / mark.rows.length];
    const [boxes, dots] = [new Map(), new Map()];
    const extend = (paths, fill, d) => paths.set(fill, (paths.get(fill) ?? "") + d);
    for (let row = 0; row < mark.rows.length; row++) {
      const y = top + row * height;
      for (let column = 0; column < xs.length - 1; column++) {
        const [value, isMarked] = cellAt(row, column);
        const [{ fill, ink }, left, right] = [shadeOf(value), xs[column], xs[column + 1]];
        extend(boxes, fill, box(left, y, right, y + height));
        const radius = Math.min(0.17 * height, 3.5);
        if (isMarked)
          extend(dots, ink, outline("circle", (left + right) / 2, y + height / 2, radius));
      }
    }
    const grid = add(svg, "g", { "shape-rendering": "crispEdges" });
    for (const [fill, d] of boxes) add(grid, "path", { d, fill });
    for (const [fill, d] of dots) add(svg, "path", { d, fill });
    return (x, y) => {
      const [row, column] = [Math.floor((y - top) / height), indexBelow(xs, x)];
      if (!(row in mark.rows) || column < 0 || column >= xs.length - 1) return null;
      const [value, isMarked] = cellAt(row, column);
      const place =
        mark.columns[column] ?? spanText(chart.x, ...mark.edges.slice(column, column + 2));
      const text = `${mark.rows[row]}, ${place}: ${valueText(mark.scale, value)}`;
      return { distance: 0, text: isMarked ? `${text}, significant` : text };
    };
  },

  Discs(mark, frame) {
    const { svg, toX, theme } = frame;
    const [shadeOf, points, values] = [
      colouring(mark.scale, theme),
      pixelsOf(mark, frame),
      valuesOf(mark),
    ];
    const r = toX(mark.radius) - toX(0);
    const size = Math.min(SMALL, (1.8 * r * SMALL) / widest(mark.names, SMALL));
    const ring = { r: 1.17 * r, fill: "none", stroke: theme.colours.ink };
    points.forEach(([cx, cy], at) => {
      const { fill, ink } = shadeOf(values[at]);
      add(svg, "circle", { cx, cy, r, fill, stroke: theme.colours.pale, "stroke-width": 0.6 });
      if (mark.marked[at] === "1")
        add(svg, "circle", { cx, cy, ...ring, "stroke-width": Math.min(0.13 * r, 1.8) });
      if (size >= 0.75 * SMALLEST) write(svg, mark.names[at], cx, cy, { size, fill: ink });
    });
    return nearest(
      points,
      1.2 * r,
      (at) => `${mark.names[at]}: ${valueText(mark.scale, values[at])}`,
    );
  },
};
