// playground.mjs OUT STYLE VOCABULARY... makes the one file of the playground. It runs beside the page's sources and the
// installed package.

import { readFileSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
import { gzipSync } from "node:zlib";
import { buildSync } from "esbuild";

const [out, style, ...vocabularies] = process.argv.slice(2);
const options = { bundle: true, minify: true, write: false, loader: { ".wasm": "binary" } };
/** @param {string} file */
const bundle = (file) => buildSync({ ...options, entryPoints: [file] }).outputFiles[0].text;
const data = vocabularies.map((file) => {
  const base64 = gzipSync(readFileSync(file)).toString("base64");
  return `<script type="text/plain" data-vocabulary="${basename(file, ".tok")}">${base64}</script>`;
});
data.push(`<script type="text/plain" id="worker">${bundle("worker.js")}</script>`, `<script>${bundle("page.js")}</script>`);
const page = readFileSync("index.html", "utf8").replace("/*TOKENS.CSS*/", () => readFileSync(style, "utf8"));
writeFileSync(out, page.replace("<!--DATA-->", () => data.join("\n")));
