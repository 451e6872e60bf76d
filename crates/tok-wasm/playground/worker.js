// One column's tokenizer, off the page's thread. It answers each message with what to show, or with an error.

import { init, Tokenizer } from "tok-tokenizer/core";
import wasm from "tok-tokenizer/tok_bg.wasm";

/** @type {Tokenizer | undefined} */
let tokenizer;
const ready = init(wasm);

/** @param {Tokenizer} tokenizer @param {string} text @param {number} most */
function view(tokenizer, text, most) {
  const { ids, offsets } = tokenizer.encodeWithOffsets(text);
  /** @type {{text: string, about: string[], isAdded?: boolean}[]} */
  const stretches = [];
  let done = 0;
  for (const [at, id] of ids.subarray(0, most).entries()) {
    const [start, end, token, last] = [offsets[2 * at], offsets[2 * at + 1], tokenizer.idToToken(id) ?? "", stretches.at(-1)];
    const about = [`id ${id}  ${token}`];
    if (start === end) {
      stretches.push({ text: end === 0 ? token : "", about, isAdded: true });
    } else if (start < done && last) {
      // Tokens that share a character share a stretch.
      last.text += text.slice(done, end);
      last.about.push(...about);
    } else {
      stretches.push({ text: text.slice(done, start), about: [] }, { text: text.slice(start, end), about });
    }
    done = Math.max(done, end);
  }
  const bytes = new TextEncoder().encode(text).length;
  return { stretches, ids: ids.subarray(0, most).join(" "), count: ids.length, bytes };
}

/** @param {MessageEvent<{text: string, most: number, file?: Blob, base64?: string}>} event */
onmessage = async ({ data: { text, most, file, base64 } }) => {
  try {
    await ready;
    const zipped = base64 && new Blob([Uint8Array.from(atob(base64), (it) => it.charCodeAt(0))]).stream();
    const source = zipped ? new Response(zipped.pipeThrough(new DecompressionStream("gzip"))) : file;
    if (source) {
      tokenizer?.free();
      tokenizer = undefined;
      tokenizer = new Tokenizer(await source.arrayBuffer());
    }
    postMessage(tokenizer ? view(tokenizer, text, most) : {});
  } catch (error) {
    postMessage({ error: error instanceof Error ? error.message : String(error) });
  }
};
