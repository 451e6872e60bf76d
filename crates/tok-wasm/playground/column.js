// One tokenizer's part of the page: its list, its counts and its tokens.

import { find, visible } from "./dom.js";
import { drawTokens, watchTokens } from "./tokens.js";

/** @typedef {import("./worker.js").Source} Source */

/** How many more tokens to draw at a time. Counts are always for the whole text. */
const PAGE = 2000;
const CANNOT_RUN = "this browser can't run the tokenizer, which needs WebAssembly SIMD";
const workerCode = URL.createObjectURL(new Blob([find(document, "#worker").textContent], { type: "text/javascript" }));

/** @param {number} count */
const number = (count) => count.toLocaleString("en");

export class Column {
  #parts = find(document, "template").content.cloneNode(true);
  heading = find(this.#parts, "h2");
  section = find(this.#parts, "section");
  hasChatTemplate = false;
  #select = find(this.section, "select");
  #form = find(this.section, "form");
  #worker = new Worker(workerCode);
  /** @type {Map<HTMLOptionElement, Source>} */
  #sources = new Map();
  /** The option whose tokenizer the worker has, and its size. @type {HTMLOptionElement | undefined} */
  #loaded;
  #vocabSize = 0;
  /** Why the last choice didn't load. It stands until the next. */
  #refusal = "";
  #most = PAGE;
  /** How many updates have been asked for since the worker was last idle. */
  #asked = 0;
  #page;

  /**
   * @param {[string, Source][]} builtIn @param {number} first The index of the one to start with.
   * @param {{question: () => {text: string, isChat: boolean}, onLoad: () => void}} page
   */
  constructor(builtIn, first, page) {
    this.#page = page;
    for (const [name, source] of builtIn) this.#sources.set(this.#select.appendChild(new Option(name)), source);
    this.#select.selectedIndex = first;
    this.#select.onchange = () => this.#choose();
    const picker = find(this.section, "[type=file]");
    find(this.section, ".pick").onclick = () => picker.click();
    picker.onchange = () => {
      this.open([...picker.files]);
      // Otherwise choosing the same file again is no change.
      picker.value = "";
    };
    find(this.section, ".more").onclick = () => this.update(this.#most + PAGE);
    watchTokens(find(this.section, "p"));
    this.#choose();
  }

  /** Loads files as one tokenizer. @param {File[]} files @param {string} [name] @param {string} [pattern] */
  open(files, name = nameOf(files), pattern = undefined) {
    if (files.length === 0) return;
    const key = JSON.stringify([pattern, files.map((it) => [it.name, it.size, it.lastModified])]);
    const options = [...this.#sources.keys()];
    let option = options.find((it) => it.dataset.key === key);
    if (!option) {
      let label = visible(name);
      for (let copy = 2; options.some((it) => it.text === label); copy++) label = `${visible(name)} (${copy})`;
      option = new Option(label);
      Object.assign(option.dataset, { key, unproven: "" });
      this.#select.append(option);
    }
    this.#sources.set(option, { files, pattern });
    option.selected = true;
    this.#choose();
  }

  #choose() {
    this.#refusal = "";
    this.#form.hidden = true;
    this.#show({ status: "Loading…" });
    this.update();
  }

  /** Brings the column up to date. While the worker is busy, only the latest text and choice are kept. */
  async update(most = PAGE) {
    this.#most = most;
    if (this.#asked++ > 0) return;
    for (let served = 0; served < this.#asked; ) {
      served = this.#asked;
      const chosen = this.#select.selectedOptions[0];
      if (chosen !== this.#loaded) await this.#load(chosen);
      this.#tidy();
      const answer = this.#loaded ? await this.#ask({ ...this.#page.question(), most: this.#most }) : {};
      if (!this.#loaded || this.#loaded.selected) this.#show(answer);
    }
    this.#asked = 0;
  }

  /** @param {object} message @returns {Promise<any>} */
  #ask(message) {
    return new Promise((resolve) => {
      this.#worker.onmessage = ({ data }) => resolve(data);
      this.#worker.onerror = () => resolve({ error: CANNOT_RUN });
      this.#worker.postMessage(message);
    });
  }

  /** @param {HTMLOptionElement} option */
  async #load(option) {
    const source = /** @type {Source} */ (this.#sources.get(option));
    const { error, vocabSize, hasChatTemplate } = await this.#ask({ source });
    if (!error) {
      delete option.dataset.unproven;
      this.#loaded = option;
      this.#vocabSize = vocabSize;
      this.hasChatTemplate = hasChatTemplate;
      this.#page.onLoad();
    } else if (option.selected) {
      this.#refusal = `${option.text}: ${visible(error)}`;
      if ("files" in source && (source.pattern || error.includes("give the pattern"))) this.#askForPattern(source.files);
      this.#select.selectedIndex = this.#loaded?.index ?? 0;
    }
  }

  /** Takes out of the list what failed to load, or was given up before it had. */
  #tidy() {
    for (const it of this.#select.querySelectorAll("[data-unproven]:not(:checked)")) {
      this.#sources.delete(it);
      it.remove();
    }
  }

  /** @param {File[]} files */
  #askForPattern(files) {
    this.#form.hidden = false;
    this.#form.onsubmit = (/** @type {Event} */ event) => {
      event.preventDefault();
      this.open(files, undefined, this.#form.pattern.value);
    };
  }

  /** @param {Partial<import("./worker.js").View> & {status?: string}} answer */
  #show({ error, status = "", stretches = [], ids = "", count, bytes = 0, unknown, masked }) {
    const name = this.#select.selectedOptions[0].text;
    const details = [
      masked === undefined ? count && `${(bytes / count).toFixed(2)} bytes a token` : `${number(masked)} in the mask`,
      unknown && `${number(unknown)} unknown`,
    ];
    find(this.heading, ".name").textContent = count === undefined ? name : `${name} · ${number(this.#vocabSize)} ids`;
    find(this.heading, "output").textContent = count === undefined ? status : `${number(count)} token${count === 1 ? "" : "s"}`;
    find(this.heading, ".details").textContent = details.filter(Boolean).join(", ");
    find(this.section, "[role=alert]").textContent = this.#refusal || (error ? `${name}: ${visible(error)}` : "");
    find(this.section, "dd").textContent = ids;
    find(this.section, ".more").hidden = (count ?? 0) <= this.#most;
    drawTokens(find(this.section, "p"), stretches);
  }
}

/** @param {File[]} files */
function nameOf(files) {
  const main = files.find((it) => /^(tokenizer|vocab|tekken)\.|\.(model|tiktoken|gguf)$/.test(it.name)) ?? files[0];
  return files.length > 1 ? `${main.name} and ${files.length - 1} more` : main?.name;
}
