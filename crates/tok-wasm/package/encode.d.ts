/** Compiles the entry's module, such as `tok_bg.wasm`. Only an entry whose name ends in `/core` needs this. */
export function init(wasm: BufferSource | Response | WebAssembly.Module): Promise<void>;

/** Such as an array, a `Uint32Array`, or the `BigInt64Array` of a tensor. */
export type Ids = Iterable<number | bigint>;

export interface LoadOptions {
  /** The split pattern of a rank file that isn't a well-known one: a name such as `llama3`, or a regular expression. */
  pattern?: string;
}

export interface EncodeOptions {
  /** Whether to add the tokens that the template puts around a text, as it does by default. */
  addSpecialTokens?: boolean;
  /** Whether to treat the text of special tokens as plain text, for input that isn't trusted. */
  splitSpecialTokens?: boolean;
}

export interface DecodeStream {
  /** The text that one more id settles. It is whole characters, and may be empty. */
  push(id: number | bigint): string;
  /** The text that is still held back. Call it after the last id. */
  flush(): string;
  /** The stop string that the text has reached. From then on no id adds anything. */
  readonly stoppedBy: string | undefined;
}

/**
 * Turns text into ids and back. A lone surrogate counts as U+FFFD. Bad input, and an option that isn't one, throws an
 * `Error` that names the cause.
 */
export class Tokenizer {
  /** Loads the content of a file in any format. */
  constructor(bytes: Uint8Array | ArrayBuffer, options?: LoadOptions);
  /** One more than the largest id. */
  readonly vocabSize: number;
  /** The ids of the tokens that start a text, end it, pad it, and stand for what the vocabulary lacks. */
  readonly bosId: number | undefined;
  readonly eosId: number | undefined;
  readonly padId: number | undefined;
  readonly unkId: number | undefined;
  /** Each special token with its id. */
  readonly specialTokens: Record<string, number>;
  /** The most tokens that the model takes, if its files say. */
  readonly maxLength: number | undefined;
  readonly hasChatTemplate: boolean;
  /** A token as the vocabulary spells it, such as `Ġthe`. */
  idToToken(id: number | bigint): string | undefined;
  tokenToId(token: string): number | undefined;
  /** What a token stands for in the middle of a text. It need not be whole characters. */
  tokenBytes(id: number | bigint): Uint8Array | undefined;
  encode(text: string, options?: EncodeOptions): Uint32Array;
  /** `offsets` has two numbers for each id: its start and its end in UTF-16 units. The template's tokens have 0 and 0. */
  encodeWithOffsets(text: string, options?: EncodeOptions): { ids: Uint32Array; offsets: Uint32Array };
  count(text: string, options?: EncodeOptions): number;
  /** Bytes that don't make a character become U+FFFD. */
  decode(ids: Ids, options?: { skipSpecialTokens?: boolean }): string;
  /** Decodes ids one at a time. What it gives follows the text of `prompt`, and ends before the first `stop` string. */
  decodeStream(options?: { prompt?: Ids; skipSpecialTokens?: boolean; stop?: string | Iterable<string> }): DecodeStream;
  /** Frees its memory now, and not whenever it is collected. It can't be used afterwards. */
  free(): void;
}
