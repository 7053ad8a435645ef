// The map. Its frame holds every position on the page, so it stands still while nodes move.
const LOOKS = {
  // Shape, style and words, in the order in which labels get their room.
  alarm: ["triangle", "warden", "warden that raised an alarm"],
  traitor: ["star", "bad", "traitor at work"],
  sender: ["circle", "data", "sent the signal"],
  end: ["square", "", "source or destination"],
  waiting: ["circle", "hollow data", "on the route, sent nothing"],
  "shut-out": ["barred", "hollow bad", "shut out"],
  binding: ["ringed", "hollow", "warden that sets the budget"],
  other: ["plus", "jam", "unannounced sender"],
  jammer: ["diamond", "jam", "jamming"],
  warden: ["triangle", "hollow faint", "warden"],
  off: ["cross", "faint", "switched off"],
  quiet: ["plus", "hollow faint", "silent interferer"],
  idle: ["circle", "hollow faint", "idle"],
};
const AT_REST = { source: "end", destination: "end", warden: "warden", interferer: "quiet" };
const LINK_COLOURS = { decoded: "data", lost: "bad", silent: "faint" };
const MOST_DETAILED = 14;

class NetworkMap {
  constructor(trace) {
    Object.assign(this, { trace, kinds: new Map(trace.nodes), svg: byId("map"), found: null });
    const span = (axis) =>
      trace.layouts.flat().reduce(([low, high], row) => [Math.min(low, row[axis]), Math.max(high, row[axis])], [Infinity, -Infinity]);
    this.frame = [span(1), span(2)];
    this.fit();
    this.drawKey();
    this.listen();
  }

  fit() {
    [this.zoom, this.centre] = [1, this.frame.map(([low, high]) => (low + high) / 2)];
  }

  get pixelsAMetre() {
    const [across, up] = this.frame.map(([low, high]) => high - low || 1);
    return this.zoom * Math.min(Math.max(this.svg.clientWidth - 70, 50) / across, Math.max(this.svg.clientHeight - 80, 50) / up);
  }

  show(slot = this.slot) {
    this.slot = slot;
    const [width, height, scale] = [this.svg.clientWidth, this.svg.clientHeight, this.pixelsAMetre];
    const [svg, told] = [cleared("map"), new Map(slot.nodes.map(([name, ...rest]) => [name, rest]))];
    const nodes = this.trace.layouts[slot.layout].map(([name, x, y]) => {
      const [look, words] = told.get(name) ?? [AT_REST[this.kinds.get(name)] ?? "idle", ""];
      return { name, look, words, at: [width / 2 + (x - this.centre[0]) * scale, height / 2 - (y - this.centre[1]) * scale] };
    });
    const places = new Map(nodes.map(({ name, at }) => [name, at]));
    for (const { sender, receiver, fate } of slot.hops.flatMap((hop) => hop.links)) {
      Object.assign(arrow(svg, places.get(sender), places.get(receiver), LINK_COLOURS[fate], fate).dataset, { sender, receiver, fate });
    }
    const rank = ({ name, look }) => (name === this.found ? -1 : Object.keys(LOOKS).indexOf(look));
    const inView = nodes.filter(({ at: [x, y] }) => x > 0 && y > 0 && x < width && y < height).sort((a, b) => rank(a) - rank(b));
    for (const node of [...inView].reverse()) this.drawNode(node);
    this.drawLabels(inView, width, height, scale);
  }

  drawNode({ name, look, words, at }) {
    const [shape, style] = LOOKS[look];
    if (name === this.found) draw(this.svg, "circle", { cx: at[0], cy: at[1], r: 13, class: "outline", id: "found" });
    const element = mark(this.svg, AT_REST[this.kinds.get(name)] === "end" ? "square" : shape, ...at, style);
    Object.assign(element.dataset, { name, look });
    draw(element, "title", {}, words ? `${name}: ${words}` : name);
  }

