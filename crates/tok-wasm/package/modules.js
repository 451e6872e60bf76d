// Which of the package's three modules new tokenizers live in. Each has all that the smaller ones have, so it is the
// largest that has been loaded. A program can then mix the entries' classes.

/** @typedef {typeof import("./tok_chat.js")} Module */

/** @type {Module | undefined} */
let largest;

/** @param {any} module One that has been initialized. */
export function offer(module) {
  const size = (/** @type {object} */ exports) => Object.keys(exports).length;
  if (!largest || size(module) > size(largest)) largest = module;
}

/** @param {any} module The JavaScript that goes with `wasm`. @param {unknown} wasm */
export async function load(module, wasm) {
  await module.default({ module_or_path: wasm });
  offer(module);
}

export function current() {
  if (!largest) throw new Error("no module is loaded yet; await init(wasm) first");
  return largest;
}

/** @param {string} what @param {string} entry */
export function lacking(what, entry) {
  return new Error(`${what} needs the module of "${entry}"; import that before making the tokenizer`);
}
