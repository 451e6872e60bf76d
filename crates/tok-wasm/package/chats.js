// The public form of src/chat.rs. chat.d.ts describes it.

import { flag, json, options, string, strings } from "./checks.js";
import { current, lacking } from "./modules.js";
import { innerOf } from "./tokenizer.js";

const MAKING = {
  template: string,
  templateName: string,
  generationPrompt: flag,
  joinParts: flag,
  asGiven: flag,
  allowedSpecial: strings,
  variables: (/** @type {unknown} */ all) =>
    Object.entries(JSON.parse(json(all, "variables"))).flatMap(([name, value]) => [name, JSON.stringify(value)]),
};

export class Chat {
  /** @type {import("./tok_chat.js").InnerChat | undefined} */
  #made;

  /** @param {unknown} tokenizer @param {object} [given] */
  constructor(tokenizer, given) {
    const { Inner, InnerChat } = current();
    const inner = innerOf(tokenizer);
    if (!InnerChat || !(inner instanceof Inner)) throw lacking("Chat", "tok-tokenizer/chat");
    const making = options(given, MAKING);
    this.#made = new InnerChat(inner, making, making.variables ?? [], making.allowedSpecial ?? []);
  }

  get #inner() {
    if (!this.#made) throw new Error("the chat has been freed");
    return this.#made;
  }

  /** @param {unknown} dialogue */
  render(dialogue) {
    return this.#inner.render(json(dialogue, "the dialogue"));
  }

  /** @param {unknown} dialogue */
  encode(dialogue) {
    const both = this.#inner.encode(json(dialogue, "the dialogue"));
    return { ids: both.slice(0, both.length / 2), assistantMask: Uint8Array.from(both.subarray(both.length / 2)) };
  }

  free() {
    this.#made?.free();
    this.#made = undefined;
  }
}