  drawLabels(nodes, width, height, scale) {
    const labels = new Labels(this.svg, width, height, nodes.map(({ at }) => at));
    const metres = 10 ** Math.floor(Math.log10(120 / scale));
    line(this.svg, 8, height - 10, 8 + metres * scale, height - 10, "faint");
    label(this.svg, 13 + metres * scale, height - 6, `${metres} m`, "faint");
    labels.taken.push({ x: 0, y: height - 20, width: 65 + metres * scale, height: 20 });
    const crowded = nodes.filter(({ words }) => words).length > MOST_DETAILED;
    const unlabelled = nodes.filter(({ name, look, words, at }) => {
      const [short, brief] = [shortened(name), crowded && name !== this.found && ["jammer", "other", "binding"].includes(look)];
      const details = brief || !words ? [] : [[short, words.split("; ")[0]]];
      return !labels.add(...at, [...details, [short]], LOOKS[look][1].replace("hollow", ""), name === this.found);
    });
    byId("unlabelled").textContent = unlabelled.length ? `Zoom in for ${unlabelled.length} more names.` : "";
  }

  drawKey() {
    const used = new Set(this.trace.slots.flatMap((slot) => slot.nodes.map(([, look]) => look)));
    for (const kind of this.kinds.values()) used.add(AT_REST[kind] ?? "idle");
    const entry = (words) => {
      const span = draw(byId("key"), "span");
      const icon = draw(span, "svg", { "aria-hidden": true });
      span.append(words);
      return icon;
    };
    for (const [look, [shape, style, words]] of Object.entries(LOOKS)) if (used.has(look)) mark(entry(words), shape, 10, 10, style);
    for (const [fate, colour] of Object.entries(LINK_COLOURS)) line(entry(fate), 0, 10, 19, 10, `${colour} ${fate}`);
  }

  // The point so many pixels from the middle stays where it is.
  zoomBy(factor, right = 0, down = 0) {
    const before = this.pixelsAMetre;
    this.zoom = Math.min(Math.max(this.zoom * factor, 0.5), 1e6);
    this.panBy(-right * (this.pixelsAMetre / before - 1), -down * (this.pixelsAMetre / before - 1));
  }

  panBy(right, down) {
    this.centre = [this.centre[0] - right / this.pixelsAMetre, this.centre[1] + down / this.pixelsAMetre];
    this.show();
  }

  find(asked) {
    const layout = this.trace.layouts[this.slot.layout];
    const node = layout.find(([name]) => name === asked) ?? layout.find(([name]) => name.toLowerCase() === asked.trim().toLowerCase());
    this.found = node?.[0];
    if (node) [this.centre, this.zoom] = [node.slice(1), Math.max(this.zoom, Math.sqrt(layout.length / 15))];
    this.show();
    if (asked && !node) byId("unlabelled").textContent = "No node of this slot has that name.";
  }

  listen() {
    for (const name of this.kinds.keys()) draw(byId("names"), "option", { value: name });
    byId("find").oninput = (event) => this.find(event.target.value);
    byId("zoom-in").onclick = () => this.zoomBy(1.6);
    byId("zoom-out").onclick = () => this.zoomBy(1 / 1.6);
    byId("zoom-fit").onclick = () => {
      this.fit();
      this.show();
    };
    this.svg.onwheel = (event) => {
      const box = this.svg.getBoundingClientRect();
      event.preventDefault();
      this.zoomBy(1.2 ** -Math.sign(event.deltaY), event.clientX - box.left - box.width / 2, event.clientY - box.top - box.height / 2);
    };
    this.svg.onpointerdown = (event) => {
      this.svg.setPointerCapture(event.pointerId);
      this.grip = [event.clientX, event.clientY];
    };
    this.svg.onpointermove = ({ pointerId, clientX, clientY }) => {
      if (!this.svg.hasPointerCapture(pointerId)) return;
      this.panBy(clientX - this.grip[0], clientY - this.grip[1]);
      this.grip = [clientX, clientY];
    };
  }
}
