// The playground and the package's entries in each browser that BROWSERS names.

import assert from "node:assert/strict";
import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { basename, dirname, resolve } from "node:path";
import { after, before, describe, test } from "node:test";
import { pathToFileURL } from "node:url";
import { launch } from "puppeteer-core";

const { files, models } = JSON.parse(readFileSync("cases.json", "utf8"));
const LAUNCH = {
  // Chromium's sandbox refuses to run as root.
  chrome: { executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium", args: process.getuid?.() === 0 ? ["--no-sandbox"] : [] },
  firefox: { executablePath: process.env.FIREFOX ?? "/usr/bin/firefox-esr" },
};
const [LEFT, RIGHT] = [1, 2].map((at) => `:is(section, h2):nth-child(${at})`);

/** Writes a file for the page to load, and gives its path. */
function made(path, content) {
  mkdirSync(dirname(`made/${path}`), { recursive: true });
  writeFileSync(`made/${path}`, content);
  return resolve(`made/${path}`);
}

/** What a person can do on the page and see there. */
function person(page) {
  const textsOf = (selector) => page.$$eval(selector, (all) => all.map((it) => it.textContent));
  return {
    textsOf,
    async sees(selector, pattern) {
      const matches = (where, source) => new RegExp(source).test(document.querySelector(where).textContent);
      await page.waitForFunction(matches, { polling: "mutation", timeout: 120_000 }, selector, pattern.source).catch(async () => {
        assert.fail(`${selector} has ${await textsOf(selector)}, and not ${pattern}; ${await textsOf("[role=alert]")}`);
      });
    },
    types: (text) => page.$eval("textarea", (box, value) => Object.assign(box, { value }).dispatchEvent(new Event("input")), text),
    chooses: async (...paths) => (await page.$(`${RIGHT} [type=file]`)).uploadFile(...paths),
    shoots: (name) => process.env.SCREENSHOTS && page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}.png` }),
  };
}

for (const name of process.env.BROWSERS.split(" ")) {
  describe(name, () => {
    const faults = [];
    let browser, page, sees, types, chooses, textsOf, shoots;
    before(async () => {
      browser = await launch({ browser: name, ...LAUNCH[name], defaultViewport: { width: 1000, height: 700 } });
      page = await browser.newPage();
      page.on("pageerror", (error) => faults.push(error));
      page.on("request", (it) => /^(file|blob):/.test(it.url()) || faults.push(it.url()));
      ({ sees, types, chooses, textsOf, shoots } = person(page));
      await page.goto(pathToFileURL("playground.html").href);
    });
    after(() => browser.close());

    test("a file can be chosen again, and only what loaded is listed", async () => {
      await types("Hello, world");
      await sees(`${LEFT} dd`, /^13225 11 2375$/);
      await sees(`${RIGHT} dd`, /^15496 11 995$/);
      const small = made("a/vocab.txt", "[UNK]\nhello\n");
      await chooses(small);
      await sees(`${RIGHT} dd`, /^1 0 0$/);
      await page.select(`${RIGHT} select`, "r50k_base");
      await sees(`${RIGHT} dd`, /^15496 11 995$/);
      assert.equal(await page.$eval(`${RIGHT} [type=file]`, (it) => it.value), "");
      await chooses(small);
      await sees(`${RIGHT} dd`, /^1 0 0$/);
      await chooses(made("b/vocab.txt", "[UNK]\n,\nworld\nhello\n"));
      await sees(`${RIGHT} dd`, /^3 1 2$/);
      await chooses(made("<b>.json", "<html>"));
      await sees(`${RIGHT} [role=alert]`, /^<b>\.json: it is an HTML page/);
      assert.deepEqual((await textsOf(`${RIGHT} option`)).slice(3), ["vocab.txt", "vocab.txt (2)"]);
      assert.match((await textsOf(`${RIGHT} .name`))[0], /^vocab.txt \(2\)/);
    });

    test("several files load together, and a rank file gets its pattern", async () => {
      await types("ab a");
      await chooses(made("vocab.json", '{"a": 0, "b": 1, "ab": 2, "Ġ": 3}'), made("merges.txt", "#version: 0.2\na b\n"));
      await sees(`${RIGHT} dd`, /^2 3 0$/);
      const tokens = [...Array.from({ length: 256 }, (_, byte) => Buffer.of(byte)), Buffer.from("ab")];
      await chooses(made("own.tiktoken", tokens.map((it, rank) => `${it.toString("base64")} ${rank}\n`).join("")));
      await sees(`${RIGHT} [role=alert]`, /give the pattern/);
      await shoots(`${name}-pattern`);
      await page.type(`${RIGHT} [name=pattern]`, "\\S+|\\s");
      await page.click(`${RIGHT} form button`);
      await sees(`${RIGHT} dd`, /^256 32 97$/);
    });

    test("a file that is dropped anywhere loads, and no old result stands meanwhile", async () => {
      const meanwhile = await page.$eval("h1", (title) => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File(["[UNK]\na\n##b\n"], "dropped.txt"));
        title.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, clientX: innerWidth - 50 }));
        return ["h2", "section"].map((it) => document.querySelector(`${it}:nth-child(2) :is(output, dd)`).textContent);
      });
      assert.deepEqual(meanwhile, ["Loading…", ""]);
      await sees(`${RIGHT} dd`, /^1 2 1$/);
    });

    test("text is drawn as typed, and unknown tokens are marked", async () => {
      await chooses(models.bert.files["tokenizer.json"]);
      await types("你好 🦀");
      await sees(`${RIGHT} .details`, /3 unknown/);
      assert.deepEqual(await textsOf(`${RIGHT} .unknown`), ["你", "好", "🦀"]);

      await types("مرحبا tok عالم\n🇯🇵👩‍💻");
      await sees(`${LEFT} p`, /👩‍💻/);
      assert.deepEqual((await textsOf(`${LEFT} p span`)).slice(-2), ["🇯🇵", "👩‍💻"]);
      const lefts = await page.$$eval(`${LEFT} p span`, (all) => all.map((it) => it.getClientRects()[0].left));
      assert.ok(lefts[0] > lefts.at(-4), "the Arabic line runs from right to left");
      await shoots(`${name}-scripts`);

      const markup = `<img src=x onerror="alert(1)"></p>`;
      await types(markup);
      await sees(`${LEFT} p`, /^<img src=x onerror="alert\(1\)"><\/p>$/);
      assert.deepEqual(await textsOf("img, b"), []);
    });

    test("the keyboard reaches each token, with its text and its spelling", async () => {
      await types("Hello, world");
      await sees(`${LEFT} dd`, /^13225 11 2375$/);
      await page.focus(`${LEFT} .pick`);
      for (const key of ["Tab", "ArrowRight", "ArrowRight"]) await page.keyboard.press(key);
      await sees("footer", /^id 2375 +text " world" +spelled Ġworld$/);
    });

    test("messages show as a prompt with its mask", async () => {
      await chooses(...Object.values(models.smol.files));
      await page.waitForSelector("fieldset:not([hidden])");
      await page.click("[value=chat]");
      await types(JSON.stringify(models.smol.messages));
      await sees(`${RIGHT} dd`, new RegExp(`^${models.smol.prompt.join(" ")}$`));
      assert.equal((await textsOf(`${RIGHT} p`))[0].replaceAll("↵", ""), models.smol.text);
      assert.equal((await textsOf(`${RIGHT} .masked`)).join(""), "Sencha.<|im_end|>");
      await sees(`${LEFT} [role=alert]`, /no chat template/);
      await shoots(`${name}-chat`);
      await page.click("[value=text]");
    });

    test("both counts of a long text stay in view on a phone", async () => {
      await page.setViewport({ width: 360, height: 700 });
      await types("Hello, world\n".repeat(80_000) + "x".repeat(300));
      await sees(`${LEFT} output`, /^320,0\d\d tokens/);
      await sees(`${RIGHT} output`, /^320,\d+ tokens/);
      assert.equal((await textsOf(`${LEFT} p span`)).length, 2000);
      await page.$eval(`${LEFT} .more`, (it) => it.click());
      await page.waitForSelector(`${LEFT} p span:nth-of-type(4000)`);
      for (const place of [0, 600, 1e6]) {
        await page.evaluate((top) => scrollTo(0, top), place);
        const boxes = await page.$$eval("output", (all) => all.map((it) => it.getBoundingClientRect().toJSON()));
        assert.ok(boxes.length === 2 && boxes.every((it) => it.top >= 0 && it.bottom <= 700 && it.right <= 360));
        await shoots(`${name}-phone-${place}`);
      }
      assert.ok(await page.evaluate(() => document.querySelector("main").scrollWidth <= innerWidth));
      assert.deepEqual(faults, []);
    });

    test("each entry fetches its own module, and their classes mix", async (t) => {
      const types = { js: "text/javascript", wasm: "application/wasm" };
      const server = createServer(async ({ url }, response) => {
        const path = url === "/gpt2" ? files[0].path : `node_modules/tok-tokenizer/${basename(url)}`;
        response.setHeader("Content-Type", types[url.split(".").at(-1)] ?? "text/html");
        response.end(await readFile(path).catch(() => ""));
      });
      await once(server.listen(0, "127.0.0.1"), "listening");
      t.after(() => server.close().closeAllConnections());
      const site = await browser.newPage();
      await site.goto(`http://127.0.0.1:${server.address().port}/`);
      const found = await site.evaluate(async () => {
        const bytes = await (await fetch("/gpt2")).arrayBuffer();
        const { Tokenizer } = await import("/encode-browser.js");
        const early = new Tokenizer(bytes);
        const refusal = await Promise.resolve().then(() => early.chunks("Hello", 5)).catch(String);
        await import("/browser.js");
        const { count } = new Tokenizer(bytes).chunks("Hello, world", 5)[0];
        const { Chat } = await import("/chat-browser.js");
        const chat = new Chat(new Tokenizer(bytes), { template: "{{ messages[0].content }}" });
        return [[...early.encode("Hello")], refusal, count, chat.render([{ role: "user", content: "Hi" }])];
      });
      assert.match(found.splice(1, 1)[0], /chunks needs the module of "tok-tokenizer"/);
      assert.deepEqual(found, [[15496], 3, "Hi"]);
    });
  });
}
