import type { Tokenizer } from "./core.js";

export * from "./core.js";

/** Messages as OpenAI's API has them, or an object with `messages` and perhaps `tools`. */
export type Request = readonly object[] | { messages: readonly object[]; [key: string]: unknown };

export interface ChatOptions {
  /** A Jinja template in place of the tokenizer's. */
  template?: string;
  /** Which of the tokenizer's templates to use. */
  templateName?: string;
  /** The template's variables, such as `enable_thinking`. */
  variables?: Record<string, unknown>;
  /** Whether `render` and `encode` end with the start of the assistant's turn. */
  generationPrompt?: boolean;
  /** Whether a content that is a list of texts is always given to the template as one string. */
  joinParts?: boolean;
  /** Whether to repair nothing, and allow the template to lose parts of a dialogue, as transformers does. */
  asGiven?: boolean;
  /** Special tokens that stay tokens where a message spells them out. */
  allowedSpecial?: Iterable<string>;
}

/** A tokenizer with a chat template. No special token in its ids comes from a message. */
export class Chat {
  constructor(tokenizer: Tokenizer, options?: ChatOptions);
  render(dialogue: Request): string;
  /** A dialogue's ids, and for each a 1 if it is of the assistant's words or its end-of-turn token. */
  encode(dialogue: Request): { ids: Uint32Array; assistantMask: Uint8Array };
  /** Frees its memory now, and not whenever it is collected. It can't be used afterwards. */
  free(): void;
}
