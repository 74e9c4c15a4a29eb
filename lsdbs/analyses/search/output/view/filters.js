// The fields that choose among a query's hits, and the summary of those by organism.

const TAXA_AT_ONCE = 12;
const RANKS = { species: 2, genus: 1, "full name": 99 }; // how many words of an organism's name count

/** Returns a name's first words. Viruses, phages and the like have no genus in their names, and stay whole. */
function taxonOf(organism, words) {
  if (/vir(us|oid)|phage|^[^A-Z]/.test(organism)) return organism.replace(words < 3 ? / \(.*/ : "", "");
  return organism.split(" ", words + organism.startsWith("Candidatus ")).join(" ");
}

class Filters {
  /** `onchange` is called whenever another choice is made. */
  constructor(query, onchange) {
    const field = (label, name, attributes = {}) => make("label", {}, `${label} `, make("input", { name, ...attributes }));
    const number = (label, name, placeholder) => field(label, name, { inputmode: "decimal", class: "number", placeholder });
    const hasOrganisms = query.hits.some(hit => hit.organism);
    Object.assign(this, { query, onchange, taxon: null, taxaShown: TAXA_AT_ONCE });
    this.root = make(
      "form",
      { class: "filters", "aria-label": "Filters", oninput: onchange, onsubmit: event => event.preventDefault() },
      make(
        "div",
        { class: "tools" },
        make("label", {}, "Hits that ", menu({ name: "overlap" }, { "lie mostly in": 0.5, overlap: 0 })),
        number(`${query.unit}s`, "start", 1),
        number("to", "end", query.length),
        make("span", { class: "faint" }, "or drag along the depth"),
      ),
      make(
        "div",
        { class: "tools" },
        field("Text", "text", { type: "search" }),
        hasOrganisms ? field("Organism", "organism", { type: "search" }) : "",
        number("Identity ≥", "identity", "%"),
        number("Coverage ≥", "coverage", "%"),
        query.hits[0].evalue === null ? "" : field("E-value ≤", "evalue", { class: "number", placeholder: "1e-5" }),
        make("button", { type: "button", class: "clear", onclick: () => this.clear() }, "Clear"),
      ),
    );
    this.rank = menu({ name: "rank", onchange: () => this.chooseTaxon(null) }, RANKS);
    this.taxa = make("div", { class: "taxa" });
    this.heading = make("summary");
    this.summary = make("details", { class: "organisms" }, this.heading, make("label", {}, "Count by ", this.rank), this.taxa);
    this.summary.hidden = !hasOrganisms;
  }

  clear() {
    this.root.reset();
    this.chooseTaxon(null);
  }

  chooseStretch(start, end) {
    Object.assign(this.root.elements.start, { value: start });
    Object.assign(this.root.elements.end, { value: end });
    this.onchange();
  }

  chooseTaxon(taxon) {
    this.taxon = taxon;
    this.onchange();
  }

  /** Returns a field's number, or null. It may be typed as `40%`, `0,01` or, for a position, `1,200`. */
  number(name, comma = ".") {
    const field = this.root.elements[name];
    const text = field?.value.replace(/[%\s]/g, "").replaceAll(",", comma).replace(/^e/i, "1e");
    field?.setAttribute("aria-invalid", Number.isNaN(+text));
    return text && !Number.isNaN(+text) ? +text : null;
  }

  /** Returns the first and the last position that are chosen, or null if neither is. */
  stretch() {
    const [start, end] = [this.number("start", ""), this.number("end", "")];
    return start === null && end === null ? null : [start ?? 1, end ?? this.query.length].sort((a, b) => a - b);
  }

  /** Returns the hits that pass, and brings the summary by organism up to date. */
  apply() {
    const { elements } = this.root;
    const [hasText, hasOrganism] = ["text", "organism"].map(name => wordFilter(elements[name]?.value));
    const [identity, covered, evalue] = ["identity", "coverage", "evalue"].map(name => this.number(name));
    const [stretch, share] = [this.stretch(), +elements.overlap.value];
    const isInStretch = hsp => {
      const [start, end] = span(hsp);
      const shared = Math.min(end, stretch[1]) - Math.max(start, stretch[0]) + 1;
      return shared > share * (end - start + 1);
    };
    const hits = this.query.hits.filter(hit =>
      hasText(hit.title) &&
      hasOrganism(hit.organism) &&
      hit.best.pident >= identity &&
      hit.coverage >= covered &&
      (evalue === null || hit.evalue <= evalue) &&
      (!stretch || hit.hsps.some(isInStretch)));

    const byTaxon = new Map();
    for (const hit of hits) {
      const taxon = taxonOf(hit.organism, +this.rank.value) || "(no organism)";
      byTaxon.has(taxon) ? byTaxon.get(taxon).push(hit) : byTaxon.set(taxon, [hit]);
    }
    this.showTaxa([...byTaxon].sort((a, b) => b[1].length - a[1].length));
    return this.taxon === null ? hits : byTaxon.get(this.taxon) ?? [];
  }

  showTaxa(taxa) {
    const focused = [...this.taxa.children].indexOf(document.activeElement);
    const buttons = taxa.slice(0, this.taxaShown).map(([taxon, hits]) => {
      const onclick = () => this.chooseTaxon(taxon === this.taxon ? null : taxon);
      const parts = [make("span", { title: taxon }, taxon), make("b", {}, NUMBERS.format(hits.length))];
      const button = make("button", { class: "taxon", "aria-pressed": taxon === this.taxon, onclick }, ...parts);
      button.style.setProperty("--share", `${(100 * hits.length) / taxa[0][1].length}%`);
      return button;
    });
    const showMore = () => ((this.taxaShown *= 4), this.showTaxa(taxa));
    const others = taxa.length - buttons.length;
    if (others) buttons.push(make("button", { class: "more-taxa", onclick: showMore }, `Show more of the other ${others}`));
    this.taxa.replaceChildren(...buttons);
    buttons[focused]?.focus();
    this.heading.textContent = `Hits by organism (${this.taxon === null ? NUMBERS.format(taxa.length) : `only ${this.taxon}`})`;
  }
}
