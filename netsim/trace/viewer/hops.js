// The slot as a table of its hops, and in words.
function showHops(slot) {
  const body = cleared("hops");
  if (!slot.hops.length) draw(draw(body, "tr"), "td", { colspan: 6 }, "There is no route.");
  for (const hop of slot.hops) {
    hop.links.forEach((link, place) => {
      const [row, spanning] = [draw(body, "tr"), { rowspan: hop.links.length }];
      if (!place) draw(row, "th", spanning, hop.hop);
      draw(row, "td", { class: LINK_COLOURS[link.fate] }, `${link.sender} → ${link.receiver}, ${link.fate}`);
      for (const value of [link.power, link.sinr]) draw(row, "td", {}, value);
      if (place) return;
      draw(row, "td", spanning, hop.jammers);
      const words = [hop.outcome, hop.cause].filter(Boolean).join(" ");
      draw(row, "td", { ...spanning, id: `outcome-${hop.hop}`, class: hop.outcome === "alarm" && hop.cause !== "by chance" ? "warden" : "faint" }, words);
    });
  }
}

function showPhases(slot) {
  const list = cleared("phases");
  for (const [phase, text] of slot.phases) {
    draw(list, "dt", {}, phase);
    draw(list, "dd", {}, text);
  }
}
