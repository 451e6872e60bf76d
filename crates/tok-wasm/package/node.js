import { readFileSync } from "node:fs";
import { init } from "./core.js";

await init(readFileSync(new URL("tok_bg.wasm", import.meta.url)));
export * from "./core.js";
