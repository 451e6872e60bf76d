import { Tokenizer as Encoder, type EncodeOptions, type LoadOptions } from "./encode.js";

export * from "./encode.js";

/** What is left out is the model's own. */
export interface BatchOptions extends EncodeOptions {
  /** Makes each row a pair, such as a query and a passage. */
  seconds?: Iterable<string>;
  /** The most tokens in a row, the template's included. */
  maxLength?: number;
  /** With `false`, a text that is longer than the model's maximum stays whole. */
  truncate?: boolean;
  truncateSide?: "left" | "right";
  /** Which text of a pair loses tokens. */
  pairStrategy?: "longest_first" | "only_first" | "only_second";
  /** Makes more rows of a long text, each of which repeats this many tokens of the one before. */
  stride?: number;
  padId?: number;
  padSide?: "left" | "right";
  /** Rounds the width up to a multiple of this. */
  padToMultiple?: number;
  /** The width, which is otherwise that of the longest row. */
  padTo?: number;
  /** By default they are there if the tokenizer's template uses them, as BERT's does. */
  typeIds?: boolean;
  positionIds?: boolean;
}

/** Rectangles with one row after another, as `new ort.Tensor("int64", inputIds, shape)` takes them. */
export interface Batch {
  shape: [rows: number, width: number];
  inputIds: BigInt64Array;
  attentionMask: BigInt64Array;
  typeIds?: BigInt64Array;
  positionIds?: BigInt64Array;
  /** For each row, the index of its text. Only with a stride is that not the row's own. */
  inputs: Uint32Array;
  /** For each row, how many tokens truncation took. */
  dropped: Uint32Array;
}

export interface ChunkOptions extends EncodeOptions {
  /** The most tokens that a chunk repeats from the one before. */
  overlap?: number;
  /** What kind of document it is. No part of it that fits is then cut. */
  structure?: "markdown" | "code" | "prose";
  /** Whether a chunk that starts among a Markdown table's rows has the table's header before them. */
  tableHeaders?: boolean;
}

export interface Chunk {
  /** The slice from `start` to `end`, after a table's header if it has one. */
  text: string;
  /** In UTF-16 units, as is `end`. */
  start: number;
  end: number;
  /** How many ids it has on its own. */
  count: number;
  /** The Markdown headings or the definitions in code that it starts under or with, outermost first. */
  headings: string[];
}

type Content = Uint8Array | ArrayBuffer | string;

export class Tokenizer extends Encoder {
  /** Loads a model as its folder loads, from each file's name and content. Files that it has no use for may be there. */
  static fromFiles(files: Record<string, Content> | Map<string, Content>, options?: LoadOptions): Tokenizer;
  /** Texts as padded rows, which are truncated to the model's maximum length. */
  encodeBatch(texts: Iterable<string>, options?: BatchOptions): Batch;
  /** Cuts a text into slices that each have at most `maxTokens` when encoded on their own. */
  chunks(text: string, maxTokens: number, options?: ChunkOptions): Chunk[];
}
