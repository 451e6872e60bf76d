import { load } from "./modules.js";
import * as module from "./tok_chat.js";

export { Chat } from "./chats.js";
export { Tokenizer } from "./tokenizer.js";
export const init = (/** @type {unknown} */ wasm) => load(module, wasm);
