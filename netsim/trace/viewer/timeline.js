// A track for each outcome that occurs on the page, with buttons that jump along it.
const TRACK_COLOURS = { delivered: "data", outage: "jam", detected: "faint", caused: "warden", false_alarm: "faint" };
const TRACK_KEYS = { o: "outage", d: "detected", c: "caused", e: "exposed", r: "dropped", s: "shut_out" };

class Timeline {
  constructor(trace, navigation) {
    Object.assign(this, { slots: trace.slots, navigation, buttons: [], cursors: [] });
    for (const [track, words] of Object.entries(trace.tracks)) {
      if (track === "delivered" || this.slots.some((slot) => slot.tracks.includes(track))) this.addTrack(track, words);
    }
  }

  addTrack(track, words) {
    const [parent, colour] = [byId("timeline"), TRACK_COLOURS[track] ?? "bad"];
    const key = Object.keys(TRACK_KEYS).find((each) => TRACK_KEYS[each] === track);
    draw(parent, "span", { class: colour }, words);
    for (const [direction, name, symbol, shift] of [[-1, "Previous", "◂", "Shift+"], [1, "Next", "▸", ""]]) {
      const title = `${name}: ${words}${key ? ` (${shift}${key.toUpperCase()})` : ""}`;
      const button = draw(parent, "button", { id: `${name.toLowerCase()}-${track}`, title, "aria-label": title }, symbol);
      button.onclick = () => this.navigation.jumpAlong(track, direction);
      this.buttons.push([button, track, direction]);
    }
    const svg = draw(parent, "svg", { viewBox: `0 0 ${this.slots.length} 18`, preserveAspectRatio: "none", "aria-hidden": true });
    const strokes = (wanted, shape) => this.slots.map((slot, index) => (wanted(slot, index) ? shape(index) : "")).join("");
    const startsReplication = (slot, index) => index && slot.replication !== this.slots[index - 1].replication;
    const thin = { "vector-effect": "non-scaling-stroke" };
    draw(svg, "path", { d: strokes(startsReplication, (x) => `M${x} 0v18`), class: "guide", ...thin });
    draw(svg, "path", { d: strokes((slot) => slot.tracks.includes(track), (x) => `M${x + 0.05} 3h.9v12h-.9z`), class: `flat ${colour}` });
    this.cursors.push(draw(svg, "path", { d: "M.5 0v18", ...thin }));
    const indexAt = (event) => Math.floor(((event.clientX - svg.getBoundingClientRect().left) / svg.clientWidth) * this.slots.length);
    svg.onpointerdown = (event) => {
      svg.setPointerCapture(event.pointerId);
      this.navigation.jump(indexAt(event));
    };
    svg.onpointermove = (event) => svg.hasPointerCapture(event.pointerId) && this.navigation.step(indexAt(event));
  }

  show(index) {
    for (const cursor of this.cursors) cursor.setAttribute("transform", `translate(${index})`);
    // A button that is really disabled would lose the focus.
    for (const [button, track, direction] of this.buttons) {
      button.setAttribute("aria-disabled", this.navigation.along(track, direction) === index);
    }
    byId("scrubber").style.width = `${this.cursors[0].parentNode.clientWidth}px`;
  }
}
