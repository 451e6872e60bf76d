import { init } from "./chat-core.js";

await init(await fetch(new URL("tok_chat_bg.wasm", import.meta.url)));
export * from "./chat-core.js";
