// A flame graph, callers on top. Nothing here recurses, since a stack can be thousands deep.

const FLAME_ROW_HEIGHT = 21;
const NARROWEST_FLAME = 0.001;
const MOST_FLAMES = 3000;

class Flame {
  /** @param {string} name @param {Flame | null} parent */
  constructor(name, parent = null) {
    this.name = name;
    this.parent = parent;
    /** @type {Map<string | number, Flame>} */
    this.children = new Map();
    this.own = 0;
    this.weight = 0;
    this.detail = "";
    /** The chief one gives it its colour.
     * @type {Causes | undefined} */
    this.causes = undefined;
    /** In a comparison it gives it its colour: from -1 for the largest fall to 1 for a rise.
     * @type {number | undefined} */
    this.change = undefined;
  }

  /** @param {string} name @param {string | number} key */
  child(name, key = name) {
    const child = this.children.get(key) ?? new Flame(name, this);
    this.children.set(key, child);
    return child;
  }

  /** This one and all beneath it, parents first. */
  family() {
    /** @type {Flame[]} */
    const all = [this];
    for (const flame of all) for (const child of flame.children.values()) all.push(child);
    return all;
  }

  weigh() {
    for (const flame of this.family().reverse())
      flame.weight = flame.own + sumOf([...flame.children.values()], (child) => child.weight);
    return this;
  }
}

/** @typedef {{flame: Flame, depth: number, left: number, width: number}} FlameBox */

/** The path to `focus` at full width, then what is beneath it, heaviest first.
 * @param {Flame} focus */
function layOutFlames(focus) {
  const path = [];
  for (let flame = /** @type {Flame | null} */ (focus); flame; flame = flame.parent)
    path.push(flame);
  /** @type {FlameBox[]} */
  const boxes = path.reverse().map((flame, depth) => ({ flame, depth, left: 0, width: 1 }));
  for (let i = path.length - 1; i < boxes.length && i < path.length + MOST_FLAMES; i++) {
    let { left } = boxes[i];
    for (const flame of [...boxes[i].flame.children.values()].sort((a, b) => b.weight - a.weight)) {
      const width = flame.weight / focus.weight;
      if (!(width >= NARROWEST_FLAME)) break;
      boxes.push({ flame, depth: boxes[i].depth + 1, left, width });
      left += width;
    }
  }
  return boxes;
}

/** From 0 to 1, and the same wherever the name appears.
 * @param {string} name */
function shadeOf(name) {
  let hash = 0;
  for (const letter of name.slice(0, 200)) hash = (hash * 31 + letter.charCodeAt(0)) % 9973;
  return (hash % 97) / 97;
}

class FlameGraph {
  /** @param {"time" | "heap" | "samples" | "changes"} kind
   * @param {string} prefix Of its keys in the address. @param {Child[]} controls */
  constructor(kind, prefix, ...controls) {
    this.prefix = prefix;
    this.root = this.focus = new Flame("");
    this.unit = asCount;
    this.search = address.get(`${prefix}highlight`) ?? "";
    this.test = matcher(this.search);
    /** @type {FlameBox[]} */
    this.boxes = [];
    this.canvas = html("div", { class: `flames ${kind}`, role: "group",
      "aria-label": `Flame graph of ${kind}. Arrow keys move, Enter zooms in, Escape zooms out.` });
    this.status = html("span", { class: "status", role: "status" });
    this.reset = button("Zoom out", () => this.zoom(this.root));
    const box = searchBox("Highlight functions", this.search, (text) => {
      this.search = text;
      this.test = matcher(text);
      this.draw();
      remember({ [`${prefix}highlight`]: text }, this.node);
    });
    this.node = html("div", {},
      html("div", { class: "toolbar" }, box, ...controls, this.reset, this.status),
      html("div", { class: "flame-scroller" }, this.canvas));
    this.canvas.addEventListener("pointerleave", hideTooltip);
    this.canvas.addEventListener("focusout", hideTooltip);
  }

