// Unpacks the trace, and ties the parts of the page together.
async function unpacked() {
  const bytes = Uint8Array.from(atob(byId("data").textContent), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

function start(trace) {
  document.title = `${trace.name}: netsim trace`;
  byId("name").textContent = trace.name;
  byId("about").textContent = `${trace.about}. ${trace.selection}`;
  byId("verdict").textContent = trace.verdict;
  byId("verdict").className = { true: "covert", false: "not-covert" }[trace.covert] ?? "";
  byId("alarms").textContent = trace.alarms;
  byId("wardens").hidden = !trace.nodes.some(([, kind]) => kind === "warden");

  const map = new NetworkMap(trace);
  const navigation = new Navigation(trace, show);
  const timeline = new Timeline(trace, navigation);

  function show(index) {
    const slot = trace.slots[index];
    byId("link").href = anchorOf(slot);
    byId("link").textContent = `Replication ${slot.replication}, slot ${slot.slot}`;
    [byId("go-replication").value, byId("go-slot").value, byId("scrubber").value] = [slot.replication, slot.slot, index];
    byId("explanation").textContent = slot.explanation;
    showHops(slot);
    showPhases(slot);
    timeline.show(index);
    showScores(slot, trace.overlaps);
    map.show(slot);
  }

  // The map takes what is left of the window, with a line to spare for a long explanation.
  function layOut() {
    const above = byId("network").getBoundingClientRect().top + scrollY;
    byId("network").style.setProperty("--above", `${above + 24}px`);
    show(navigation.index);
  }

  layOut();
  addEventListener("resize", layOut);
  navigation.followAddress();
}

unpacked().then(start);
