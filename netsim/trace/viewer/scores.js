// Each hop's score less its threshold, on the histograms of all idle and all active slots. The axis is an asinh.
const CHART = { top: 14, floor: 60, side: 10 };

function showScores(slot, overlaps) {
  const panel = cleared("scores");
  for (const hop of slot.hops.filter((each) => each.outcome)) {
    const whose = hop.readers ? `${hop.readers}: ` : "";
    draw(panel, "p", { id: `score-${hop.hop}` }, `Hop ${hop.hop}, ${whose}score ${hop.score}, threshold ${hop.threshold}`);
    const overlap = overlaps.find((each) => each.hop === hop.hop);
    if (overlap) drawOverlap(draw(panel, "svg", { role: "img", "aria-label": `Scores on hop ${hop.hop}` }), overlap, hop);
  }
}

function drawOverlap(svg, { scale, reach, idle, active }, hop) {
  const [width, tallest] = [svg.clientWidth - 2 * CHART.side, Math.max(...idle, ...active, 1e-9)];
  const xOf = (margin) => CHART.side + (width * (1 + Math.min(Math.max(Math.asinh(margin / scale) / reach, -1), 1))) / 2;
  const steps = (shares) =>
    shares.map((share, bin) => `V${CHART.floor - (share / tallest) * (CHART.floor - CHART.top)}H${CHART.side + ((bin + 1) * width) / shares.length}`);
  for (const [shares, style] of [[idle, "faint wash flat"], [active, "data outline"]]) {
    draw(svg, "path", { d: `M${CHART.side} ${CHART.floor}${steps(shares).join("")}V${CHART.floor}`, class: style });
  }
  line(svg, xOf(0), 0, xOf(0), CHART.floor + 4);
  label(svg, xOf(0), CHART.floor + 15, "threshold", "", "middle");
  const far = Number((scale * Math.sinh(0.75 * reach)).toPrecision(1));
  for (const margin of [-far, far]) {
    line(svg, xOf(margin), CHART.floor, xOf(margin), CHART.floor + 4, "faint");
    label(svg, xOf(margin), CHART.floor + 15, `${margin > 0 ? "+" : ""}${margin}`, "faint", "middle");
  }
  const [shape, style] = hop.outcome === "alarm" ? ["triangle", "warden"] : ["circle", hop.outcome === "no alarm" ? "" : "hollow"];
  line(svg, xOf(hop.margin), 8, xOf(hop.margin), CHART.floor, style.replace("hollow", "lost"));
  mark(svg, shape, xOf(hop.margin), 9, style).id = `marker-${hop.hop}`;
}
