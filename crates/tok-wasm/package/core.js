// The public form of src/lib.rs. WebAssembly would turn any value into a number without a word, so each is checked here.

import start, { Inner } from "./tok.js";

/** @param {BufferSource | Response | WebAssembly.Module} wasm */
export async function init(wasm) {
  await start({ module_or_path: wasm });
}

/** @param {unknown} text */
function string(text) {
  if (typeof text !== "string") throw new TypeError(`expected a string, and not ${typeof text}`);
  return text;
}

/** @param {unknown} value */
function whole(value, name = "an id") {
  if (typeof value === "number" && value >>> 0 === value) return value;
  throw new RangeError(`${name} is ${String(value)}, and not a whole number from 0 to 2^32 - 1`);
}

/** @param {Iterable<number>} ids */
function array(ids) {
  if (typeof ids?.[Symbol.iterator] !== "function") throw new TypeError("expected a list of ids");
  return ids instanceof Uint32Array ? ids : Uint32Array.from(ids, (id) => whole(id));
}

export class Tokenizer {
  #inner;

  /** @param {Uint8Array | ArrayBuffer} bytes @param {{pattern?: string}} options */
  constructor(bytes, { pattern } = {}) {
    if (!(bytes instanceof Uint8Array || bytes instanceof ArrayBuffer)) {
      throw new TypeError("expected a file's bytes, as a Uint8Array or an ArrayBuffer");
    }
    this.#inner = new Inner(bytes instanceof Uint8Array ? bytes : new Uint8Array(bytes), pattern && string(pattern));
  }

  get vocabSize() {
    return this.#inner.vocab_size();
  }

  /** @param {number} id */
  idToToken(id) {
    return this.#inner.id_to_token(whole(id));
  }

  /** @param {string} text */
  encode(text, { addSpecialTokens = true, splitSpecialTokens = false } = {}) {
    return this.#inner.encode(string(text), addSpecialTokens, splitSpecialTokens);
  }

  /** @param {string} text */
  encodeWithOffsets(text, { addSpecialTokens = true, splitSpecialTokens = false } = {}) {
    const both = this.#inner.encode_with_offsets(string(text), addSpecialTokens, splitSpecialTokens);
    return { ids: both.subarray(0, both.length / 3), offsets: both.subarray(both.length / 3) };
  }

  /** @param {string} text */
  count(text, { addSpecialTokens = true, splitSpecialTokens = false } = {}) {
    return this.#inner.count(string(text), addSpecialTokens, splitSpecialTokens);
  }

  /** @param {Iterable<number>} ids */
  decode(ids, { skipSpecialTokens = false } = {}) {
    return this.#inner.decode(array(ids), skipSpecialTokens);
  }

  /** @param {{prompt?: Iterable<number>, skipSpecialTokens?: boolean}} options */
  decodeStream({ prompt = [], skipSpecialTokens = false } = {}) {
    const stream = this.#inner.stream(array(prompt), skipSpecialTokens);
    return { push: (/** @type {number} */ id) => stream.push(whole(id)), flush: () => stream.flush() };
  }

  /** @param {string} text @param {number} maxTokens @param {import("./core.js").ChunkOptions} options */
  chunks(text, maxTokens, { overlap = 0, structure, addSpecialTokens = true, splitSpecialTokens = false } = {}) {
    const [most, shared] = [whole(maxTokens, "maxTokens"), whole(overlap, "overlap")];
    const json = this.#inner.chunks(string(text), most, shared, structure && string(structure), addSpecialTokens, splitSpecialTokens);
    /** @type {[number, number, number, string[]][]} */
    const rows = JSON.parse(json);
    return rows.map(([start, end, count, headings]) => ({ text: text.slice(start, end), start, end, count, headings }));
  }

  free() {
    this.#inner.free();
  }
}
