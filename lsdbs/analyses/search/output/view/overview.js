// Draws hits along their query: the depth of all of them, and a bar for each of the best.

const BANDS = [40, 50, 80, 200]; // of bit scores, as BLAST colours them
const DEPTH_BINS = 1000;
const BAR_ROWS = 24;
const MOST_BARS = 400;

const strength = hsp => hsp.bitscore ?? hsp.score;

/** Counts the HSPs that touch each of some equal stretches of a query. */
function depthOf(hits, length, bins) {
  const depth = new Int32Array(bins + 1);
  for (const [start, end] of hits.flatMap(hit => hit.hsps.filter(hsp => hsp.length).map(span))) {
    depth[Math.floor(((start - 1) * bins) / length)] += 1;
    depth[Math.ceil((end * bins) / length)] -= 1;
  }
  for (let bin = 1; bin < bins; bin++) depth[bin] += depth[bin - 1];
  return depth.subarray(0, bins);
}

/** Puts each item in the first row that has room for it, and leaves out those that find none. */
function packRows(items, margin) {
  const rows = Array.from({ length: BAR_ROWS }, () => []);
  let packed = 0;
  for (const item of items) {
    const row = rows.find(each => each.every(other => other.end + margin < item.start || item.end + margin < other.start));
    if (row && row.push(item) && ++packed === MOST_BARS) break;
  }
  return rows.filter(row => row.length);
}

class Overview {
  /** `onStretch` is given the ends of a stretch that is dragged over, and `onHit` a hit whose bar is clicked. */
  constructor(query, onStretch, onHit) {
    Object.assign(this, { query, onHit, bins: Math.min(query.length, DEPTH_BINS) });
    this.all = depthOf(query.hits, query.length, this.bins);
    this.deepest = Math.max(...this.all, 1);
    this.plot = make("div", { class: "depth", role: "img", "aria-label": "The depth of hits along the query" });
    this.plot.innerHTML = '<svg preserveAspectRatio="none"><path class="all"/><path class="chosen"/></svg><div class="stretch"></div>';
    this.plot.firstChild.setAttribute("viewBox", `0 0 ${this.bins} ${this.deepest}`);
    this.plot.style.height = `${Math.min(16 + 8 * this.deepest, 64)}px`;
    this.drawDepth(".all", this.all);
    this.followDrags(onStretch);

    const unit = query.hits[0].bits === null ? "" : " bits";
    const labels = [`< ${BANDS[0]}`, ...BANDS.map((low, k) => (BANDS[k + 1] ? `${low}–${BANDS[k + 1]}` : `≥ ${low}${unit}`))];
    const key = make("div", { class: "key" }, ...labels.map((label, k) => make("span", { class: `band-${k}` }, label)));
    const caption = make("span", { class: "faint" }, `Depth of hits, up to ${NUMBERS.format(this.deepest)}`);
    this.bars = make("div", { class: query.hasModels ? "bars named" : "bars", role: "img", "aria-label": "The best hits" });
    this.root = make("div", { class: "overview" }, make("div", { class: "tools" }, caption, key), this.plot, this.ruler(), this.bars);
  }

  along(positions) {
    return `${(100 * positions) / this.query.length}%`;
  }

  place(element, start, end) {
    Object.assign(element.style, { left: this.along(start - 1), width: this.along(end - start + 1) });
    return element;
  }

  ruler() {
    const [{ length }, ruler] = [this.query, make("div", { class: "ruler" })];
    const ticks = length < 10_000 ? 8 : 5;
    const decade = 10 ** Math.max(Math.floor(Math.log10(length / ticks)), 0);
    const step = decade * [1, 2, 5, 10].find(factor => length / (decade * factor) <= ticks);
    for (let position = step; position <= length; position += step) {
      ruler.appendChild(make("span", {}, NUMBERS.format(position))).style.left = this.along(position);
    }
    return ruler;
  }

  drawDepth(selector, depth) {
    const steps = Array.from(depth, count => `V${this.deepest - count}h1`).join("");
    this.plot.querySelector(selector).setAttribute("d", `M0 ${this.deepest}${steps}V${this.deepest}z`);
  }

  /** A click without a drag chooses the whole query again. */
  followDrags(onStretch) {
    const positionOf = ({ clientX }) => {
      const { left, width } = this.plot.getBoundingClientRect();
      return Math.min(Math.max(Math.ceil(((clientX - left) / width) * this.query.length), 1), this.query.length);
    };
    this.plot.onpointerdown = first => {
      const ends = last => [positionOf(first), positionOf(last)].sort((a, b) => a - b);
      this.plot.setPointerCapture(first.pointerId);
      this.plot.onpointermove = event => this.markStretch(ends(event));
      this.plot.onpointerup = event => onStretch(...(Math.abs(event.clientX - first.clientX) < 4 ? ["", ""] : ends(event)));
      this.plot.onlostpointercapture = () => {
        this.plot.onpointermove = this.plot.onpointerup = null;
        this.markStretch(this.stretch);
      };
    };
  }

  markStretch(stretch) {
    this.plot.lastChild.hidden = !stretch;
    if (stretch) this.place(this.plot.lastChild, ...stretch);
  }

  /** A hit's HSPs stay in one row, joined by a line. Those on DNA and domains are each packed alone. */
  show(hits, stretch) {
    this.markStretch((this.stretch = stretch));
    this.drawDepth(".chosen", depthOf(hits, this.query.length, this.bins));
    const item = (hit, hsps) => {
      const ends = hsps.flatMap(span).sort((a, b) => a - b);
      return { hit, hsps, start: ends[0], end: ends.at(-1) };
    };
    const areApart = this.query.hasModels || this.query.unit === "base";
    const items = hits.filter(hit => hit.best.length).flatMap(hit => (areApart ? hit.hsps.map(hsp => item(hit, [hsp])) : item(hit, hit.hsps)));
    if (areApart) items.sort((a, b) => strength(b.hsps[0]) - strength(a.hsps[0]));
    const rows = packRows(items, this.query.hasModels ? 0 : this.query.length / 300);
    this.bars.replaceChildren(...rows.map(row => make("div", {}, ...row.flatMap(each => this.barsOf(each)))));
  }

  barsOf({ hit, hsps, start, end }) {
    const bars = hsps.slice(0, MOST_BARS).map(hsp => {
      const band = BANDS.filter(low => strength(hsp) >= low).length;
      const strand = this.query.unit !== "base" ? "" : hsp.qframe < 0 ? "minus" : "plus";
      const title = `${hit.name}, ${hsp.qstart}–${hsp.qend}: ${describe(hit)}`;
      const attributes = { class: `bar band-${band} ${strand} ${hsp.included === 0 ? "weak" : ""}`, title, onclick: () => this.onHit(hit) };
      return this.place(make("div", attributes, this.query.hasModels ? hit.name : ""), ...span(hsp));
    });
    return hsps.length > 1 ? [this.place(make("div", { class: "joint" }), start, end), ...bars] : bars;
  }
}
