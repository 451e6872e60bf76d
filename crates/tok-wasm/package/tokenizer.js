// The public form of src/tokenizer.rs and the files that add to it. encode.d.ts and core.d.ts describe it.

import { bytes, flag, ids, options, stops, string, strings, whole } from "./checks.js";
import { current, lacking } from "./modules.js";

/** @typedef {import("./tok_chat.js").Inner} Inner */

const LOADING = { pattern: string };
const ENCODING = { addSpecialTokens: flag, splitSpecialTokens: flag };
const DECODING = { skipSpecialTokens: flag };
const STREAMING = { ...DECODING, prompt: ids, stop: stops };
const CHUNKING = { ...ENCODING, overlap: whole, structure: string, tableHeaders: flag };
const BATCHING = {
  ...ENCODING,
  seconds: strings,
  maxLength: whole,
  truncate: flag,
  truncateSide: string,
  pairStrategy: string,
  stride: whole,
  padId: whole,
  padSide: string,
  padToMultiple: whole,
  padTo: whole,
  typeIds: flag,
  positionIds: flag,
};

/** For the package's other classes. @type {(tokenizer: unknown) => Inner} */
export let innerOf;

export class Tokenizer {
  /** @type {Inner | undefined} */
  #loaded;

  static {
    innerOf = (tokenizer) => {
      if (tokenizer instanceof Tokenizer) return tokenizer.#inner;
      throw new TypeError("expected a Tokenizer");
    };
  }

  /** @param {unknown} file @param {object} [given] */
  constructor(file, given) {
    const { Inner } = current();
    this.#loaded = file instanceof Inner ? file : new Inner(bytes(file), options(given, LOADING));
  }

  /** @param {any} files @param {object} [given] */
  static fromFiles(files, given) {
    const { InnerFiles } = current();
    if (!InnerFiles) throw lacking("fromFiles", "tok-tokenizer");
    if (typeof files !== "object" || !files || Array.isArray(files) || ArrayBuffer.isView(files)) {
      throw new TypeError("expected an object or a Map with each file's name and its bytes");
    }
    const contents = Array.from(files instanceof Map ? files : Object.entries(files), ([name, content]) => ({
      name: string(name, "a file's name"),
      content: typeof content === "string" ? new TextEncoder().encode(content) : bytes(content, name),
    }));
    const loading = options(given, LOADING);
    const folder = new InnerFiles();
    for (const { name, content } of contents) folder.add(name, content);
    return new Tokenizer(folder.load(loading));
  }

  get #inner() {
    if (!this.#loaded) throw new Error("the tokenizer has been freed");
    return this.#loaded;
  }

  get vocabSize() {
    return this.#inner.vocab_size();
  }

  get bosId() {
    return this.#inner.role_id("bos_token");
  }

  get eosId() {
    return this.#inner.role_id("eos_token");
  }

  get padId() {
    return this.#inner.pad_id();
  }

  get unkId() {
    return this.#inner.unknown_id();
  }

  get specialTokens() {
    return Object.fromEntries(Array.from(this.#inner.special_ids(), (id) => [this.idToToken(id), id]));
  }

  get maxLength() {
    return this.#inner.max_length();
  }

  get hasChatTemplate() {
    return this.#inner.has_chat_template();
  }

  /** @param {number} id */
  idToToken(id) {
    return this.#inner.id_to_token(whole(id));
  }

  /** @param {string} token */
  tokenToId(token) {
    return this.#inner.token_to_id(string(token, "the token"));
  }

  /** @param {number} id */
  tokenBytes(id) {
    return this.#inner.token_bytes(whole(id));
  }

  /** @param {string} text @param {object} [given] */
  encode(text, given) {
    const { addSpecialTokens, splitSpecialTokens } = options(given, ENCODING);
    return this.#inner.encode(string(text), addSpecialTokens, splitSpecialTokens);
  }

  /** @param {string} text @param {object} [given] */
  encodeWithOffsets(text, given) {
    const { addSpecialTokens, splitSpecialTokens } = options(given, ENCODING);
    const both = this.#inner.encode_with_offsets(string(text), addSpecialTokens, splitSpecialTokens);
    return { ids: both.subarray(0, both.length / 3), offsets: both.subarray(both.length / 3) };
  }

  /** @param {string} text @param {object} [given] */
  count(text, given) {
    const { addSpecialTokens, splitSpecialTokens } = options(given, ENCODING);
    return this.#inner.count(string(text), addSpecialTokens, splitSpecialTokens);
  }

  /** @param {Iterable<string>} texts @param {object} [given] */
  encodeBatch(texts, given) {
    if (!this.#inner.encode_batch) throw lacking("encodeBatch", "tok-tokenizer");
    const batching = options(given, BATCHING);
    const batch = this.#inner.encode_batch(strings(texts, "texts"), batching.seconds, batching);
    const { width, input_ids, attention_mask, type_ids, position_ids, inputs, dropped } = batch;
    batch.free();
    return {
      shape: [inputs.length, width],
      inputIds: input_ids,
      attentionMask: attention_mask,
      typeIds: type_ids,
      positionIds: position_ids,
      inputs,
      dropped,
    };
  }

  /** @param {unknown} list @param {object} [given] */
  decode(list, given) {
    return this.#inner.decode(ids(list), options(given, DECODING).skipSpecialTokens ?? false);
  }

  /** @param {object} [given] */
  decodeStream(given) {
    const { prompt = new Uint32Array(), skipSpecialTokens = false, stop = [] } = options(given, STREAMING);
    const stream = this.#inner.stream(prompt, skipSpecialTokens, stop);
    return {
      push: (/** @type {number} */ id) => stream.push(whole(id)),
      flush: () => stream.flush(),
      get stoppedBy() {
        return stream.stopped_by();
      },
    };
  }

  /** @param {string} text @param {number} maxTokens @param {object} [given] */
  chunks(text, maxTokens, given) {
    if (!this.#inner.chunks) throw lacking("chunks", "tok-tokenizer");
    /** @type {[string, number, number, number, string[]][]} */
    const rows = JSON.parse(this.#inner.chunks(string(text), whole(maxTokens, "maxTokens"), options(given, CHUNKING)));
    return rows.map(([header, start, end, count, headings]) => {
      return { text: header + text.slice(start, end), start, end, count, headings };
    });
  }

  free() {
    this.#loaded?.free();
    this.#loaded = undefined;
  }
}
