// Which slot is on show. The address follows it, and Back undoes a jump.
const anchorOf = (slot) => `#replication=${slot.replication}&slot=${slot.slot}`;
const ADDRESS_DELAY_MS = 100; // Browsers refuse too many changes of address in a short time.

class Navigation {
  constructor(trace, show) {
    Object.assign(this, { trace, slots: trace.slots, show, index: trace.opening });
    this.hasAddress = location.protocol !== "about:"; // A notebook's frame has none.
    this.listen();
  }

  step(index) {
    this.index = Math.min(Math.max(index, 0), this.slots.length - 1);
    byId("notice").textContent = "";
    this.show(this.index);
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.setAddress("replaceState"), ADDRESS_DELAY_MS);
  }

  jump(index) {
    if (index === this.index) return;
    this.setAddress("replaceState");
    this.step(index);
    this.setAddress("pushState");
  }

  along(track, direction) {
    for (let index = this.index + direction; this.slots[index]; index += direction) {
      if (this.slots[index].tracks.includes(track)) return index;
    }
    return this.index;
  }

  jumpAlong(track, direction) {
    this.jump(this.along(track, direction));
  }

  setAddress(how) {
    const anchor = anchorOf(this.slots[this.index]);
    try {
      if (this.hasAddress && location.hash !== anchor) history[how](null, "", anchor);
    } catch (error) {
      if (error.name !== "SecurityError") throw error; // Only a held key jumps so fast; the next change catches up.
    }
  }

  // Either number may be missing.
  goTo(replication, slot, move) {
    const matches = (each, wanted) => Number(wanted ?? each.replication) === each.replication && Number(slot ?? each.slot) === each.slot;
    const indexIn = (wanted) => this.slots.findIndex((each) => matches(each, wanted));
    const here = indexIn(replication ?? this.slots[this.index].replication);
    const index = here < 0 ? indexIn(replication) : here;
    this[move](index < 0 ? this.index : index);
    if (index < 0) byId("notice").textContent = `Slot ${slot ?? "0"} of replication ${replication ?? this.slots[this.index].replication} is not on this page.`;
  }

  followAddress() {
    const asked = new URLSearchParams(location.hash.slice(1).toLowerCase());
    if (asked.has("replication") || asked.has("slot")) this.goTo(asked.get("replication"), asked.get("slot"), "step");
    else this.step(this.trace.opening);
  }

  onKey(event) {
    if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("#find")) return;
    const track = TRACK_KEYS[event.key.toLowerCase()];
    if (Object.hasOwn(TRACK_KEYS, event.key.toLowerCase())) this.jumpAlong(track, event.shiftKey ? -1 : 1);
    else if (event.target.matches("input:not([type=range])")) return; // A number field needs the other keys.
    else if (event.key === "ArrowLeft" || event.key === "ArrowRight") this.step(this.index + (event.key === "ArrowLeft" ? -1 : 1));
    else if (event.key === "Home" || event.key === "End") this.jump(event.key === "Home" ? 0 : this.slots.length - 1);
    else return;
    event.preventDefault();
  }

  listen() {
    byId("previous").onclick = () => this.step(this.index - 1);
    byId("next").onclick = () => this.step(this.index + 1);
    byId("scrubber").max = this.slots.length - 1;
    byId("scrubber").oninput = (event) => this.step(Number(event.target.value));
    // Enter in a field clicks this button too. A notebook's frame would block the form's own event.
    byId("go-button").onclick = (event) => {
      event.preventDefault();
      this.goTo(byId("go-replication").value || null, byId("go-slot").value || null, "jump");
    };
    byId("link").onclick = (event) => this.hasAddress || event.preventDefault();
    addEventListener("keydown", (event) => this.onKey(event));
    addEventListener("hashchange", () => this.followAddress());
  }
}
