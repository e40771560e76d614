// Names as they are shown, and as they are searched.

/** @type {Map<string, string>} */
let shortNames = new Map();

function showsWholeNames() {
  return address.get("names") === "whole";
}

/** @param {string} name */
function shownName(name) {
  return (!showsWholeNames() && shortNames.get(name)) || name;
}

/** It goes back only to the last "*", so no pattern takes long.
 * @param {string} glob @param {string} text */
function matchesGlob(glob, text) {
  let at = 0, star = -1, resume = 0;
  for (let i = 0; i < text.length;) {
    if (glob[at] === "*") [star, resume] = [at++, i];
    else if (glob[at] === "?" || glob[at] === text[i]) [at, i] = [at + 1, i + 1];
    else if (star < 0) return false;
    else [at, i] = [star + 1, ++resume];
  }
  return /^\**$/.test(glob.slice(at));
}

/** @typedef {string | number | null | undefined | false} Searched */

/** Matches a part of a text, or the whole of it as a glob, in either case. A name matches both
 * whole and shortened.
 * @param {string} filter @returns {(text: Searched) => boolean} */
function matcher(filter) {
  const pattern = filter.trim().toLowerCase(), isGlob = /[*?]/.test(pattern);
  /** @param {string} text */
  const test = (text) => {
    const lower = printable(text).toLowerCase();
    return lower.includes(pattern) || (isGlob && matchesGlob(pattern, lower));
  };
  return (text) => !!text && [String(text), shownName(String(text))].some(test);
}
