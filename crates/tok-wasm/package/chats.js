// The public form of src/chat.rs and src/parser.rs. chat.d.ts describes it.

import { callback, flag, ids, json, options, stops, string, strings, whole } from "./checks.js";
import { current, lacking } from "./modules.js";
import { innerOf } from "./tokenizer.js";

const MAKING = {
  template: string,
  templateName: string,
  responseTemplate: json,
  onWarning: callback,
  generationPrompt: flag,
  joinParts: flag,
  asGiven: flag,
  allowedSpecial: strings,
  variables: (/** @type {unknown} */ all) =>
    Object.entries(JSON.parse(json(all, "variables"))).flatMap(([name, value]) => [name, JSON.stringify(value)]),
};

const COUNTING = { now: (/** @type {unknown} */ now) => (now instanceof Date ? now.toISOString() : string(now, "now")) };
const PROMPTING = { ...COUNTING, maxTokens: whole };
const PARSING = { prompt: ids, tools: (/** @type {unknown} */ tools) => json(tools ?? [], "tools"), openai: flag };

export class Chat {
  /** @type {import("./tok_chat.js").InnerChat | undefined} */
  #made;
  #onWarning;

  /** @param {unknown} tokenizer @param {object} [given] */
  constructor(tokenizer, given) {
    const { Inner, InnerChat } = current();
    const inner = innerOf(tokenizer);
    if (!InnerChat || !(inner instanceof Inner)) throw lacking("Chat", "tok-tokenizer/chat");
    const making = options(given, MAKING);
    this.#onWarning = making.onWarning ?? console.warn;
    this.#made = new InnerChat(inner, making, making.variables ?? [], making.allowedSpecial ?? []);
  }

  get #inner() {
    if (!this.#made) throw new Error("the chat has been freed");
    return this.#made;
  }

  /** Tells of the last call's warnings, and gives its result. @template T @param {T} result */
  #warned(result) {
    for (const warning of this.#inner.take_warnings()) this.#onWarning(warning);
    return result;
  }

  /** @param {unknown} request @param {object} [given] */
  prompt(request, given) {
    return this.#warned(this.#inner.prompt(json(request, "the request"), options(given, PROMPTING)));
  }

  /** @param {unknown} request @param {object} [given] */
  count(request, given) {
    return this.prompt(request, options(given, COUNTING)).length;
  }

  /** @param {unknown} request @param {object} [given] */
  ranges(request, given) {
    return JSON.parse(this.#warned(this.#inner.ranges(json(request, "the request"), options(given, PROMPTING))));
  }

  /** @param {unknown} reply @param {object} [given] */
  parse(reply, given) {
    const parsing = options(given, PARSING);
    return JSON.parse(this.#inner.parse(ids(reply), parsing.prompt ?? new Uint32Array(), parsing));
  }

  /** @param {object} [given] */
  parser(given) {
    const parsing = options(given, { ...PARSING, stop: stops });
    const parser = this.#inner.parser(parsing.prompt ?? new Uint32Array(), parsing.stop ?? [], parsing);
    return {
      push: (/** @type {number} */ id) => parser.push(whole(id)).map((it) => JSON.parse(it)),
      finish: () => parser.finish().map((it) => JSON.parse(it)),
      get message() {
        return JSON.parse(parser.message());
      },
      get finishReason() {
        return parser.finish_reason();
      },
      get stoppedBy() {
        return parser.stopped_by();
      },
    };
  }

  /** @param {unknown} dialogue */
  render(dialogue) {
    return this.#warned(this.#inner.render(json(dialogue, "the dialogue")));
  }

  /** @param {unknown} dialogue */
  encode(dialogue) {
    const both = this.#warned(this.#inner.encode(json(dialogue, "the dialogue")));
    return { ids: both.slice(0, both.length / 2), assistantMask: Uint8Array.from(both.subarray(both.length / 2)) };
  }

  free() {
    this.#made?.free();
    this.#made = undefined;
  }
}
