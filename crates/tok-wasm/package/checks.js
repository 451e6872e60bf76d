// WebAssembly would turn any value into a number without a word, so each argument is checked here. A check takes a
// value and what to call it, and gives the value as the module takes it.

/** @param {unknown} value */
const typeOf = (value) => (value === null ? "null" : typeof value);

/** @param {unknown} value */
export function string(value, name = "the text") {
  if (typeof value === "string") return value;
  throw new TypeError(`${name} must be a string, and not ${typeOf(value)}`);
}

/** @param {unknown} value @param {string} name */
export function flag(value, name) {
  if (typeof value === "boolean") return value;
  throw new TypeError(`${name} must be true or false, and not ${typeOf(value)}`);
}

/** @param {unknown} value */
export function whole(value, name = "an id") {
  const number = typeof value === "bigint" ? Number(value) : value;
  if (typeof number === "number" && number >>> 0 === number) return number;
  throw new RangeError(`${name} is ${String(value)}, and not a whole number from 0 to 2^32 - 1`);
}

/** @param {any} value @param {string} name @returns {Iterable<unknown>} */
function list(value, name) {
  if (typeof value === "object" && typeof value?.[Symbol.iterator] === "function") return value;
  throw new TypeError(`${name} must be a list, and not ${typeOf(value)}`);
}

/** @param {unknown} value */
export function ids(value, name = "the ids") {
  return value instanceof Uint32Array ? value : Uint32Array.from(list(value, name), (id) => whole(id));
}

/** @param {unknown} value @param {string} name */
export function strings(value, name) {
  return Array.from(list(value, name), (it, at) => string(it, `${name}[${at}]`));
}

/** One string, or any number. @param {unknown} value @param {string} name */
export function stops(value, name) {
  return strings(typeof value === "string" ? [value] : value, name);
}

/** @param {unknown} value @param {string} name */
export function callback(value, name) {
  if (typeof value === "function") return value;
  throw new TypeError(`${name} must be a function, and not ${typeOf(value)}`);
}

/** `instanceof` would refuse the bytes of another realm, such as those of `readFileSync` under Jest. @param {any} value */
export function bytes(value, name = "the file") {
  if (ArrayBuffer.isView(value)) return new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
  if (value?.[Symbol.toStringTag] === "ArrayBuffer") return new Uint8Array(value);
  throw new TypeError(`${name} must be its bytes, as a Uint8Array or an ArrayBuffer, and not ${typeOf(value)}`);
}

/** @param {unknown} value @param {string} name */
export function json(value, name) {
  if (typeof value === "object" && value !== null) return JSON.stringify(value);
  throw new TypeError(`${name} must be an object or a list, and not ${typeOf(value)}`);
}

/** @param {string} name */
const bare = (name) => name.replaceAll("_", "").toLowerCase();

/**
 * The options that are set, each after its check. One that `checks` doesn't have is an error.
 * @template {Record<string, (value: any, name: string) => unknown>} Checks
 * @param {any} given @param {Checks} checks @returns {{[Name in keyof Checks]?: ReturnType<Checks[Name]>}}
 */
export function options(given = {}, checks) {
  if (typeOf(given) !== "object") throw new TypeError(`the options must be an object, and not ${typeOf(given)}`);
  /** @type {any} */
  const checked = {};
  for (const name in given) {
    if (!Object.hasOwn(checks, name)) {
      const known = Object.keys(checks);
      const meant = known.find((it) => bare(it) === bare(name));
      throw new TypeError(`there is no option ${name}; ${meant ? `write ${meant}` : `choose from ${known.join(", ")}`}`);
    }
    if (given[name] !== undefined) checked[name] = checks[name](given[name], name);
  }
  return checked;
}
