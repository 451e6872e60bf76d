// The page: one text, two columns, and files that are dropped anywhere.

import { Column } from "./column.js";
import { find } from "./dom.js";

const SAMPLE_CHAT = `[
  {"role": "user", "content": "What is the capital of France?"},
  {"role": "assistant", "content": "Paris."}
]`;

const input = find(document, "textarea");
const kinds = find(document, "fieldset");
const isChat = () => find(kinds, ":checked").value === "chat";
/** What the box holds for the kind that isn't chosen. */
let otherText = SAMPLE_CHAT;

/** @type {[string, {base64: string}][]} */
const builtIn = Array.from(document.querySelectorAll("script[data-vocabulary]"), (it) => [
  it.getAttribute("data-vocabulary") ?? "",
  { base64: it.textContent ?? "" },
]);
const page = {
  question: () => ({ text: input.value, isChat: isChat() }),
  onLoad() {
    kinds.hidden = !isChat() && !columns.some((it) => it.hasChatTemplate);
  },
};
const columns = [0, builtIn.length - 1].map((first) => new Column(builtIn, first, page));
find(document, "header").append(...columns.map((it) => it.heading));
find(document, "main").append(...columns.map((it) => it.section));

input.oninput = () => columns.forEach((it) => it.update());
kinds.onchange = () => {
  [input.value, otherText] = [otherText, input.value];
  input.oninput();
};

/** The column under the pointer, or else the one on its side of the window. @param {DragEvent} event */
function columnAt({ target, clientX }) {
  const under = columns.find((it) => it.section.contains(target));
  return under ?? columns[clientX < innerWidth / 2 ? 0 : 1];
}

/** @param {Column} [target] */
function outline(target) {
  for (const column of columns) column.section.classList.toggle("dropping", column === target);
}

/** @param {FileSystemDirectoryEntry} folder @returns {Promise<File[]>} */
async function filesIn(folder) {
  const reader = folder.createReader();
  const entries = [];
  // A folder's entries come some at a time.
  for (let more; (more = await new Promise((resolve, reject) => reader.readEntries(resolve, reject))).length > 0; ) {
    entries.push(...more);
  }
  return Promise.all(entries.filter((it) => it.isFile).map((it) => new Promise((resolve, reject) => it.file(resolve, reject))));
}

document.ondragleave = () => outline();
document.ondragover = (event) => {
  if (!event.dataTransfer?.types.includes("Files")) return;
  event.preventDefault();
  outline(columnAt(event));
};
document.ondrop = async (event) => {
  if (!event.dataTransfer?.files.length) return;
  event.preventDefault();
  outline();
  const { files, items } = event.dataTransfer;
  const entry = files.length === 1 ? items[0].webkitGetAsEntry() : null;
  if (entry?.isDirectory) columnAt(event).open(await filesIn(/** @type {FileSystemDirectoryEntry} */ (entry)), entry.name);
  else columnAt(event).open([...files]);
};
