// Elements and shapes. Text from the trace reaches the page only through textContent.
const SHAPES = {
  square: "M-6-6h12v12h-12z",
  circle: "M-6 0a6 6 0 1 0 12 0a6 6 0 1 0-12 0",
  diamond: "M0-7l7 7-7 7-7-7z",
  triangle: "M0-8l8 14h-16z",
  ringed: "M0-8l8 14h-16zM-2 2a2 2 0 1 0 4 0a2 2 0 1 0-4 0",
  plus: "M-2-7h4v5h5v4h-5v5h-4v-5h-5v-4h5z",
  star: "M0-9l2.5 6 6.5.4-5 4.2 1.6 6.4-5.6-3.6-5.6 3.6 1.6-6.4-5-4.2 6.5-.4z",
  cross: "M-5-5l10 10m0-10l-10 10",
  barred: "M-7 0a7 7 0 1 0 14 0a7 7 0 1 0-14 0M-5-5l10 10",
  head: "M0 0l-10-4v8z",
};

const byId = (id) => document.getElementById(id);

function draw(parent, tag, attributes = {}, words = undefined) {
  const space = tag === "svg" ? "http://www.w3.org/2000/svg" : parent.namespaceURI;
  const element = parent.appendChild(document.createElementNS(space, tag));
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  if (words !== undefined) element.textContent = words;
  return element;
}

function cleared(id) {
  byId(id).replaceChildren();
  return byId(id);
}

const line = (svg, x1, y1, x2, y2, style = "") => draw(svg, "line", { x1, y1, x2, y2, class: style });
const label = (svg, x, y, words, style = "", anchor = "start") =>
  draw(svg, "text", { x, y, class: style, "text-anchor": anchor }, words);
const mark = (svg, shape, x, y, style, turn = 0) =>
  draw(svg, "path", { d: SHAPES[shape], class: style, transform: `translate(${x} ${y}) rotate(${turn})` });

function arrow(svg, [x1, y1], [x2, y2], colour, dashes) {
  const angle = Math.atan2(y2 - y1, x2 - x1);
  const [x, y] = [x2 - 9 * Math.cos(angle), y2 - 9 * Math.sin(angle)];
  mark(svg, "head", x, y, colour, (angle * 180) / Math.PI);
  return line(svg, x1, y1, x, y, `${colour} ${dashes}`);
}
