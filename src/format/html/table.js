// A table that sorts, filters and selects. It builds only the rows that have been scrolled to.

/**
 * @template T
 * @typedef {object} Column
 * @property {string} title
 * @property {(item: T) => Figure | string} [value] What it sorts by.
 * @property {Unit} [unit] Makes it a column of figures.
 * @property {(item: T) => Child} [cell] What it shows, if not the value.
 * @property {string} [hint]
 * @property {boolean} [spare] It goes last when the columns do not all fit.
 */

/**
 * @template T
 * @typedef {object} TableOptions
 * @property {string} label
 * @property {string} [prefix] Of its keys in the address. By default it is made from the label.
 * @property {T[]} items
 * @property {(Column<T> | false)[]} columns
 * @property {string} sort The title of the column to sort by at first.
 * @property {(item: T) => Searched[]} [searched] By default, the first column's value.
 * @property {(item: T) => T | undefined} [matchesWith] An earlier item, whose match is its too.
 * @property {(item: T | undefined) => void} [selected] Makes the rows selectable.
 * @property {(item: T) => string} [id] In the address. By default, its place among the items.
 * @property {{of: (item: T) => T[], shown: number, more: (count: number) => string}} [parts]
 *     The rows beneath a row, and how many are shown until the rest are asked for.
 * @property {{test: (item: T) => boolean, text: (items: T[]) => string}} [dull]
 *     Rows that are one line, until they are asked for or a filter matches them.
 * @property {number} [top] The rows to show until more are asked for.
 */

/** A row, or with `more` the line that stands for the rest of its parts.
 * @template T @typedef {{item: T, isPart?: boolean, more?: number}} Line */

const ROWS_AT_ONCE = 100;
const ROWS_WORTH_A_FILTER = 6;
const COLUMNS_THAT_FIT = 15;
const PHONE = matchMedia("(max-width: 600px)");
/** @type {Record<string, number | undefined>} */
const ROW_STEPS =
  { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10, Home: -Infinity, End: Infinity };

/** @template T */
class Table {
  /** @param {TableOptions<T>} options */
  constructor(options) {
    this.options = options;
    this.prefix = options.prefix ?? `${slug(options.label)}.`;
    this.columns = /** @type {Column<T>[]} */ (options.columns.filter(Boolean));
    /** @type {Line<T>[]} */
    this.lines = [];
    /** @type {Set<T>} */
    this.opened = new Set();
    this.showsDull = false;
    /** @type {T | undefined} */
    this.selection = undefined;
    this.filter = this.recall("filter");
    const sort = this.recall("sort") || options.sort.toLowerCase();
    this.sort = this.columns.find(({ title, value }) => value && slug(title) === slug(sort)) ??
      this.columns[0];
    this.rising = this.recall("order") ? this.recall("order") === "rising" : !this.sort.unit;
    if (PHONE.matches || this.columns.length > COLUMNS_THAT_FIT) this.putFirstWhatMatters();

    this.headings = this.columns.map((column) => this.heading(column));
    this.body = html("tbody");
    this.status = html("span", { class: "status", role: "status" });
    this.more = button("Show more", () => this.extend(ROWS_AT_ONCE * 5));
    this.fold = button("", () => {
      this.showsDull = !this.showsDull;
      this.arrange();
    });
    this.fold.classList.add("fold");
    this.scroller = html("div", { class: "scroller" },
      html("table", { role: options.selected ? "grid" : "table", "aria-label": options.label },
        html("thead", {}, html("tr", {}, ...this.headings)), this.body));
    this.node = html("div", { class: "table" }, this.toolbar(), this.scroller, this.more, this.fold);
    this.listen();
    this.open(this.recall("row"));
  }

  /** @param {string} key */
  recall(key) {
    return address.get(this.prefix + key) ?? "";
  }

  /** @param {Record<string, string>} values */
  remember(values) {
    remember(Object.fromEntries(
      Object.entries(values).map(([key, value]) => [this.prefix + key, value])), this.node);
  }

  /** @param {T} item */
  partsOf(item) {
    return this.options.parts?.of(item) ?? [];
  }

  /** @param {T} item */
  idOf(item) {
    return this.options.id?.(item) ?? String(this.options.items.indexOf(item) + 1);
  }

