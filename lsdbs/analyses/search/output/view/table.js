// A table that sorts by a click on a heading, and makes only the rows that are shown.

const ROWS_AT_ONCE = 100;

// A column has a `label`, the `order` of its first click, each item's `value`, and a way to `show` that.
// A narrow screen leaves out those whose `kind` is wide. A column of controls has a `head` and no value.
class Table {
  constructor(columns, noun, plural) {
    Object.assign(this, { columns, noun, plural, sorting: null, rows: new Map(), body: make("tbody") });
    this.heads = columns.map(column => {
      const content = column.head ?? make("button", { onclick: () => this.sortBy(column) }, column.label);
      return make("th", { class: column.kind ?? "", scope: "col" }, content);
    });
    this.more = make("button", { class: "more", onclick: () => this.fill(3 * this.count) });
    const table = make("table", {}, make("thead", {}, make("tr", {}, ...this.heads)), this.body);
    this.root = make("div", {}, table, make("p", {}, this.more));
    new ResizeObserver(() => requestAnimationFrame(() => this.spanUnfolded())).observe(table); // as when a phone is turned
  }

  show(items) {
    this.items = [...items];
    if (this.sorting) {
      const { column, order } = this.sorting;
      const values = new Map(items.map(item => [item, column.value(item)]));
      const compare = (a, b) => (a === null) - (b === null) || order * ((a > b) - (a < b));
      this.items.sort((a, b) => compare(values.get(a), values.get(b)));
    }
    this.fill(ROWS_AT_ONCE);
  }

  sortBy(column) {
    const order = this.sorting?.column === column ? -this.sorting.order : column.order;
    for (const head of this.heads) head.removeAttribute("aria-sort");
    this.heads[this.columns.indexOf(column)].setAttribute("aria-sort", order > 0 ? "ascending" : "descending");
    this.sorting = { column, order };
    this.show(this.items);
  }

  fill(count) {
    this.count = count;
    this.body.replaceChildren();
    for (const item of this.items.slice(0, count)) this.body.append(...this.rowsOf(item));
    this.more.textContent = `Show more of the other ${counted(this.items.length - count, this.noun, this.plural)}`;
    this.more.hidden = count >= this.items.length;
  }

  /** Returns an item's own row, and any that has been unfolded below it. */
  rowsOf(item) {
    if (!this.rows.has(item)) {
      const cells = this.columns.map(({ kind = "", value = () => item, show = String }) =>
        make("td", { class: kind }, value(item) === null ? "" : show(value(item), item)));
      this.rows.set(item, [make("tr", { class: this.noun }, ...cells)]);
    }
    return this.rows.get(item);
  }

  /** Shows an item's row, even if it comes after many that are not shown, and returns it. */
  reveal(item) {
    if (this.items.indexOf(item) >= this.count) {
      this.items.splice(this.count, 0, ...this.items.splice(this.items.indexOf(item), 1));
      this.fill(this.count + 1);
    }
    return this.rowsOf(item)[0];
  }

  /** Puts some elements in a row below an item's. Without any, it takes that row away. */
  unfold(item, ...elements) {
    const rows = this.rowsOf(item);
    rows.splice(1)[0]?.remove();
    if (!elements.length) return;
    rows.push(make("tr", { class: "unfolded" }, make("td", {}, ...elements)));
    rows[0].after(rows[1]);
    this.spanUnfolded();
  }

  spanUnfolded() {
    const shown = this.heads.filter(head => head.offsetWidth).length;
    for (const cell of this.body.querySelectorAll(".unfolded td")) cell.colSpan = shown;
  }
}
