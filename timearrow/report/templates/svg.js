// Elements, text and colours, for any chart.

const FONT = 12;
const SMALL = 10.5;
const SMALLEST = 8;
const FAMILY = "Helvetica, Arial, sans-serif";
const ruler = document.createElement("canvas").getContext("2d");

function widthOf(text, size) {
  ruler.font = `${size}px ${FAMILY}`;
  return ruler.measureText(text).width;
}

const widest = (texts, size) => Math.max(0, ...texts.map((text) => widthOf(text, size)));
const tidy = (number) => Math.round(number * 100) / 100;

// Text goes in as text, never as markup.
function add(parent, tag, attributes = {}, text = "") {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value != null) node.setAttribute(name, typeof value === "number" ? tidy(value) : value);
  }
  node.textContent = text;
  parent?.append(node);
  return node;
}

// Centred on y. `turned` text reads upward.
function write(parent, text, x, y, { size = SMALL, anchor = "middle", turned, fill } = {}) {
  const transform = turned ? `rotate(-90 ${tidy(x)} ${tidy(y)})` : null;
  const place = { x, y: y + 0.35 * size, transform };
  return add(parent, "text", { ...place, "font-size": size, "text-anchor": anchor, fill }, text);
}

const fitted = (text, size, room) => Math.min(size, (size * room) / (widthOf(text, size) || 1));

// The index of the last of some rising numbers that is not above a value, or -1.
function indexBelow(numbers, value) {
  let [low, high] = [-1, numbers.length];
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if (numbers[middle] <= value) low = middle;
    else high = middle;
  }
  return low;
}

const SHADES = 65;

// The palette in fine steps, each with the colour of text that shows on it.
function shadesOf(palette) {
  const anchors = palette.map((hex) => [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16)));
  return Array.from({ length: SHADES }, (_, step) => {
    const place = (step / (SHADES - 1)) * (anchors.length - 1);
    const first = Math.min(Math.floor(place), anchors.length - 2);
    const mix = (low, band) => Math.round(low + (place - first) * (anchors[first + 1][band] - low));
    const [red, green, blue] = anchors[first].map(mix);
    const isDark = 0.3 * red + 0.6 * green + 0.1 * blue < 128;
    return { fill: `rgb(${red},${green},${blue})`, ink: isDark ? "#ffffff" : "#1c2430" };
  });
}

// From a value to its shade.
function colouring({ palette, stops }, theme) {
  const shades = shadesOf(theme.palettes[palette]);
  const missing = { fill: theme.colours.no_data, ink: theme.colours.ink };
  return (value) => {
    if (value === null) return missing;
    const first = Math.min(Math.max(indexBelow(stops, value), 0), stops.length - 2);
    const within = (value - stops[first]) / (stops[first + 1] - stops[first] || 1);
    const place = Math.min(Math.max((first + within) / (stops.length - 1), 0), 1);
    return shades[Math.round(place * (SHADES - 1))];
  };
}