  /** Opens on the row with this ID, wherever it is folded away.
   * @param {string} id */
  open(id) {
    const { items, dull, selected } = this.options;
    const wanted = !id ? undefined : !this.options.id ? items[Number(id) - 1]
      : items.flatMap((item) => [item, ...this.partsOf(item)]).find((item) => this.idOf(item) === id);
    if (wanted !== undefined) {
      const owner = items.find((item) => this.partsOf(item).includes(wanted));
      if (owner === undefined) this.showsDull = !!dull?.test(wanted);
      else if (!this.linesOf(owner, this.partsOf(owner)).some(({ item }) => item === wanted))
        this.opened.add(owner);
      this.node.dataset.addressed = "";
      selected?.(this.selection = wanted);
    }
    this.arrange();
  }

  toolbar() {
    const { items, label } = this.options;
    const box = searchBox(`Filter ${label.toLowerCase()}`, this.filter, (text) => {
      this.filter = text;
      this.arrange();
      this.remember({ filter: text, row: this.recall("row") && this.selectedId() });
    });
    const count = sumOf(items, (item) => 1 + this.partsOf(item).length);
    return (count >= ROWS_WORTH_A_FILTER || this.filter !== "") &&
      html("div", { class: "toolbar" }, box, this.status);
  }

  putFirstWhatMatters() {
    const [name, ...others] = this.columns;
    /** @param {Column<T>} column */
    const rank = (column) => (column === this.sort ? -Number(PHONE.matches) : Number(!!column.spare));
    this.columns = [name, ...others.sort((a, b) => rank(a) - rank(b))];
  }

  /** @param {Column<T>} column */
  heading(column) {
    const cell = html("th", { scope: "col", class: column.unit ? "figure" : "text" });
    if (column.hint) cell.title = column.hint;
    return fill(cell, [!column.value ? column.title : button(column.title, () => {
      this.rising = column === this.sort ? !this.rising : !column.unit;
      this.sort = column;
      this.arrange();
      const order = this.rising === !column.unit ? "" : this.rising ? "rising" : "falling";
      this.remember({ sort: slug(column.title), order, row: this.selectedId() });
    })]);
  }

  listen() {
    this.scroller.addEventListener("scroll", () => {
      const { scrollTop, clientHeight, scrollHeight } = this.scroller;
      if (!this.options.top && scrollTop + 2 * clientHeight > scrollHeight)
        this.extend(ROWS_AT_ONCE);
    });
    if (!this.options.selected) return;
    /** @param {Event} event */
    const indexAt = (event) => /** @type {Element} */ (event.target).closest("tr")?.sectionRowIndex;
    this.body.addEventListener("click", (event) => {
      const index = indexAt(event);
      if (index !== undefined) this.activate(index);
    });
    this.body.addEventListener("keydown", (event) => {
      const step = ROW_STEPS[event.key], index = indexAt(event) ?? 0;
      if (step) this.moveTo(Math.max(0, Math.min(index + step, this.lines.length - 1)));
      else if (event.key === "Enter" || event.key === " ") this.activate(index);
      else return;
      event.preventDefault();
    });
  }

  /** Rows without a figure come last either way.
   * @param {T[]} items */
  sorted(items) {
    const direction = this.rising ? 1 : -1;
    return items
      .map((item) => ({ item, key: this.sort.value?.(item) }))
      .sort(({ key: a }, { key: b }) => {
        if (a == null || b == null) return Number(a == null) - Number(b == null);
        return direction * (this.sort.unit ? Number(a) - Number(b) : a < b ? -1 : Number(a > b));
      })
      .map(({ item }) => item);
  }

  /** The items that the filter leaves, each with its parts: all if it matches itself.
   * @returns {Map<T, T[]>} */
  filtered() {
    const { items, dull, matchesWith, searched = (item) => [this.columns[0].value?.(item)] } =
      this.options;
    const test = matcher(this.filter), left = new Map();
    /** @param {T} item */
    const matches = (item) => left.has(matchesWith?.(item)) || searched(item).some(test);
    for (const item of items) {
      const isWhole = this.filter ? matches(item) : this.showsDull || !dull?.test(item);
      const parts = this.partsOf(item).filter((part) => isWhole || (this.filter && matches(part)));
      if (isWhole || parts.length) left.set(item, parts);
    }
    return left;
  }

  /** @param {T} item @param {T[]} parts @returns {Line<T>[]} */
  linesOf(item, parts) {
    const most = this.options.parts?.shown ?? 0;
    const all = this.opened.has(item) || parts.length <= most + 1;
    const shown = this.sorted(parts).slice(0, all ? parts.length : most);
    return [{ item }, ...shown.map((part) => ({ item: part, isPart: true })),
      ...(all ? [] : [{ item, more: parts.length - most }])];
  }

