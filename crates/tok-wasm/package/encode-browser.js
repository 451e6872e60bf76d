import { init } from "./encode-core.js";

await init(await fetch(new URL("tok_encode_bg.wasm", import.meta.url)));
export * from "./encode-core.js";
