// Shows one query's hits: along the query, through the filters, and in a table.

const percent = decimals => value => `${value.toFixed(decimals)}%`;

/** A narrow screen has no column for the description, and shows it below the accession. */
const namedSubject = hit => make("div", {}, subjectLink(hit), make("small", { class: "narrow" }, describe(hit)));

// A column with `only` is shown if that holds for the query and the search's options.
const HIT_COLUMNS = [
  { label: "Subject", kind: "name", order: 1, value: hit => hit.name, show: (_, hit) => namedSubject(hit) },
  { label: "Description", kind: "text wide", order: 1, value: describe },
  { label: "On query", kind: "range wide", order: 1, value: hit => span(hit.best)[0] || null, show: (_, { best }) => `${best.qstart}–${best.qend}` },
  { label: "HSPs", kind: "count wide", order: -1, value: hit => hit.hsps.length, only: (_, options) => (options.max_hsps ?? 1) !== 1 },
  { label: "Domains", kind: "wide", order: -1, value: hit => hit.hsps.length, only: (_, options) => options.program },
  { label: "Score", order: -1, value: hit => hit.best.score, only: ({ hits }) => hits[0].bits === null },
  { label: "Global", kind: "wide", order: -1, value: hit => hit.best.global_score, only: (_, options) => options.mode === "hybrid" },
  { label: "Bits", kind: "wide", order: -1, value: hit => hit.bits, show: x => x.toFixed(1), only: ({ hits }) => hits[0].bits !== null },
  { label: "E-value", order: 1, value: hit => hit.evalue, show: showEvalue, only: ({ hits }) => hits[0].evalue !== null },
  { label: "Identity", order: -1, value: hit => hit.best.pident, show: percent(1) },
  { label: "Cover", kind: "count wide", order: -1, value: hit => hit.coverage, show: percent(0) },
  { label: "Length", kind: "wide", order: -1, value: hit => hit.length },
  { label: "Round", kind: "count wide", order: -1, value: hit => hit.best.round, only: (_, options) => options.iterations > 1 },
];

class HitsView {
  /** With `align`, ticked hits can be aligned, and it is given their FASTA. */
  constructor(query, results, align) {
    Object.assign(this, { query, results, align, ticked: new Set(), boxes: new Map() });
    this.filters = new Filters(query, () => this.update());
    this.overview = new Overview(query, (...ends) => this.filters.chooseStretch(...ends), hit => this.unfold(hit, true).focus());
    const tickAll = this.checkbox("Tick all that pass the filters", () => this.hits);
    const controls = [
      ...(query.hasModels ? [] : [{ kind: "control", head: tickAll, show: hit => this.boxOf(hit) }]),
      { kind: "control", head: make("span", { class: "unseen" }, "Alignment"), show: hit => this.toggleOf(hit) },
    ];
    const columns = HIT_COLUMNS.filter(({ only }) => !only || only(query, results.options));
    if (query.hasModels) columns[0] = { ...columns[0], label: "Model" };
    this.table = new Table([...controls, ...columns], "hit");
    this.root = make("div", {}, this.overview.root, this.filters.root, this.filters.summary, this.tools(), this.table.root);
    this.tickAll = tickAll;
    this.update();
  }

  tools() {
    const { hits, hasModels } = this.query;
    const hasWhole = hits[0].best.full_sseq?.length === hits[0].length;
    const kind = menu({ name: "fasta", "aria-label": "What the FASTA holds" }, { ...(hasWhole && { "whole subjects": "whole" }), "aligned parts": "parts" });
    const save = () => saveFile("hits.fasta", new Blob([(kind.value === "whole" ? wholeSubjects : alignedParts)(this.chosen())]));
    this.count = make("b", { class: "passing", role: "status" });
    this.saveButton = make("button", { class: "save-fasta", onclick: save });
    this.alignButton = make("button", { id: "align-ticked", onclick: () => this.align(this.family()) });
    const buttons = hasModels ? [] : [this.saveButton, kind, ...(this.align ? [this.alignButton] : [])];
    return make("div", { class: "tools" }, this.count, ...buttons);
  }

  update() {
    this.hits = this.filters.apply();
    this.overview.show(this.hits, this.filters.stretch());
    this.table.show(this.hits);
    const all = counted(this.query.hits.length, "hit");
    this.count.textContent = this.hits.length < this.query.hits.length ? `${NUMBERS.format(this.hits.length)} of ${all}` : all;
    this.tick([], true);
  }

  /** Returns the ticked hits, even those that the filters now hide, or else all that pass the filters. */
  chosen() {
    return this.ticked.size ? this.query.hits.filter(hit => this.ticked.has(hit)) : this.hits;
  }

  /** Returns the FASTA of the query and of the best HSP of each ticked hit. DNA goes as it is translated. */
  family() {
    const [hits, { title, sequence, unit }] = [this.chosen(), this.query];
    const own = unit === "base" ? hits[0].best.qseq.replaceAll("-", "") : sequence;
    return (own ? fastaRecord(title, own) : "") + alignedParts(hits, hit => [hit.best]);
  }

  tick(hits, isTicked) {
    for (const hit of hits) {
      isTicked ? this.ticked.add(hit) : this.ticked.delete(hit);
      if (this.boxes.has(hit)) this.boxes.get(hit).checked = isTicked;
    }
    const [ticked, chosen] = [this.ticked.size, this.chosen().length];
    this.tickAll.checked = this.hits.length > 0 && this.hits.every(hit => this.ticked.has(hit));
    Object.assign(this.saveButton, { textContent: `FASTA of ${counted(chosen, ticked ? "ticked hit" : "hit")}`, disabled: !chosen });
    Object.assign(this.alignButton, { textContent: `Align ${ticked ? counted(ticked, "ticked hit") : "ticked hits"}`, disabled: !ticked });
  }

  checkbox(label, hits) {
    return make("input", { type: "checkbox", "aria-label": label, onchange: event => this.tick(hits(), event.target.checked) });
  }

  boxOf(hit) {
    this.boxes.set(hit, Object.assign(this.checkbox(`Tick ${hit.name}`, () => [hit]), { checked: this.ticked.has(hit) }));
    return this.boxes.get(hit);
  }

  toggleOf(hit) {
    const onclick = ({ target }) => this.unfold(hit, target.getAttribute("aria-expanded") === "false");
    return make("button", { class: "unfold", "aria-expanded": false, "aria-label": `Alignment with ${hit.name}`, onclick }, "▸");
  }

  /** Opens or closes a hit's alignments, and returns the button that does so. */
  unfold(hit, opens) {
    const row = this.table.reveal(hit);
    this.table.unfold(hit, ...(opens ? alignmentsOf(hit, this.query, this.results.matrix, row.offsetWidth / 8 - 2) : []));
    const toggle = row.querySelector(".unfold");
    toggle.setAttribute("aria-expanded", opens);
    toggle.textContent = opens ? "▾" : "▸";
    return toggle;
  }
}
