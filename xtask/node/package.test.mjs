// The installed package in Node. cases.json has tokenizer files, texts, and the references' results for them.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { Chat, Tokenizer } from "tok-tokenizer";

const { texts, files, models } = JSON.parse(readFileSync("cases.json", "utf8"));
const contents = (model) => Object.entries(model.files).map(([name, path]) => [name, readFileSync(path)]);
const bert = Tokenizer.fromFiles(Object.fromEntries(contents(models.bert)));
const smol = Tokenizer.fromFiles(new Map(contents(models.smol)));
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

test("an option that isn't one throws, as does one of the wrong type", () => {
  const wrong = { split_special_tokens: true };
  const calls = [
    () => gpt2.encode("a", wrong),
    () => gpt2.encodeWithOffsets("a", wrong),
    () => gpt2.count("a", wrong),
    () => gpt2.chunks("a", 5, wrong),
    () => bert.encodeBatch(["a"], wrong),
  ];
  for (const call of calls) assert.throws(call, /no option split_special_tokens; write splitSpecialTokens/);
  assert.throws(() => gpt2.decode([1], { skip: true }), /no option skip; choose from skipSpecialTokens/);
  assert.throws(() => gpt2.decodeStream({ stops: ["a"] }), /no option stops/);
  assert.throws(() => Tokenizer.fromFiles({}, { regex: "a" }), /no option regex/);
  assert.throws(() => new Chat(smol, { generation_prompt: true }), /write generationPrompt/);
  assert.throws(() => gpt2.encode("a", { splitSpecialTokens: "false" }), /must be true or false/);
  assert.throws(() => bert.encodeBatch(["a"], { padSide: "up" }), /padSide is "up"; choose from left, right/);
  assert.throws(() => gpt2.encodeBatch(["a"]), /padId is needed/);
  assert.throws(() => bert.encodeBatch("abc"), /must be a list/);
  assert.equal(gpt2.count("<|endoftext|>", { splitSpecialTokens: true, addSpecialTokens: undefined }), 7);
});

test("a model's files bring its special ids and its length", () => {
  for (const [tokenizer, { ids }] of [[bert, models.bert], [smol, models.smol]]) {
    for (const [name, id] of Object.entries(ids)) assert.equal(tokenizer[name], id ?? undefined, name);
  }
  assert.deepEqual([bert.maxLength, bert.unkId, gpt2.unkId], [512, 100, undefined]);
  assert.deepEqual(gpt2.specialTokens, { "<|endoftext|>": 50256 });
  assert.deepEqual([gpt2.tokenToId("Ġworld"), gpt2.tokenToId(" world")], [995, undefined]);
  assert.equal(Buffer.from(gpt2.tokenBytes(995)).toString(), " world");

  const pair = { "vocab.json": JSON.stringify({ a: 0, b: 1, ab: 2, Ġ: 3 }), "merges.txt": "#version: 0.2\na b\n" };
  assert.deepEqual([...Tokenizer.fromFiles(pair).encode("ab a")], [2, 3, 0]);
  assert.throws(() => Tokenizer.fromFiles({ "vocab.json": pair["vocab.json"] }), /needs its merges.txt/);
  assert.throws(() => Tokenizer.fromFiles({ "tokenizer.json": 5 }), /tokenizer.json must be its bytes/);
});

test("padded batches are transformers', and their rows decode", () => {
  for (const { texts, options, ...wanted } of models.bert.batches) {
    const batch = bert.encodeBatch(texts, options);
    const tensor = (rows) => BigInt64Array.from(rows.flat(), BigInt);
    assert.deepEqual(batch.shape, [wanted.input_ids.length, wanted.input_ids[0].length]);
    assert.deepEqual(batch.inputIds, tensor(wanted.input_ids));
    assert.deepEqual(batch.attentionMask, tensor(wanted.attention_mask));
    assert.deepEqual(batch.typeIds, tensor(wanted.token_type_ids));
    assert.deepEqual([...batch.inputs], wanted.overflow_to_sample_mapping ?? [0, 1]);
  }
  const { inputIds, dropped } = bert.encodeBatch(["green tea is good"], { maxLength: 4 });
  assert.deepEqual([bert.decode(inputIds, { skipSpecialTokens: true }), ...dropped], ["green tea", 2]);
  assert.throws(() => bert.decode(BigInt64Array.of(-100n)), /-100/);
});

test("a stream ends before a stop string", () => {
  const stream = gpt2.decodeStream({ stop: ["never", "o, w"] });
  assert.deepEqual([stream.push(15496n), stream.push(11), stream.stoppedBy], ["Hell", "", undefined]);
  assert.deepEqual([stream.push(995), stream.flush(), stream.stoppedBy], ["", "", "o, w"]);
  assert.throws(() => gpt2.decodeStream({ stop: "" }), /empty/);
});

test("a part of a table has its header", () => {
  const [header, row] = ["|é|b|\n|-|-|\n", "|🦀|1|\n"];
  const chunks = gpt2.chunks(header + row.repeat(9), 40, { structure: "markdown", tableHeaders: true });
  assert.ok(chunks.length > 1 && chunks.every((it) => it.text.startsWith(header) && gpt2.count(it.text) === it.count));
});

