// Two columns, each with a worker. Whatever comes from the user or a file is only ever set as text.

/** How many more tokens to draw at a time. Counts are always for the whole text. */
const PAGE = 2000;

/** @param {ParentNode} parent @param {string} selector @returns {any} */
const find = (parent, selector) => parent.querySelector(selector);
const input = find(document, "textarea");
const vocabularies = [...document.querySelectorAll("script[data-vocabulary]")];
const code = URL.createObjectURL(new Blob([find(document, "#worker").textContent], { type: "text/javascript" }));

/** Shows control characters, and those that would reorder the page. @param {string} text */
function visible(text) {
  return text.replace(/[^\P{Cc}\n\t]|\p{Bidi_Control}/gu, (it) => `\\u{${it.charCodeAt(0).toString(16)}}`);
}

/** @param {{text: string, about: string[], isAdded?: boolean}} stretch */
function draw({ text, about, isAdded }) {
  const shown = visible(text.length > PAGE ? `${text.slice(0, PAGE)}…` : text);
  if (about.length === 0) return shown;
  const span = Object.assign(document.createElement("span"), { className: isAdded ? "added" : "" });
  span.textContent = shown.replaceAll("\n", "↵\n");
  span.dataset.about = visible(about.join("\n"));
  if (about.length > 1) span.append(Object.assign(document.createElement("sup"), { textContent: `×${about.length}` }));
  return span;
}

/** @param {number} first The index of the vocabulary to start with. */
function addColumn(first) {
  const section = find(find(document, "template").content, "section").cloneNode(true);
  const [select, picker, alert, more] = ["select", "input", "[role=alert]", "button"].map((it) => find(section, it));
  const worker = new Worker(code);
  /** @type {Map<HTMLOptionElement, object>} */
  const sources = new Map();
  /** @type {object | undefined} What to send once the worker has answered. Only the latest text matters. */
  let waiting;
  let [isBusy, most] = [false, PAGE];

  /** @param {object} [change] */
  function ask(change) {
    waiting = { ...waiting, ...change };
    if (isBusy) return;
    worker.postMessage({ ...waiting, text: input.value, most });
    [isBusy, waiting] = [true, undefined];
  }
  function choose() {
    alert.textContent = "";
    ask({ file: undefined, base64: undefined, ...sources.get(select.selectedOptions[0]) });
  }
  /** @param {string} name @param {object} source */
  function offer(name, source) {
    sources.set(select.appendChild(new Option(visible(name))), source);
  }
  /** @param {File} [file] */
  function open(file) {
    if (!file) return;
    offer(file.name, { file });
    select.selectedIndex = select.length - 1;
    choose();
  }

  worker.onmessage = ({ data: { error, stretches = [], ids = "", count, bytes } }) => {
    const hasResult = count !== undefined;
    if (error || hasResult) alert.textContent = error ? `${select.value}: ${visible(error)}` : "";
    find(section, "output").textContent = hasResult ? `${count.toLocaleString("en")} tokens` : "";
    find(section, "small").textContent = count ? `${(bytes / count).toFixed(2)} bytes a token` : "";
    find(section, "p").replaceChildren(...stretches.map(draw));
    find(section, "dd").textContent = count > most ? `${ids} …` : ids;
    [more.hidden, isBusy] = [!(count > most), false];
    if (waiting) ask();
  };
  worker.onerror = () => (alert.textContent = "This browser can't run the tokenizer, which needs WebAssembly SIMD.");
  select.onchange = choose;
  picker.onchange = () => open(picker.files[0]);
  more.onclick = () => ((most += PAGE), ask());
  input.addEventListener("input", () => ((most = PAGE), ask()));
  section.ondragover = (/** @type {DragEvent} */ event) => (event.preventDefault(), section.classList.add("dropping"));
  section.ondragleave = () => section.classList.remove("dropping");
  section.ondrop = (/** @type {DragEvent} */ event) => {
    event.preventDefault();
    section.classList.remove("dropping");
    open(event.dataTransfer?.files[0]);
  };

  for (const it of vocabularies) offer(it.getAttribute("data-vocabulary") ?? "", { base64: it.textContent });
  select.selectedIndex = first;
  find(document, "main").append(section);
  choose();
}

[0, vocabularies.length - 1].forEach(addColumn);
