// One column's tokenizer, off the page's thread. It answers each message with what to show, or with an error.

import { Chat, init, Tokenizer } from "tok-tokenizer/chat/core";
import wasm from "tok-tokenizer/tok_chat_bg.wasm";
import { decoded, stretchesOf } from "./stretches.js";

/** @typedef {{base64: string} | {files: File[], pattern?: string}} Source */
/** @typedef {{text: string, isChat: boolean, most: number}} Question */

/** A folder's other large files, which are never read. */
const WEIGHTS = /\.(safetensors|bin|pt|pth|ckpt|h5|msgpack|ot|onnx|onnx_data|tflite|npz)$/;
/** A GGUF file's tokenizer comes first, and its weights would not fit in memory. */
const GGUF_HEAD = 128 << 20;

const ready = init(wasm);
/** It stays until another has loaded. @type {Tokenizer} */
let tokenizer;

/** @param {File} file */
const read = (file) => file.slice(0, /\.gguf$/i.test(file.name) ? GGUF_HEAD : undefined).arrayBuffer();

/** @param {Source} source */
async function open(source) {
  if ("base64" in source) {
    const zipped = new Blob([Uint8Array.from(atob(source.base64), (it) => it.charCodeAt(0))]).stream();
    return new Tokenizer(await new Response(zipped.pipeThrough(new DecompressionStream("gzip"))).arrayBuffer());
  }
  const { files, pattern } = source;
  const wanted = files.filter((file) => !WEIGHTS.test(file.name));
  if (wanted.length === 0) throw new Error("there is no tokenizer here, at most a model's weights");
  if (files.length === 1) return new Tokenizer(await read(files[0]), { pattern });
  const contents = new Map();
  for (const file of wanted) {
    // A browser saves its second tokenizer.json as "tokenizer (1).json".
    const name = file.name.replace(/ ?\(\d+\)(?=\.\w+$)/, "");
    if (contents.has(name)) throw new Error(`two of the files are a ${name}; choose one model's at a time`);
    contents.set(name, await read(file));
  }
  return Tokenizer.fromFiles(contents, { pattern });
}

/** @param {string} json @param {number} most @param {string[]} warnings */
function chatTokens(json, most, warnings) {
  if (!tokenizer.hasChatTemplate) throw new Error("it has no chat template, which a model's tokenizer_config.json brings");
  const dialogue = JSON.parse(json);
  const messages = dialogue?.messages ?? dialogue;
  const generationPrompt = messages?.at?.(-1)?.role !== "assistant";
  const chat = new Chat(tokenizer, { generationPrompt, onWarning: (warning) => warnings.push(warning) });
  try {
    const { ids, assistantMask } = chat.encode(dialogue);
    return { ...decoded(tokenizer, ids.subarray(0, most)), ids, mask: assistantMask };
  } finally {
    chat.free();
  }
}

/** @param {Question} question */
function view({ text, isChat, most }) {
  /** @type {string[]} */
  const warnings = [];
  /** @type {import("./stretches.js").Tokens} */
  const tokens = isChat ? chatTokens(text, most, warnings) : { text, ...tokenizer.encodeWithOffsets(text) };
  const { ids, mask } = tokens;
  const { unkId } = tokenizer;
  return {
    stretches: stretchesOf(tokenizer, tokens, most),
    ids: ids.subarray(0, most).join(" ") + (ids.length > most ? " …" : ""),
    count: ids.length,
    bytes: new TextEncoder().encode(text).length,
    unknown: ids.filter((id) => id === unkId).length,
    masked: mask?.filter(Boolean).length,
    error: warnings.join("; "),
  };
}

/** @typedef {ReturnType<typeof view>} View */

/** @param {MessageEvent<{source: Source} | Question>} event */
onmessage = async ({ data }) => {
  try {
    await ready;
    if ("text" in data) return postMessage(view(data));
    const opened = await open(data.source);
    tokenizer?.free();
    tokenizer = opened;
    postMessage({ vocabSize: tokenizer.vocabSize, hasChatTemplate: tokenizer.hasChatTemplate });
  } catch (error) {
    const message = error instanceof Error ? error.message : String(error);
    // The page puts the name in front.
    postMessage({ error: message.replace(/^(the tokenizer's bytes|the given files|there is no tokenizer `.*?`): /, "") });
  }
};
