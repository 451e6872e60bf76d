import type { Ids, Tokenizer } from "./core.js";

export * from "./core.js";

/** A chat request as OpenAI's API has it, or only its messages. Keys about sampling are passed over. */
export type Request = readonly object[] | { messages: readonly object[] } | Record<string, unknown>;

export interface ChatOptions {
  /** A Jinja template in place of the tokenizer's. */
  template?: string;
  /** Which of the tokenizer's templates to use. */
  templateName?: string;
  /** How replies are written, in transformers' form. Otherwise it is the model's own, or is derived from the template. */
  responseTemplate?: object;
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
  /** Gets each reason to doubt a result, in place of `console.warn`. */
  onWarning?: (warning: string) => void;
}

export interface PromptOptions {
  /** Drops as few of the oldest turns as it must. It throws if the system message, the tools and the last turn don't fit. */
  maxTokens?: number;
  /** What the template's clock shows, such as `2031-05-04`. It is otherwise the present. A `Date` is taken in UTC. */
  now?: string | Date;
}

export interface ParseOptions {
  /** The ids that the reply follows, which may have opened its reasoning. */
  prompt?: Ids;
  /** The request's tools, whose schemas give the arguments their types. */
  tools?: readonly object[] | null;
  /** Whether messages and deltas are as OpenAI's API sends them, with a call's arguments as JSON in a string. */
  openai?: boolean;
}

export interface ToolCall {
  id: string;
  type: "function";
  function: { name: string; arguments: Record<string, unknown> | string };
  /** Only in OpenAI's deltas. */
  index?: number;
}

export interface Message {
  role: "assistant";
  content: string | null;
  reasoning_content?: string | null;
  tool_calls?: ToolCall[];
  /** What is wrong with the reply, such as `cut_off` or `malformed_call`. None of its text is lost. */
  problems?: string[];
}

/** One of a message's keys. Its text or its list adds to those of the deltas before. */
export type Delta = Partial<Omit<Message, "role">>;

export interface Parser {
  /** What one more id adds. That is nothing while it is unclear, as inside a call. */
  push(id: number | bigint): Delta[];
  /** Ends the reply, and gives what was still held back. */
  finish(): Delta[];
  /** The message so far. */
  readonly message: Message;
  /** After `finish`, why the reply ended. */
  readonly finishReason: "stop" | "tool_calls" | "length";
  /** The stop string that the reply has reached. From then on no id adds anything. */
  readonly stoppedBy: string | undefined;
}

/** A tokenizer with a chat template. No special token in its ids comes from a message. */
export class Chat {
  constructor(tokenizer: Tokenizer, options?: ChatOptions);
  /** The ids for a model to continue. They end with the generation prompt, unless the request says otherwise. */
  prompt(request: Request, options?: PromptOptions): Uint32Array;
  /** The number of ids in the whole prompt. */
  count(request: Request, options?: Pick<PromptOptions, "now">): number;
  /** For each message, where its ids are in the prompt, or `null` if `maxTokens` drops it. */
  ranges(request: Request, options?: PromptOptions): ([start: number, end: number] | null)[];
  /** The message in the ids that a model generated. */
  parse(reply: Ids, options?: ParseOptions): Message;
  /** The same, one id at a time. The reply ends before any `stop` string. */
  parser(options?: ParseOptions & { stop?: string | Iterable<string> }): Parser;
  render(dialogue: Request): string;
  /** A dialogue's ids, and for each a 1 if it is of the assistant's words or its end-of-turn token. */
  encode(dialogue: Request): { ids: Uint32Array; assistantMask: Uint8Array };
  /** Frees its memory now, and not whenever it is collected. It can't be used afterwards. */
  free(): void;
}
