// Turns the JSON of a search into queries, each with its hits. A hit is a subject with all its HSPs.

const UNIPROT_ACCESSION = /^([OPQ]\d[A-Z\d]{3}\d|[A-NR-Z]\d([A-Z][A-Z\d]{2}\d){1,2})(-\d+)?$/;

const known = text => (text === "NA" ? "" : text);
const firstWord = text => text.split(" ", 1)[0];

/** Returns the first and the last position of the query that an HSP spans, on either strand. */
const span = hsp => [Math.min(hsp.qstart, hsp.qend), Math.max(hsp.qstart, hsp.qend)];

/** Returns the percentage of a query that any of some HSPs spans, rounded as BLAST does. */
function coverage(hsps, length) {
  let [covered, reached] = [0, 0];
  for (const [start, end] of hsps.map(span).sort((a, b) => a[0] - b[0])) {
    covered += Math.max(end - Math.max(start - 1, reached), 0);
    reached = Math.max(reached, end);
  }
  return covered === length ? 100 : Math.min(Math.round((100 * covered) / length), 99);
}

function makeHit(hsps, queryLength) {
  const [first] = hsps;
  const best = "full_evalue" in first ? hsps.reduce((a, b) => (b.bitscore > a.bitscore ? b : a)) : first;
  return {
    hsps,
    best,
    id: first.sseqid,
    name: first.sacc,
    title: first.stitle,
    description: known(first.sdescription),
    organism: known(first.ssciname) || (first.staxid ? `taxon ${first.staxid}` : ""),
    length: first.slen,
    evalue: first.full_evalue ?? first.evalue,
    bits: first.full_bitscore ?? first.bitscore,
    coverage: coverage(hsps, queryLength),
  };
}

/** Returns the queries in their order. The HSPs of one subject follow each other, counted from 1. */
function readQueries(results) {
  const unit = results.options.program ? "position" : results.options.query_type === "dna" ? "base" : "residue";
  return results.queries.map(query => {
    const lists = [];
    for (const hsp of query.hits) hsp.hsp > 1 ? lists.at(-1).push(hsp) : lists.push([hsp]);
    return { ...query, unit, hits: lists.map(hsps => makeHit(hsps, query.length)) };
  });
}

/** Turns a search with profile HMMs around: each protein is a query, and the models are its hits. */
function byProtein(models) {
  const proteins = new Map();
  for (const model of models) {
    const name = firstWord(model.title);
    const subject = { sseqid: name, sacc: name, stitle: model.title, slen: model.length, ssciname: "NA", staxid: 0 };
    subject.sdescription = model.title.slice(name.length + 1);
    for (const { title, length, hsps } of model.hits) {
      const key = `${length} ${title}`;
      if (!proteins.has(key)) proteins.set(key, { title, length, unit: "residue", hasModels: true, hits: [] });
      const turned = hsps.map(each => ({
        ...each,
        ...subject,
        ...{ qstart: each.sstart, qend: each.send, qseq: each.sseq, sstart: each.qstart, send: each.qend, sseq: each.qseq },
      }));
      proteins.get(key).hits.push(makeHit(turned, length));
    }
  }
  for (const { hits } of proteins.values()) hits.sort((a, b) => b.bits - a.bits);
  return [...proteins.values()];
}

/** Returns the names of a protein's domains in their order, without those below HMMER's inclusion threshold. */
function architecture(protein) {
  const domains = protein.hits.flatMap(hit => hit.hsps.filter(hsp => hsp.included)).sort((a, b) => a.qstart - b.qstart);
  return domains.map(domain => domain.sacc).join(" · ") || "only weak ones";
}

/** Returns a hit's accession, as a link if it is one of UniProt's. */
function subjectLink({ id, name }) {
  const isCluster = /^UniRef\d+_/.test(id);
  if (!isCluster && !UNIPROT_ACCESSION.test(name)) return make("span", { title: name }, name);
  const path = isCluster ? `uniref/${encodeURIComponent(id)}` : `uniprotkb/${name}`;
  return make("a", { href: `https://www.uniprot.org/${path}`, target: "_blank", rel: "noreferrer" }, name);
}

const describe = hit => (hit.organism ? `${hit.description} [${hit.organism}]` : hit.description).trim();
const fastaRecord = (title, residues) => `>${title}\n${residues.replace(/.{1,60}/g, "$&\n")}`;
const wholeSubjects = hits => hits.map(hit => fastaRecord(hit.title, hit.best.full_sseq)).join("");

/** Returns the FASTA of the stretches of some hits that are aligned. `hspsOf` chooses among a hit's HSPs. */
function alignedParts(hits, hspsOf = hit => hit.hsps) {
  const records = hits.flatMap(hit => hspsOf(hit).filter(hsp => hsp.length).map(({ sstart, send, sseq }) => {
    const title = [`${hit.name}/${sstart}-${send}`, hit.description, hit.organism && `OS=${hit.organism}`];
    return fastaRecord(title.filter(Boolean).join(" "), sseq.replaceAll("-", ""));
  }));
  return records.join("");
}