  /** @param {Flame} root @param {Unit} unit */
  show(root, unit) {
    this.root = root.weigh();
    this.focus = root.family()[Number(address.get(`${this.prefix}zoom`))] ?? root;
    this.unit = unit;
    this.draw();
    return this.node;
  }

  /** @param {Flame} flame */
  matches(flame) {
    return this.search !== "" && this.test(flame.name);
  }

  /** A match beneath another counts once. */
  matchedWeight() {
    const pending = [...this.root.children.values()];
    let weight = 0;
    for (const flame of pending) {
      if (this.matches(flame)) weight += flame.weight;
      else for (const child of flame.children.values()) pending.push(child);
    }
    return weight;
  }

  /** @param {number} weight */
  share(weight) {
    return `${this.unit(weight)} (${asPercent(percentOf(weight, this.root.weight) ?? 0)})`;
  }

  draw() {
    this.boxes = layOutFlames(this.focus);
    fill(this.canvas, this.boxes.map((box) => this.button(box)));
    const rows = mostOf(this.boxes, (box) => box.depth) + 1;
    this.canvas.style.height = `${rows * FLAME_ROW_HEIGHT}px`;
    this.reset.disabled = this.focus === this.root;
    const { name, weight, detail } = this.focus;
    const hint = this.focus !== this.root
      ? [`${shownName(name)}: ${this.share(weight)}`, detail].filter(Boolean).join(", ")
      : this.boxes.length > MOST_FLAMES ? "Zoom in to see the deepest calls"
        : "Choose a function to zoom in";
    fill(this.status, [this.search ? `Matches: ${this.share(this.matchedWeight())}` : hint]);
  }

  /** @param {FlameBox} box */
  button(box) {
    const { flame, depth, left, width } = box, share = this.share(flame.weight);
    const node = html("button", {
      type: "button", tabindex: flame === this.focus ? 0 : -1,
      "aria-label": `${flame.name}, ${share}`,
      class: !this.search ? "" : this.matches(flame) ? "match" : "dimmed",
    }, width > 0.015 && html("span", {}, shownName(flame.name)));
    Object.assign(node.style,
      { left: `${100 * left}%`, width: `${100 * width}%`, top: `${depth * FLAME_ROW_HEIGHT}px` });
    node.style.setProperty("--shade", String(shadeOf(flame.name)));
    const cause = chiefCause(flame.causes);
    if (flame.change !== undefined) {
      node.dataset.change = flame.change > 0 ? "more" : "less";
      node.style.setProperty("--change", String(Math.abs(flame.change)));
    } else if (cause) node.dataset.cause = cause;
    const lines = [flame.name, share, causesText(flame.causes), flame.detail];
    node.onpointermove = (event) => event.pointerType === "touch" ||
      showTooltip(lines, event.clientX, node.getBoundingClientRect().top);
    node.onfocus = () => showTooltipOn(node, lines, 0, 0);
    node.onclick = () => this.zoom(flame);
    node.onkeydown = (event) => this.press(event, box);
    return node;
  }

  /** @param {Flame} flame */
  zoom(flame) {
    this.focus = flame;
    this.draw();
    this.moveTo(this.boxes.find((box) => box.flame === flame));
    hideTooltip(); // The status line has its figures now.
    const place = this.root.family().indexOf(flame);
    remember({ [`${this.prefix}zoom`]: place ? String(place) : "" }, this.node);
  }

  /** @param {FlameBox | undefined} box */
  moveTo(box) {
    if (box) /** @type {HTMLElement} */ (this.canvas.children[this.boxes.indexOf(box)]).focus();
  }

  /** @param {KeyboardEvent} event @param {FlameBox} from */
  press(event, from) {
    const level = this.boxes.filter((box) => box.depth === from.depth);
    const action = {
      ArrowLeft: () => this.moveTo(level[level.indexOf(from) - 1]),
      ArrowRight: () => this.moveTo(level[level.indexOf(from) + 1]),
      ArrowUp: () => this.moveTo(this.boxes.find((box) => box.flame === from.flame.parent)),
      ArrowDown: () => this.moveTo(this.boxes.find((box) => box.flame.parent === from.flame)),
      Escape: () => this.zoom(this.root),
    }[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  }
}
