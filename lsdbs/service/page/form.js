// Turns the form into a request, and the request of a linked job back into the form.

const isProfileHmm = text => /^\s*HMMER[23]/.test(text);

class RequestForm {
  constructor(root) {
    // `uploaded` is the file whose text is in the form, since its extension tells its format.
    Object.assign(this, { root, uploaded: {} });
    byId("upload").onchange = ({ target: { files: [file] } }) => file && attempt(() => this.upload(file));
    byId("carried").querySelector("button").onclick = () => this.carry(null, {});
    this.carry(null, {});
  }

  async upload(file) {
    const stream = /\.gz$/i.test(file.name) ? file.stream().pipeThrough(new DecompressionStream("gzip")) : file;
    const text = await new Response(stream).text().catch(() => "\0");
    if (text.includes("\0")) throw new Error(`${file.name} cannot be read; give text in UTF-8, plain or as .gz`);
    byId("fasta").value = text;
    this.uploaded = { name: file.name, text: byId("fasta").value };
  }

  /** Keeps the options of a linked job that the form has no field for, so that it runs again as it did. */
  carry(kind, options) {
    this.carried = { [kind]: options };
    const listed = Object.entries(options).map(([name, value]) => `${name}: ${JSON.stringify(value).slice(0, 40)}`);
    byId("carried").hidden = !listed.length;
    byId("carried").firstChild.textContent = `Also from the linked job: ${listed.join(", ")}.`;
  }

  /** Returns the route and the body of what a button asks for. */
  request(button) {
    const fasta = byId("fasta").value;
    if (UNIPROT_ACCESSION.test(fasta.trim())) throw new Error(`${fasta.trim()} is an accession; paste its sequence`);
    if (button === "predict") {
      const { mode = "env", pairs = false } = this.carried.colabfold ?? {};
      const records = fasta.match(/^\s*>/gm)?.length ?? 0;
      if (records > 1 && !pairs) throw new Error(`An a3m is made for one protein at a time, and there are ${records}.`);
      const q = records ? fasta : `>query\n${fasta.replace(/[\s\d]/g, "")}\n`;
      return [`ticket/${pairs ? "pair" : "msa"}`, new URLSearchParams({ q, mode })];
    }
    const names = fasta === this.uploaded.text ? { fasta: this.uploaded.name } : {};
    const { flags, ...options } = Object.fromEntries([...new FormData(this.root)].filter(([, value]) => value.trim()));
    const isHmmer = button === "search" && (isProfileHmm(fasta) || this.carried.hmmer?.program);
    const [kind, fields] = isHmmer ? ["hmmer", this.forHmmer(options, flags)] : [button, button === "search" ? options : {}];
    const carried = this.carried[kind] ?? {};
    return [`api/${kind}`, { fasta, ...carried, ...fields, names: { ...carried.names, ...names } }];
  }

  /** Of the options, profile HMMs take only the number of hits and the E-value. */
  forHmmer({ database, top = "500", evalue }, flags = "") {
    const refused = [...this.root.querySelectorAll("details [name]")].find(field =>
      !["top", "evalue", "flags"].includes(field.name) &&
      (field.options ? field.selectedIndex !== Math.max([...field.options].findIndex(each => each.defaultSelected), 0)
        : field.type === "checkbox" ? field.checked : field.value.trim()));
    if (refused) throw new Error(`${refused.name} does not apply to profile HMMs; clear it under Search options`);
    const limit = +top === 0 || flags.includes("--seq_limit") ? "" : `--seq_limit ${top}`;
    return { database, flags: [limit, evalue ? `-E ${evalue}` : "", flags].join(" ").trim() };
  }

  fill(kind, { fasta, names: { fasta: fileName, ...names } = {}, outfmt, ...options }) {
    if (Object.keys(names).length) options.names = names;
    if (kind === "colabfold" && options.mode === "env" && !options.pairs) options = {};
    if (kind === "hmmer") {
      const take = flag => {
        const [whole, value] = options.flags?.match(`(?:^| )${flag}[ =]?(\\S+)`) ?? [];
        options.flags = (options.flags ?? "").replace(whole ?? "", "").trim();
        return value;
      };
      Object.assign(options, { top: take("--seq_limit") ?? 0, evalue: take("-E") ?? "" });
    }
    this.root.reset();
    byId("fasta").value = fasta;
    this.uploaded = fileName && kind !== "colabfold" ? { name: fileName, text: byId("fasta").value } : {};
    const others = Object.entries(options).filter(([name, value]) => {
      const field = ["search", "hmmer"].includes(kind) && this.root.elements[name];
      if (field?.type === "checkbox") field.checked = value;
      else if (field) field.value = value;
      if (field && name !== "database") this.root.querySelector("details").open = true;
      return !field || field.value !== String(value);
    });
    this.carry(kind, Object.fromEntries(others));
  }
}
