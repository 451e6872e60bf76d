// The installed package and the playground. cases.json has tokenizer files, texts, and the reference's ids for them.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { Tokenizer } from "tok-tokenizer";

const { texts, files } = JSON.parse(readFileSync("cases.json", "utf8"));
const gpt2 = new Tokenizer(readFileSync(files[0].path));

test("each file gives the reference's ids", () => {
  for (const { path, ids } of files) {
    const tokenizer = new Tokenizer(readFileSync(path));
    assert.deepEqual(texts.map((text) => [...tokenizer.encode(text)]), ids, path);
    assert.deepEqual(texts.map((text) => tokenizer.count(text)), ids.map((it) => it.length), path);
    tokenizer.free();
  }
});

test("offsets and chunks count UTF-16 units, and streams give whole characters", () => {
  const text = "\uFEFF🦀 é\uD800 world";
  const { ids, offsets } = gpt2.encodeWithOffsets(text);
  assert.deepEqual([ids.at(-1), text.slice(...offsets.slice(-2))], [995, " world"]);
  const stream = gpt2.decodeStream();
  assert.equal([...ids].map(stream.push).join("") + stream.flush(), text.toWellFormed());
  assert.equal(gpt2.decode([...ids, 50256], { skipSpecialTokens: true }), text.toWellFormed());
  const chunks = gpt2.chunks("# 🦀\n\nOne.\n\n# B\n\nTwo.", 11, { structure: "markdown" });
  assert.deepEqual(chunks.map((it) => [it.text, it.headings]), [["# 🦀\n\nOne.\n\n", ["🦀"]], ["# B\n\nTwo.", ["B"]]]);
});

test("bad input throws, and the tokenizer goes on", () => {
  assert.throws(() => new Tokenizer(new TextEncoder().encode("<html>")), /\w+ \w+/);
  assert.throws(() => new Tokenizer("tokenizer.json"), TypeError);
  assert.throws(() => gpt2.encode(5), TypeError);
  for (const id of [-100, 1.5, "7", 99999]) assert.throws(() => gpt2.decode([id]), new RegExp(String(id)));
  assert.throws(() => gpt2.chunks("a", 0), /no room/);
  assert.equal(gpt2.decode([15496]), "Hello");
});

test("the playground", async (t) => {
  const browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium" });
  t.after(() => browser.close());
  const page = await browser.newPage({ viewport: { width: 1000, height: 620 } });
  const faults = [];
  page.on("pageerror", (error) => faults.push(error)).on("request", (it) => /^(file|blob):/.test(it.url()) || faults.push(it.url()));
  await page.goto(pathToFileURL("playground.html").href);
  const [left, right] = [0, 1].map((at) => page.locator("section").nth(at));
  const shows = (column, selector, text) => column.locator(selector).filter({ hasText: text }).waitFor();
  const shoot = (name) => process.env.SCREENSHOTS && page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}.png` });
  await Promise.all([left, right].map((it) => shows(it, "output", "tokens")));
  await shoot("wide");

  await page.fill("textarea", "Hello, world");
  await Promise.all([shows(left, "dd", /^13225 11 2375$/), shows(right, "dd", /^15496 11 995$/)]);
  await right.locator("input").setInputFiles({ name: "<b>.json", mimeType: "text/plain", buffer: Buffer.from("<html>") });
  await shows(right, "[role=alert]", /^<b>\.json: \w/);
  await page.setViewportSize({ width: 360, height: 700 });
  await shoot("narrow");
  const dataTransfer = await page.evaluateHandle(() => {
    const transfer = new DataTransfer();
    transfer.items.add(new File(["[UNK]\nhello\n##s\n"], "vocab.txt"));
    return transfer;
  });
  await right.dispatchEvent("drop", { dataTransfer });
  await shows(right, "dd", /^1 0 0$/);

  const markup = `<img src=x onerror="alert(1)"></p>${"x".repeat(300)}`;
  await page.fill("textarea", markup);
  await shows(left, "p", markup);
  assert.equal(await page.locator("img, b").count(), 0);
  assert.ok(await page.evaluate(() => document.querySelector("main").scrollWidth <= innerWidth));

  await page.locator("textarea").evaluate((it) => {
    it.value = "Hello, world\n".repeat(80_000);
    it.dispatchEvent(new Event("input"));
  });
  await shows(left, "output", "320,000 tokens");
  assert.equal(await left.locator("span").count(), 2000);
  await left.getByText("Show more").click();
  await left.locator("span").nth(3999).waitFor();
  assert.deepEqual(faults, []);
});
