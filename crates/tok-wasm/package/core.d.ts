/** Compiles `tok_bg.wasm`. Only an import from `tok-tokenizer/core` needs this. */
export function init(wasm: BufferSource | Response | WebAssembly.Module): Promise<void>;

export interface EncodeOptions {
  /** Whether to add the tokens that the template puts around a text, as it does by default. */
  addSpecialTokens?: boolean;
  /** Whether to treat the text of special tokens as plain text, for input that isn't trusted. */
  splitSpecialTokens?: boolean;
}

export interface ChunkOptions extends EncodeOptions {
  /** The most tokens that a chunk repeats from the one before. */
  overlap?: number;
  /** What kind of document it is. No part of it that fits is then cut. */
  structure?: "markdown" | "code" | "prose";
}

export interface Chunk {
  text: string;
  /** In UTF-16 units, as is `end`. */
  start: number;
  end: number;
  /** How many ids it has on its own. */
  count: number;
  /** For Markdown, the headings that it starts under or with, outermost first. */
  headings: string[];
}

export interface DecodeStream {
  /** The text that one more id settles. It is whole characters, and may be empty. */
  push(id: number): string;
  /** The text that is still held back. Call it after the last id. */
  flush(): string;
}

/** Turns text into ids and back. A lone surrogate counts as U+FFFD. Bad input throws an `Error` that names the cause. */
export class Tokenizer {
  /** Loads the content of a file in any format. `pattern` is for a rank file that isn't a well-known one. */
  constructor(bytes: Uint8Array | ArrayBuffer, options?: { pattern?: string });
  /** One more than the largest id. */
  readonly vocabSize: number;
  /** A token as the vocabulary spells it, such as `Ġthe`. */
  idToToken(id: number): string | undefined;
  encode(text: string, options?: EncodeOptions): Uint32Array;
  /** `offsets` has two numbers for each id: its start and its end in UTF-16 units. The template's tokens have 0 and 0. */
  encodeWithOffsets(text: string, options?: EncodeOptions): { ids: Uint32Array; offsets: Uint32Array };
  count(text: string, options?: EncodeOptions): number;
  /** Bytes that don't make a character become U+FFFD. */
  decode(ids: Iterable<number>, options?: { skipSpecialTokens?: boolean }): string;
  /** Decodes ids one at a time. What it gives follows the text of `prompt`. */
  decodeStream(options?: { prompt?: Iterable<number>; skipSpecialTokens?: boolean }): DecodeStream;
  /** Cuts a text into slices that each have at most `maxTokens` when encoded on their own. */
  chunks(text: string, maxTokens: number, options?: ChunkOptions): Chunk[];
  /** Frees its memory now, and not whenever it is collected. It can't be used afterwards. */
  free(): void;
}
