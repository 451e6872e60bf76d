// From tokens to the stretches of text that are drawn. Tokens that share a character, a flag or a joined emoji share one.

/** @typedef {import("tok-tokenizer/chat/core").Tokenizer} Tokenizer */
/** @typedef {{text: string, about: string[], kinds: string[]}} Stretch `about` has a line for each of its tokens. */
/** @typedef {{text: string, ids: Uint32Array, offsets: ArrayLike<number>, mask?: Uint8Array}} Tokens */

const GRAPHEMES = new Intl.Segmenter();

/** A token's text in quotes, or its bytes if they are not whole characters. @param {Uint8Array} [bytes] */
function textOf(bytes = new Uint8Array()) {
  try {
    return `text ${JSON.stringify(new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes))}`;
  } catch {
    return `bytes ${Array.from(bytes, (byte) => byte.toString(16).toUpperCase().padStart(2, "0")).join(" ")}`;
  }
}

/** @param {Tokenizer} tokenizer @param {Tokens} tokens @param {number} most */
export function stretchesOf(tokenizer, { text, ids, offsets, mask }, most) {
  const graphemes = GRAPHEMES.segment(text);
  /** @type {Stretch[]} */
  const stretches = [];
  let done = 0;
  for (const [at, id] of ids.subarray(0, most).entries()) {
    const start = offsets[2 * at];
    const end = offsets[2 * at + 1];
    const token = tokenizer.idToToken(id) ?? "";
    const notes = [...(id === tokenizer.unkId ? ["unknown"] : []), ...(mask ? [mask[at] ? "masked" : "unmasked"] : [])];
    const about = [`id ${id}`, textOf(tokenizer.tokenBytes(id)), `spelled ${token}`, ...(mask?.[at] ? ["in the mask"] : [])];
    const stretch = { text: "", about: [about.join("   ")], kinds: notes };
    const last = stretches.at(-1);
    if (start === end && (end === 0 || end >= done)) {
      stretches.push({ ...stretch, text: end === 0 ? token : "", kinds: [...notes, "added"] });
      continue;
    }
    const lastGrapheme = graphemes.containing(end - 1);
    const wholeEnd = lastGrapheme ? lastGrapheme.index + lastGrapheme.segment.length : end;
    if (start < done && last) {
      last.text += text.slice(done, wholeEnd);
      last.about.push(...stretch.about);
      last.kinds.push(...notes);
    } else {
      stretches.push({ text: text.slice(done, start), about: [], kinds: [] }, { ...stretch, text: text.slice(start, wholeEnd) });
    }
    done = Math.max(done, wholeEnd);
  }
  return stretches;
}

/** The first ids of a prompt with the text that they decode to, and each one's place in that.
 * @param {Tokenizer} tokenizer @param {Uint32Array} ids */
export function decoded(tokenizer, ids) {
  const stream = tokenizer.decodeStream();
  /** @type {number[]} */
  const offsets = [];
  let text = "";
  for (const id of ids) {
    const start = text.length;
    text += stream.push(id);
    // A token that ends no character is part of the next one.
    offsets.push(start, Math.max(text.length, start + 1));
  }
  return { text: text + stream.flush(), offsets };
}
