// Whatever comes from the user or a file is only ever set as text.

/** @param {ParentNode} parent @param {string} selector @returns {any} */
export const find = (parent, selector) => parent.querySelector(selector);

/** Shows control characters, and those that would reorder the page. @param {string} text */
export function visible(text) {
  return text.replace(/[^\P{Cc}\n\t]|[\u202A-\u202E\u2066-\u2069]/gu, (it) => `\\u{${it.charCodeAt(0).toString(16)}}`);
}
