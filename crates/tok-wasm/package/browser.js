import { init } from "./core.js";

await init(await fetch(new URL("tok_bg.wasm", import.meta.url)));
export * from "./core.js";
