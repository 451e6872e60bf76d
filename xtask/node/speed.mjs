// speed.mjs WHO VOCABULARY FILE TEXTS prints the seconds for encoding each text once, and the number of ids. NUL ends each text.

import { readFileSync } from "node:fs";

const [who, vocabulary, file, path] = process.argv.slice(2);
/** @type {Record<string, () => Promise<(text: string) => ArrayLike<number>>>} */
const contestants = {
  async tok() {
    const tokenizer = new (await import("tok-tokenizer")).Tokenizer(readFileSync(file));
    return (text) => tokenizer.encode(text);
  },
  async tiktoken() {
    const encoding = (await import("tiktoken")).get_encoding(/** @type {any} */ (vocabulary));
    return (text) => encoding.encode(text, "all");
  },
  async "gpt-tokenizer"() {
    const { encode } = await import(`gpt-tokenizer/encoding/${vocabulary}`);
    return (text) => encode(text, { allowedSpecial: "all" });
  },
  async "@huggingface/tokenizers"() {
    const tokenizer = new (await import("@huggingface/tokenizers")).Tokenizer(JSON.parse(readFileSync(file, "utf8")), {});
    return (text) => tokenizer.encode(text).ids;
  },
};
const [encode, texts] = [await contestants[who](), readFileSync(path, "utf8").split("\0")];
encode("Loading ends with the first call.");
const start = performance.now();
const count = texts.reduce((sum, text) => sum + encode(text).length, 0);
console.log((performance.now() - start) / 1e3, count);
