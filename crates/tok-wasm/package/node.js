// In Node every entry is the whole package. It awaits nothing, so that `require` can load it.

import { readFileSync } from "node:fs";
import { offer } from "./modules.js";
import * as module from "./tok_chat.js";

module.initSync({ module: readFileSync(new URL("tok_chat_bg.wasm", import.meta.url)) });
offer(module);
export * from "./chat-core.js";