test("require() works, also where it can't load an ES module", () => {
  const script = `const { Chat, Tokenizer } = require("tok-tokenizer");
    console.log(typeof Chat, ...new Tokenizer(fs.readFileSync(process.argv[1])).encode("Hello"));`;
  const older = process.features.require_module ? ["--no-experimental-require-module"] : [];
  for (const flags of [[], older]) {
    assert.equal(execFileSync(process.execPath, [...flags, "--eval", script, files[0].path]).toString(), "function 15496\n");
  }
});

test("a dialogue has transformers' ids, and a mask", () => {
  const chat = new Chat(smol, { generationPrompt: true });
  const { ids, assistantMask } = chat.encode(models.smol.messages);
  assert.deepEqual([chat.render(models.smol.messages), [...ids]], [models.smol.text, models.smol.prompt]);
  assert.equal(smol.decode(ids.filter((_, at) => assistantMask[at])), "Sencha.<|im_end|>");
  assert.throws(() => new Chat(gpt2), /template/);
});

test("a request is counted, and trimmed by whole turns", () => {
  const { messages, prompt, lastTurn } = models.smol;
  const chat = new Chat(smol);
  const request = { model: "any", temperature: 0, messages };
  assert.deepEqual([[...chat.prompt(request)], chat.count(request)], [prompt, prompt.length]);
  const maxTokens = prompt.length - 1;
  assert.deepEqual([...chat.prompt(request, { maxTokens })], lastTurn);
  const kept = chat.ranges(request, { maxTokens }).map((it) => it && smol.decode(lastTurn.slice(...it)));
  assert.deepEqual(kept, ["<|im_start|>system\nBe brief.<|im_end|>\n", null, null, "<|im_start|>user\nAnd black?<|im_end|>\n"]);
  assert.throws(() => chat.prompt(request, { maxTokens: 5 }), /the budget is 5/);
  assert.throws(() => chat.prompt(request, { max_tokens: 5 }), /write maxTokens/);
  assert.throws(() => chat.prompt("Hello"), TypeError);
});

test("a template has the request's options and a clock, and can't take the module down", () => {
  const messages = [{ role: "user", content: "Hi" }];
  const chat = new Chat(smol, { template: "{{ strftime_now('%Y') }} {{ a }}{{ b }} {{ messages[0].content }}", variables: { a: 1 } });
  const ids = chat.prompt({ messages, chat_template_kwargs: { b: "x" } }, { now: new Date(Date.UTC(2031, 4, 4)) });
  assert.equal(smol.decode(ids), "2031 1x Hi");
  assert.match(smol.decode(chat.prompt(messages)), /^2\d{3} 1 Hi$/);
  const endless = "{% macro f(n) %}{{ [f(n + 1)] | join }}{% endmacro %}{{ f(0) }}";
  assert.throws(() => new Chat(smol, { template: endless }).prompt(messages), /chat template/);

  const warnings = [];
  const lossy = new Chat(smol, { template: "{{ messages[0].content }}", asGiven: true, onWarning: (it) => warnings.push(it) });
  assert.equal(smol.decode(lossy.prompt(models.smol.messages)), "Be brief.");
  assert.ok(warnings.length > 0);
});

test("a reply is parsed, whole and streamed", () => {
  const chat = new Chat(smol, { template: readFileSync("tools.jinja", "utf8") });
  const tools = [{ type: "function", function: { name: "brew", parameters: { properties: { cups: { type: "integer" } } } } }];
  const prompt = chat.prompt({ messages: [{ role: "user", content: "Tea?" }], tools });
  const reply = smol.encode('<think>Green.</think>Yes 🍵<call>{"name": "brew", "arguments": {"cups": 2}}</call><|im_end|>');
  const message = chat.parse(BigInt64Array.from(reply, BigInt), { prompt, tools });
  assert.deepEqual([message.reasoning_content, message.content], ["Green.", "Yes 🍵"]);
  assert.deepEqual(message.tool_calls.map((it) => it.function), [{ name: "brew", arguments: { cups: 2 } }]);

  const parser = chat.parser({ prompt, tools, openai: true });
  const deltas = [...reply].flatMap(parser.push).concat(parser.finish());
  assert.equal(deltas.map((it) => it.content ?? "").join(""), "Yes 🍵");
  const [call] = deltas.flatMap((it) => it.tool_calls ?? []);
  assert.deepEqual([call.index, JSON.parse(call.function.arguments), parser.finishReason], [0, { cups: 2 }, "tool_calls"]);
  assert.deepEqual(chat.parse(reply.slice(0, -1), { prompt, tools }).problems, ["cut_off"]);

  const stopping = chat.parser({ prompt, stop: " 🍵" });
  reply.forEach((id) => stopping.push(id));
  stopping.finish();
  assert.deepEqual([stopping.message.content, stopping.stoppedBy], ["Yes", " 🍵"]);
});