  arrange() {
    const { items, dull, selected, top } = this.options, left = this.filtered();
    this.lines =
      this.sorted([...left.keys()]).flatMap((item) => this.linesOf(item, left.get(item) ?? []));
    this.headings.forEach((cell, index) => {
      const order = this.rising ? "ascending" : "descending";
      cell.setAttribute("aria-sort", this.columns[index] === this.sort ? order : "none");
    });
    this.status.textContent =
      (this.filter && `${asCount(left.size)} of `) + counted(items.length, "row");
    const folded = dull && !this.filter ? items.filter(dull.test) : [];
    this.fold.hidden = !folded.length;
    fill(setAttributes(this.fold, { "aria-expanded": String(this.showsDull) }), [dull?.text(folded)]);
    this.body.replaceChildren();
    this.scroller.scrollTop = 0;
    this.extend(top || ROWS_AT_ONCE);
    if (this.lines.length && selected)
      this.select(Math.max(0, this.lines.findIndex(({ item }) => item === this.selection)));
    else selected?.(this.selection = undefined);
  }

  /** @param {number} count */
  extend(count) {
    const built = this.body.rows.length;
    for (const line of this.lines.slice(built, built + count)) this.body.append(this.row(line));
    this.more.hidden = !this.options.top || this.body.rows.length === this.lines.length;
  }

  /** @param {Line<T>} line */
  row({ item, isPart, more }) {
    if (more) {
      return html("tr", { class: "more" }, html("td", { colspan: this.columns.length },
        html("span", {}, this.options.parts?.more(more))));
    }
    return html("tr", isPart ? { class: "part" } : {},
      ...this.columns.map((column) => this.cell(column, item)));
  }

  /** @param {Column<T>} column @param {T} item */
  cell({ value, unit, cell }, item) {
    const plain = value?.(item);
    if (!unit) {
      const text = String(plain ?? "");
      return html("td", { class: value ? "text" : "", title: text }, cell ? cell(item) : text);
    }
    return html("td", { class: plain ? "figure" : "figure faint" },
      cell ? cell(item) : unit(/** @type {Figure} */ (plain)));
  }

  selectedId() {
    return this.selection === undefined ? "" : this.idOf(this.selection);
  }

  /** Makes a line the one that Tab stops at.
   * @param {number} index */
  select(index) {
    const { item, more } = this.lines[index];
    if (index >= this.body.rows.length) this.extend(index - this.body.rows.length + ROWS_AT_ONCE);
    const row = this.body.rows[index];
    this.body.querySelector('[tabindex="0"]')?.setAttribute("tabindex", "-1");
    row.tabIndex = 0;
    if (more) return row;
    this.body.querySelector("[aria-selected]")?.removeAttribute("aria-selected");
    if (this.selection !== item) this.options.selected?.(this.selection = item);
    return setAttributes(row, { "aria-selected": "true" });
  }

  /** @param {number} index */
  moveTo(index) {
    const row = this.select(index);
    // To show a wide row whole, a browser would scroll the figures back out of sight.
    const { scrollLeft } = this.scroller;
    row.focus();
    this.scroller.scrollLeft = scrollLeft;
    this.remember({ row: this.selectedId() });
  }

  /** @param {number} index */
  activate(index) {
    if (this.lines[index].more) {
      const { scrollTop } = this.scroller;
      this.opened.add(this.lines[index].item);
      this.arrange();
      this.select(index);
      this.scroller.scrollTop = scrollTop;
    }
    this.moveTo(index);
  }
}

/** @template T @param {TableOptions<T>} options */
function table(options) {
  return new Table(options).node;
}

/** A table, and a card that says more about its selected row.
 * @template T @param {TableOptions<T>} options @param {(item: T) => Child[]} describe */
function tableWithDetails(options, describe, layout = "stacked") {
  const details = html("div", { class: "card details" });
  const rows = table({ ...options, selected: (item) =>
    fill(details, item === undefined ? [note("No row to show.")] : describe(item)) });
  return html("div", { class: layout }, card("", rows), details);
}

/** Once tables are on the page, scrolls each to the row that the address has selected. */
function revealSelectedRows() {
  for (const row of document.querySelectorAll("tr[aria-selected]")) {
    const scroller = /** @type {Element} */ (row.closest(".scroller"));
    const { top, bottom } = scroller.getBoundingClientRect(), place = row.getBoundingClientRect();
    if (place.bottom > bottom) scroller.scrollTop += place.top - (top + bottom) / 2;
  }
}

/** A percentage on a bar.
 * @param {Figure} percent */
function meter(percent) {
  const node = html("span", { class: "meter" }, asPercent(percent));
  node.style.setProperty("--part", `${Math.min(100, percent ?? 0)}%`);
  return node;
}
