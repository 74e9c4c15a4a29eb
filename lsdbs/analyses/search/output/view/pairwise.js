// Prints a hit's alignments.

const MOST_HSPS = 100;

/** Returns the line between an HSP's rows. A domain has HMMER's own. */
function midline(hsp, matrix) {
  if (hsp.match_row) return hsp.match_row;
  const { letters, scores } = matrix;
  const mark = (a, b) => (a === b ? a : scores[letters.indexOf(a)]?.[letters.indexOf(b)] > 0 ? "+" : " ");
  return Array.from(hsp.qseq, (letter, k) => mark(letter, hsp.sseq[k])).join("");
}

/** Returns an HSP in blocks that fit lines of so many characters. */
function pairwise(hsp, query, matrix, characters) {
  const digits = String(Math.max(hsp.qstart, hsp.qend, hsp.send)).length;
  const width = Math.min(10 * Math.max(Math.floor((characters - 2 * digits - 8) / 10), 2), 100);
  const names = query.hasModels ? ["Query", "Model"] : [hsp.match_row ? "Model" : "Query", "Sbjct"];
  const steps = [query.unit === "base" ? 3 * Math.sign(hsp.qframe) : 1, 1];
  const [next, marks, blocks] = [[hsp.qstart, hsp.sstart], midline(hsp, matrix), []];
  for (let start = 0; start < hsp.length; start += width) {
    const cut = row => row.slice(start, start + width);
    const [upper, lower] = [hsp.qseq, hsp.sseq].map(cut).map((part, k) => {
      const first = next[k];
      next[k] += steps[k] * part.replaceAll("-", "").length;
      return `${names[k]} ${String(first).padEnd(digits)} ${part} ${next[k] - Math.sign(steps[k])}`;
    });
    const confidence = hsp.posterior_row ? ["Conf.".padEnd(digits + 7) + cut(hsp.posterior_row)] : [];
    blocks.push([upper, " ".repeat(digits + 7) + cut(marks), lower, ...confidence].join("\n"));
  }
  return blocks.join("\n\n");
}

/** Returns the elements that show a hit's title, and each HSP with its figures. */
function alignmentsOf(hit, query, matrix, characters) {
  const parts = hit.hsps.slice(0, MOST_HSPS).flatMap((hsp, k) => {
    const facts = [
      hsp.bitscore === null ? `Score ${hsp.score}` : `${hsp.bitscore.toFixed(1)} bits`,
      hsp.evalue !== null && `E-value ${showEvalue(hsp.evalue)}`,
      `identities ${hsp.nident}/${hsp.length}, positives ${hsp.positive}, gaps ${hsp.gaps}`,
      hsp.included === 0 && "below the inclusion threshold",
      query.unit === "base" && `frame ${hsp.qframe}`,
    ];
    const place = hit.hsps.length > 1 ? `${hsp.match_row ? "Domain" : "HSP"} ${k + 1} of ${hit.hsps.length}: ` : "";
    const text = make("pre", { tabindex: 0 }, pairwise(hsp, query, matrix, characters));
    return [make("p", { class: "faint" }, place + facts.filter(Boolean).join(", ")), text];
  });
  const notes = [
    hit.hsps.length > MOST_HSPS && `Only the first ${MOST_HSPS} are shown.`,
    hit.best.posterior_row && "Conf. is each residue's probability of being aligned rightly, in tenths; * is over 95%.",
  ];
  return [make("p", {}, hit.title), ...parts, make("p", { class: "faint" }, notes.filter(Boolean).join(" "))];
}
