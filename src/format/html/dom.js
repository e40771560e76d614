// Building the page. Text only ever becomes a text node or an attribute's value, never markup.

/** @typedef {Node | string | null | undefined | false} Child */
/** @typedef {Record<string, string | number>} Attributes */

const HIDDEN_CHARACTERS = /[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/g;

/** Spells out the characters that would vanish, or reorder their neighbours.
 * @param {string} text */
function printable(text) {
  return text.replace(HIDDEN_CHARACTERS, (character) => {
    const code = character.charCodeAt(0).toString(16);
    return code.length > 2 ? "\\u" + code.padStart(4, "0") : "\\x" + code.padStart(2, "0");
  });
}

/** Replaces a node's children.
 * @template {Element} E
 * @param {E} node @param {Child[]} children */
function fill(node, children) {
  node.replaceChildren();
  for (const child of children)
    if (child) node.append(typeof child === "string" ? printable(child) : child);
  return node;
}

/** @template {Element} E
 * @param {E} node @param {Attributes} attributes */
function setAttributes(node, attributes) {
  for (const [name, value] of Object.entries(attributes))
    node.setAttribute(name, printable(String(value)));
  return node;
}

/** @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag @param {Attributes} attributes @param {Child[]} children */
function html(tag, attributes = {}, ...children) {
  return fill(setAttributes(document.createElement(tag), attributes), children);
}

/** @param {string} tag @param {Attributes} attributes @param {Child[]} children */
function svg(tag, attributes = {}, ...children) {
  const node = document.createElementNS(byId("logo").namespaceURI, tag);
  return fill(setAttributes(node, attributes), children);
}

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} label @param {() => void} action */
function button(label, action) {
  const node = html("button", { type: "button", class: "control" }, label);
  node.addEventListener("click", action);
  return node;
}

/** As an ID, or a word in the address.
 * @param {string} title */
function slug(title) {
  return title.toLowerCase().replace(/[ /]+/g, "-");
}

/** @param {string} label @param {string} value @param {(text: string) => void} changed */
function searchBox(label, value, changed) {
  const input = html("input", {
    type: "search", placeholder: label, "aria-label": label, autocapitalize: "off",
    spellcheck: "false", title: "A part of a name, or a glob with * and ?",
  });
  input.value = value;
  input.addEventListener("input", () => changed(input.value));
  return input;
}

/** Its choice is kept in the address, under `prefix` and its label.
 * @param {string} prefix @param {string} label @param {string[]} choices
 * @param {() => void} changed */
function chooser(prefix, label, choices, changed, first = 0) {
  const select = html("select", { class: "control", "aria-label": label });
  const key = prefix + slug(label), recalled = choices.map(slug).indexOf(address.get(key) ?? "");
  fill(select, choices.map((choice) => html("option", {}, choice)));
  select.selectedIndex = recalled < 0 ? first : recalled;
  select.addEventListener("change", () => {
    remember({ [key]: slug(choices[select.selectedIndex]), [`${prefix}zoom`]: "" }, select);
    changed();
  });
  return select;
}

/** @param {string} title @param {Child[]} children */
function card(title, ...children) {
  return html("div", { class: "card" }, title && html("h3", {}, title), ...children);
}

/** @param {Child[]} children */
function sideBySide(...children) {
  return children.some(Boolean) && html("div", { class: "side-by-side" }, ...children);
}

/** @param {Child[]} children */
function note(...children) {
  return html("p", { class: "note" }, ...children);
}

/** @param {string} text @param {string} meaning */
function tag(text, meaning, kind = "") {
  return html("span", { class: `tag ${kind}`, title: meaning }, text);
}

/** @param {string} what @param {string} option */
function notRecorded(what, option) {
  return html("p", { class: "missing" },
    `This run did not record ${what}. Run it with `, html("code", {}, option), ".");
}

/** Labelled values; those without a value are left out.
 * @param {[string, Child][]} pairs */
function facts(pairs) {
  return fill(html("dl", { class: "facts" }), pairs.map(([label, value]) =>
    value && html("div", {}, html("dt", {}, label), html("dd", {}, value))));
}

/** @param {string} label @param {string} value @param {string} detail */
function tile(label, value, detail, tone = "") {
  return html("div", { class: `tile ${tone}` },
    html("span", {}, label), html("strong", {}, value), html("small", {}, detail));
}

/** Shows the tooltip again where its element has moved to; null if it is at the pointer.
 * @type {(() => void) | null} */
let followElement = null;

/** It stands above the place, to leave what is beneath that in sight.
 * @param {string[]} lines @param {number} x @param {number} y */
function showTooltip(lines, x, y) {
  followElement = null;
  const tooltip = fill(byId("tooltip"), lines.map((line) => html("div", {}, line)));
  tooltip.hidden = false;
  const left = Math.min(x + 14, document.documentElement.clientWidth - tooltip.offsetWidth - 8);
  const top = y - tooltip.offsetHeight - 4;
  tooltip.style.left = `${Math.max(0, left)}px`;
  tooltip.style.top = `${top > 0 ? top : y + 28}px`;
}

/** @param {HTMLElement} node @param {string[]} lines @param {number} x @param {number} y */
function showTooltipOn(node, lines, x, y) {
  const { left, top } = node.getBoundingClientRect();
  showTooltip(lines, left + x, top + y);
  if (node === document.activeElement) followElement = () => showTooltipOn(node, lines, x, y);
}

function hideTooltip() {
  followElement = null;
  byId("tooltip").hidden = true;
}

/** Moving the focus may scroll the page, which must not take away what the key has just shown. */
function scrollTooltip() {
  (followElement ?? hideTooltip)();
}
