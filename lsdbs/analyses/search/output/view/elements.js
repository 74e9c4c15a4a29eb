"use strict";
// What all parts of the page share. Whatever comes from a user goes into the page as text.

/** Returns an element with some attributes, listeners (`onclick`) and children. */
function make(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else element.setAttribute(name, value);
  }
  element.append(...children);
  return element;
}

const NUMBERS = new Intl.NumberFormat("en");
const counted = (n, noun, plural = `${noun}s`) => `${NUMBERS.format(n)} ${n === 1 ? noun : plural}`;
const showEvalue = e => (e < 1e-180 ? "0.0" : e < 0.001 ? e.toExponential(1) : String(+e.toPrecision(2)));

/** Returns a test of whether a text has all the words that a user has typed, in any case. */
function wordFilter(typed = "") {
  const words = typed.toLowerCase().match(/\S+/g) ?? [];
  return text => words.every(word => text.toLowerCase().includes(word));
}

/** Returns the fields of the address after its `#`, which say what the page shows. */
const address = () => new URLSearchParams(location.hash.slice(1));

/** Returns the address with some fields changed. One that is null is left out. */
function addressWith(changes) {
  const fields = address();
  for (const [name, value] of Object.entries(changes)) value === null ? fields.delete(name) : fields.set(name, value);
  return `#${fields}`;
}

/** Returns a link that changes some fields of the address. `refreshLinks` keeps it up to date with the others. */
function linkTo(changes, attributes, label) {
  return make("a", { ...attributes, href: addressWith(changes), "data-changes": JSON.stringify(changes) }, label);
}

function refreshLinks() {
  for (const link of document.querySelectorAll("[data-changes]")) link.href = addressWith(JSON.parse(link.dataset.changes));
}
addEventListener("hashchange", refreshLinks);

function saveFile(name, blob) {
  const href = URL.createObjectURL(blob);
  make("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Returns a menu whose options are the keys of `choices`, with their values. */
function menu(attributes, choices) {
  return make("select", attributes, ...Object.entries(choices).map(([label, value]) => make("option", { value }, label)));
}
