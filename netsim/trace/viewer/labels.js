// Finds each label a place of its own beside its node.
const LINE_HEIGHT = 14;
const LONGEST_NAME = 20;
const ruler = document.createElement("canvas").getContext("2d");
ruler.font = "12px system-ui, sans-serif";

function shortened(name) {
  const letters = [...name];
  return letters.length > LONGEST_NAME ? `${letters.slice(0, 11).join("")}…${letters.slice(-8).join("")}` : name;
}

class Labels {
  constructor(svg, width, height, places) {
    Object.assign(this, { svg, width, height });
    this.taken = places.map(([x, y]) => ({ x: x - 6, y: y - 6, width: 12, height: 12 }));
  }

  // Draws the first of the choices that fits, each a list of lines, and says whether any did.
  // A label that `must` show may cover nodes.
  add(x, y, choices, style, must) {
    for (const lines of choices) {
      const [width, height] = [Math.max(...lines.map((each) => ruler.measureText(each).width)) + 3, lines.length * LINE_HEIGHT + 2];
      const [above, below, level] = [y - height - 7, y + 7, y - height / 2];
      const [left, right, centred] = [x - width - 8, x + 8, x - width / 2];
      const places = [[centred, above, 0.5], [centred, below, 0.5], [right, level, 0], [left, level, 1]];
      places.push([right - 4, above + 1, 0], [left + 4, above + 1, 1], [right - 4, below - 1, 0], [left + 4, below - 1, 1]);
      const box = places.map(([x, y, side]) => ({ x, y, width, height, side })).find((each) => this.isFree(each, must));
      if (!box) continue;
      this.taken.push(box);
      const anchor = ["start", "middle", "end"][2 * box.side];
      lines.forEach((text, row) => label(this.svg, box.x + 1 + box.side * (width - 2), box.y + (row + 1) * LINE_HEIGHT - 2, text, `label ${style}`, anchor));
      return true;
    }
    return false;
  }

  isFree(a, must) {
    const overlaps = (b) => a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
    return a.x > 0 && a.y > 0 && a.x + a.width < this.width && a.y + a.height < this.height && (must || !this.taken.some(overlaps));
  }
}
