"use strict";
// Text from the trace reaches the page only through textContent and text nodes.
const trace = JSON.parse(document.getElementById("data").textContent);
const kinds = new Map(trace.nodes);
const byId = (id) => document.getElementById(id);
const TIMELINE_LABEL_WIDTH = 80;
const SHAPES = {
  square: "M-7-7h14v14h-14z",
  circle: "M-7 0a7 7 0 1 0 14 0a7 7 0 1 0-14 0",
  diamond: "M0-8l8 8-8 8-8-8z",
  triangle: "M0-9l9 16h-18z",
  cross: "M-5-5l10 10m0-10l-10 10",
  head: "M0 0l-10-4v8z",
};
let current = 0;

function draw(parent, tag, attributes, words) {
  const element = document.createElementNS(parent.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  if (words !== undefined) element.textContent = words;
  parent.append(element);
  return element;
}

function cleared(id) {
  byId(id).replaceChildren();
  return byId(id);
}

const label = (svg, x, y, words, style = "") => draw(svg, "text", { x, y, class: style }, words);
const line = (svg, x1, y1, x2, y2, style) => draw(svg, "line", { x1, y1, x2, y2, class: style });
const mark = (svg, shape, x, y, style, turn = 0) =>
  draw(svg, "path", { d: SHAPES[shape], class: style, transform: `translate(${x} ${y}) rotate(${turn})` });
const short = (value) => (value === null ? "beyond range" : String(Number(value.toPrecision(4))));
const dbm = (value) => `${value.toFixed(1)} dBm`;

function arrow(svg, [x1, y1], [x2, y2], style, gap = 0) {
  const angle = Math.atan2(y2 - y1, x2 - x1);
  const [x, y] = [x2 - gap * Math.cos(angle), y2 - gap * Math.sin(angle)];
  line(svg, x1, y1, x, y, style);
  mark(svg, "head", x, y, style.replace("lost", ""), (angle * 180) / Math.PI);
}

function lookOf(slot, name) {
  if (kinds.get(name) === "warden") {
    const hops = slot.wardens.filter((row) => row.warden === name && row.engaged).map((row) => row.hop);
    return hops.length ? ["triangle", "warden", `engaged: hop ${hops.join(", ")}`] : ["triangle", "hollow faint", ""];
  }
  const relay = slot.relays.find((row) => row.relay === name);
  const hop = slot.hops.find((row) => row.sender === name);
  const onAir = slot.transmissions.find((row) => row.transmitter === name && row.kind !== "data");
  if (kinds.get(name) === "interferer") return onAir ? ["diamond", "jam", dbm(onAir.power_dbm)] : ["diamond", "hollow faint", ""];
  if (["source", "destination"].includes(kinds.get(name)) && !hop && onAir) return ["square", "jam", dbm(onAir.power_dbm)];
  if (!relay || ["source", "destination"].includes(kinds.get(name))) return ["square", "", hop ? dbm(hop.power_dbm) : ""];
  if (relay.role === "forwarder") return ["circle", "data", dbm(hop.power_dbm)];
  if (relay.role === "jammer") return ["diamond", "jam", dbm(relay.planned_jam_dbm)];
  return [relay.role === "off" ? "cross" : "circle", "hollow faint", ""];
}

function labelClear(svg, x, y, words, style, taken) {
  const width = 7.4 * words.length;
  const offsets = [[-width / 2, -24], [-width / 2, 10], [11, -7], [-width - 11, -7], [-width / 2, -39], [-width / 2, 25]];
  const boxes = offsets.map(([right, down]) => ({ x: x + right, y: y + down, width, height: 14 }));
  const overlaps = (a, b) => a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
  const fits = (box) => box.x > 0 && box.x + width < 560 && !taken.some((other) => overlaps(box, other));
  const box = boxes.find(fits) ?? boxes[0];
  taken.push(box);
  label(svg, box.x + width / 2, box.y + 11, words, style);
}

function drawMap(slot) {
  const svg = cleared("map");
  const [[left, right], [bottom, top]] = ["x_m", "y_m"].map((axis) => {
    const values = slot.positions.map((row) => row[axis]);
    return [Math.min(...values), Math.max(...values)];
  });
  const scale = Math.min(460 / (right - left || 1), 380 / (top - bottom || 1));
  const place = (row) => [280 + (row.x_m - (left + right) / 2) * scale, 222 - (row.y_m - (bottom + top) / 2) * scale];
  const at = new Map(slot.positions.map((row) => [row.node, place(row)]));
  if (slot.route || slot.forwarder) {
    for (const hop of slot.hops) {
      arrow(svg, at.get(hop.sender), at.get(hop.receiver), hop.decoded ? "data" : hop.sent ? "data lost" : "faint lost", 10);
    }
  }
  const looks = [...at].map(([name, [x, y]]) => [name, x, y, ...lookOf(slot, name)]);
  looks.sort((a, b) => b[4].includes("faint") - a[4].includes("faint")); // Those that take part go on top.
  const fewJam = looks.filter((look) => look[3] === "diamond").length <= 12;
  const taken = looks.map(([, x, y]) => ({ x: x - 7, y: y - 7, width: 14, height: 14 }));
  for (const [name, x, y, shape, style, detail] of looks) draw(mark(svg, shape, x, y, style), "title", {}, `${name} ${detail}`);
  for (const [name, x, y, shape, style, detail] of looks) {
    const minor = style.includes("faint") || (shape === "diamond" && !fewJam);
    if (!minor || at.size <= 40) labelClear(svg, x, y, `${name} ${detail}`.trim(), style.replace("hollow", ""), taken);
  }
  const barMetres = 10 ** Math.floor(Math.log10(140 / scale));
  line(svg, 12, 460, 12 + barMetres * scale, 460, "faint");
  label(svg, 18 + barMetres * scale, 464, `${barMetres} m`, "faint start");
}

function drawSequence(slot) {
  const svg = cleared("sequence");
  const path = slot.hops.length ? [slot.hops[0].sender, ...slot.hops.map((hop) => hop.receiver)] : [];
  const columns = { jammers: 415, wardens: 510 };
  const columnOf = (place) => 105 + (220 * place) / slot.hops.length;
  const [setUpTop, hopTop, hopHeight] = [30, 96, 88];
  const height = hopTop + slot.hops.length * hopHeight;
  svg.setAttribute("viewBox", `0 0 560 ${height}`);
  if (!path.length) return label(svg, 280, 40, "There is no route.", "faint");
  for (const [name, x] of [...path.map((name, place) => [name, columnOf(place)]), ...Object.entries(columns)]) {
    label(svg, x, 16, name);
    line(svg, x, 24, x, height, "guide");
  }
  if (slot.forwarder && slot.relays.some((row) => row.bid !== null)) {
    label(svg, 0, setUpTop + 16, "bid", "faint start");
    label(svg, columnOf(1), setUpTop + 16, "wins", "data");
  }
  label(svg, 0, setUpTop + 48, "budget", "faint start");
  slot.hops.forEach((hop, index) => {
    const [from, to] = [columnOf(index), columnOf(index + 1)];
    const top = hopTop + index * hopHeight;
    label(svg, from, setUpTop + 48 - (path.length > 4 ? 14 * (index % 2) : 0), dbm(hop.budget_dbm));
    line(svg, 0, top, 560, top, "guide");
    label(svg, 0, top + 45, `hop ${hop.hop}`, "faint start");
    if (hop.sent) {
      arrow(svg, [from, top + 40], [to, top + 40], hop.decoded ? "data" : "data lost");
      label(svg, (from + to) / 2, top + 30, dbm(hop.power_dbm), "data");
      label(svg, (from + to) / 2, top + 60, `SINR ${hop.sinr_db?.toFixed(1)} dB, ${hop.decoded ? "decoded" : "lost"}`, "data");
    } else {
      label(svg, (from + to) / 2, top + 45, "silent", "faint");
    }
    const jammers = slot.transmissions.filter((row) => row.hop === hop.hop && row.kind === "jamming");
    if (jammers.length) draw(svg, "rect", { x: columns.jammers - 8, y: top + 2, width: 16, height: hopHeight - 4, class: "jam wash" });
    label(svg, columns.jammers, top + 45, jammers.length ? `${jammers.length} jamming` : "none", jammers.length ? "jam" : "faint");
    if (slot.wardens.length) label(svg, columns.wardens, top + 45, hop.alarm ? "▲ alarm" : "no alarm", hop.alarm ? "warden" : "faint");
  });
}

function drawScores(slot) {
  const svg = cleared("scores");
  svg.setAttribute("viewBox", `0 0 560 ${6 + 72 * Math.max(slot.hops.length, 1)}`);
  if (!slot.hops.length) return;
  if (!slot.wardens.length) return label(svg, 280, 40, "There is no warden.", "faint");
  slot.hops.forEach((hop, index) => {
    const y = 38 + index * 72;
    const threshold = hop.threshold ?? 0;
    const excess = hop.score === null ? (hop.alarm ? 1 : -1) : hop.score - threshold;
    const x = 310 + (190 * excess) / Math.max(Math.abs(threshold), Math.abs(excess), 1e-300);
    label(svg, 0, y + 4, `hop ${hop.hop}`, "faint start");
    line(svg, 100, y, 520, y, "guide");
    line(svg, 310, y - 12, 310, y + 12, "");
    label(svg, 310, y + 27, `threshold ${short(hop.threshold)}`).id = `threshold-${hop.hop}`;
    mark(svg, hop.alarm ? "triangle" : "circle", x, y, hop.alarm ? "warden" : "hollow");
    label(svg, x, y - 16, `score ${short(hop.score)}`, hop.alarm ? "warden" : "").id = `score-${hop.hop}`;
  });
}

function cellWidth() {
  return (byId("timeline").clientWidth - TIMELINE_LABEL_WIDTH) / trace.slots.length;
}

function drawTimeline() {
  const svg = cleared("timeline");
  const width = cellWidth();
  const tracks = { delivered: "data", outage: "jam", detected: "warden", false_alarm: "faint" };
  Object.entries(tracks).forEach(([outcome, style], track) => {
    label(svg, 0, 12 + track * 16, outcome.replace("_", " "), `${style} start`);
    trace.slots.forEach((slot, index) => {
      const x = TIMELINE_LABEL_WIDTH + index * width;
      if (!track && index && slot.replication !== trace.slots[index - 1].replication) line(svg, x, 0, x, 64, "guide");
      if (slot[outcome]) draw(svg, "rect", { x, y: 2 + track * 16, width: Math.max(width - 1, 1), height: 12, class: style });
    });
  });
  line(svg, 0, 0, 0, 64, "").id = "cursor";
  moveCursor();
}

function moveCursor() {
  byId("cursor").setAttribute("transform", `translate(${TIMELINE_LABEL_WIDTH + (current + 0.5) * cellWidth()})`);
}

const anchorOf = (slot) => `#replication=${slot.replication}&slot=${slot.slot}`;

function nextWith(outcome, direction) {
  for (let index = current + direction; trace.slots[index]; index += direction) {
    if (trace.slots[index][outcome]) return index;
  }
  return current;
}

function show(index) {
  current = Math.min(Math.max(index, 0), trace.slots.length - 1);
  const slot = trace.slots[current];
  history.replaceState(null, "", anchorOf(slot));
  byId("link").href = anchorOf(slot);
  byId("link").textContent = `Replication ${slot.replication}, slot ${slot.slot}`;
  byId("scrubber").value = current;
  byId("explanation").textContent = slot.explanation;
  byId("next-outage").disabled = nextWith("outage", 1) === current;
  byId("next-detection").disabled = nextWith("detected", 1) === current;
  const phases = cleared("phases");
  for (const { phase, text } of slot.phases) {
    draw(phases, "dt", {}, phase);
    draw(phases, "dd", {}, text);
  }
  moveCursor();
  drawMap(slot);
  drawSequence(slot);
  drawScores(slot);
}

function followLink() {
  const asked = location.hash;
  const index = trace.slots.findIndex((slot) => anchorOf(slot) === asked);
  show(index < 0 ? trace.opening : index);
  if (asked && index < 0) byId("explanation").prepend("The linked slot is not in this file; this is another. ");
}

const KEYS = {
  ArrowLeft: () => current - 1,
  ArrowRight: () => current + 1,
  Home: () => 0,
  End: () => Infinity,
  o: () => nextWith("outage", 1),
  O: () => nextWith("outage", -1),
  d: () => nextWith("detected", 1),
  D: () => nextWith("detected", -1),
};
const BUTTONS = { previous: KEYS.ArrowLeft, next: KEYS.ArrowRight, "next-outage": KEYS.o, "next-detection": KEYS.d };

document.title = `${trace.name}: netsim trace`;
byId("name").textContent = trace.name;
byId("about").textContent = `${trace.about}. ${trace.selection}`;
byId("scrubber").max = trace.slots.length - 1;
byId("scrubber").oninput = (event) => show(Number(event.target.value));
byId("timeline").onpointerdown = byId("timeline").onpointermove = (event) => {
  const x = event.clientX - byId("timeline").getBoundingClientRect().left;
  if (event.buttons) show(Math.floor((x - TIMELINE_LABEL_WIDTH) / cellWidth()));
};
for (const [id, target] of Object.entries(BUTTONS)) byId(id).onclick = () => show(target());
addEventListener("keydown", (event) => {
  if (!Object.hasOwn(KEYS, event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  show(KEYS[event.key]());
});
addEventListener("hashchange", followLink);
addEventListener("resize", drawTimeline);
drawTimeline();
followLink();
