import { Tokenizer as Encoder, type EncodeOptions, type LoadOptions } from "./encode.js";

export * from "./encode.js";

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
  /** Cuts a text into slices that each have at most `maxTokens` when encoded on their own. */
  chunks(text: string, maxTokens: number, options?: ChunkOptions): Chunk[];
}
