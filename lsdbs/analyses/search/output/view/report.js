// Shows a whole search: a table of its queries, or the one that the address names as `query`, from 1.
// For profile HMMs, `by` says whether the models or the proteins are listed.

class Report {
  /** `align` is that of HitsView. */
  constructor(root, results, align) {
    Object.assign(this, { root, results, align, lists: { query: readQueries(results) }, shown: null });
    this.usual = "query";
    if (results.options.program === "hmmsearch") {
      this.lists = { model: this.lists.query, protein: byProtein(this.lists.query) };
      const [models, proteins] = [this.lists.model.length, this.lists.protein.length];
      this.usual = proteins && models > 1 && (models >= proteins || models > ROWS_AT_ONCE) ? "protein" : "model";
    }
    this.follow();
  }

  /** Shows what the address names, unless that is shown already. */
  follow() {
    const fields = address();
    const by = Object.keys(this.lists).find(name => name === fields.get("by")) ?? this.usual;
    const queries = this.lists[by];
    const number = queries.length === 1 ? 1 : +fields.get("query");
    const [isFirst, key] = [this.shown === null, `${by} ${number}`];
    if (key === this.shown) return;
    this.shown = key;
    this.root.replaceChildren(this.sides(by), ...(queries[number - 1] ? this.one(queries, number, by) : this.all(queries, by)));
    if (!isFirst) this.root.querySelector("h2").focus();
  }

  sides(shown) {
    if (!this.lists.protein?.length) return "";
    const link = (by, label) => linkTo({ by, query: null }, { id: `by-${by}`, "aria-current": by === shown }, label);
    const cut = shown === "protein" ? this.lists.model.filter(model => model.cut_short).length : 0;
    const warning = `Some domains are missing here, since only the best hits of ${counted(cut, "model")} were kept. Ask for all hits.`;
    const links = make("nav", { class: "tools" }, link("model", "Each model's hits"), link("protein", "Each protein's domains"));
    return make("div", {}, links, cut ? make("p", { class: "warning" }, warning) : "");
  }

  /** Returns a sentence on what was searched, and how. */
  method() {
    const { database, options } = this.results;
    const searched = `${database.name}${options.filters ? `, with ${options.filters}` : ""}`;
    if (options.program) return `Searched by ${`${options.program} ${options.flags}`.trim()} in ${searched}.`;
    const mode = { local: "", hybrid: ", with global scores", global: ", from end to end" }[options.mode];
    const scoring = `${options.matrix} and gap costs ${options.gap_open}/${options.gap_extend}`;
    return `Searched in ${searched} (${counted(database.sequences, "sequence")}), by ${scoring}${mode}.`;
  }

  one(queries, number, by) {
    const query = queries[number - 1];
    const link = (id, label, other) => linkTo({ query: other }, { id }, label);
    const links = [
      link("all-queries", `All ${counted(queries.length, by, by === "query" ? "queries" : undefined)}`, null),
      number > 1 ? link("previous", "← Previous", number - 1) : "",
      number < queries.length ? link("next", "Next →", number + 1) : "",
    ];
    const facts = [
      `${counted(query.length, query.unit)}${query.unit === "base" ? ", translated in six frames" : ""}.`,
      this.method(),
      query.rounds > 1 && `It took ${query.rounds} rounds.`,
      query.cut_short && "These are only the best hits: there are more than were asked for.",
    ];
    return [
      queries.length > 1 ? make("nav", { class: "tools" }, ...links) : "",
      make("h2", { tabindex: -1 }, query.title),
      make("p", { class: "faint" }, facts.filter(Boolean).join(" ")),
      query.hits.length ? new HitsView(query, this.results, this.align).root : make("p", {}, "There are no hits."),
    ];
  }

  all(queries, noun) {
    const [plural, numbers] = [noun === "query" ? "queries" : `${noun}s`, new Map(queries.map((each, k) => [each, k + 1]))];
    const opening = query => linkTo({ query: numbers.get(query) }, { title: query.title }, firstWord(query.title));
    const ofBest = ({ value, show = String, ...others }) =>
      ({ ...others, value: ({ hits: [best] }) => (best ? value(best) : null), show: (x, { hits: [best] }) => show(x, best) });
    const column = name => HIT_COLUMNS.find(({ label }) => label === name);
    const best = [{ ...column("Subject"), label: "Best hit", kind: "name wide" }, ...["Description", "E-value", "Identity", "Cover"].map(column)].map(ofBest);
    const gist = query => (query.hasModels ? architecture(query) : query.hits[0] ? `${query.hits[0].name} ${describe(query.hits[0])}` : "");
    const named = query => make("div", {}, opening(query), make("small", { class: "narrow" }, gist(query)));
    const table = new Table(
      [
        { label: noun[0].toUpperCase() + noun.slice(1), kind: "name long", order: 1, value: query => numbers.get(query), show: (_, query) => named(query) },
        { label: "Length", kind: "wide", order: -1, value: query => query.length },
        { label: "Hits", kind: "count", order: -1, value: query => query.hits.length, show: (n, query) => `${n}${query.cut_short ? "+" : ""}` },
        ...(noun === "protein" ? [{ label: "Domains", kind: "text wide", order: 1, value: architecture }] : best),
      ],
      "query",
      plural,
    );
    const find = ({ target }) => {
      const hasWords = wordFilter(target.value);
      table.show(queries.filter(query => hasWords(`${query.title} ${gist(query)}`)));
    };
    table.show(queries);
    const bare = queries.filter(query => !query.hits.length).length;
    return [
      make("h2", { tabindex: -1 }, `The ${noun === "protein" ? "domains" : "best hit"} of each of ${counted(queries.length, noun, plural)}`),
      make("p", { class: "faint" }, this.method() + (bare ? ` ${NUMBERS.format(bare)} ${bare === 1 ? "has" : "have"} no hit.` : "")),
      make("div", { class: "tools" }, make("label", {}, "Find ", make("input", { id: "find", type: "search", oninput: find }))),
      table.root,
    ];
  }
}
