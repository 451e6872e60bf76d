// tok's C API. `cargo xtask dist header` writes this file from crates/tok-c.
//
// Ownership. What a function ending in _new or a tok_load gives is yours, to pass once to its _free, which takes NULL too.
// They may be freed in any order. No function keeps a pointer that you give it. Never free any other pointer from here.
//
// Results. A call that can fail takes a tok_result last, returns a tok_status, and replaces all that the result held. The
// pointers that you get from a result are good until it is next used or freed; its ids or text may be an argument of that
// next call. Reusing a result saves allocations.
//
// Threads. Any number may share a tok_tokenizer or a tok_chat. A tok_result, a tok_stream or a tok_parser serves one at
// a time, but may move between them.
//
// Text is UTF-8, with its length in bytes. NULL is allowed with a length of 0. Any other NULL that a comment doesn't allow
// is TOK_BAD_ARGUMENT. No panic leaves a function, but running out of memory ends the process.

#ifndef TOK_H
#define TOK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// What a lookup gives in place of an id that there isn't.
#define TOK_NO_ID 4294967295

// Encoding: leaves out the tokens that the template puts around a text.
#define TOK_NO_TEMPLATE 1

// Encoding: treats the text of special tokens as plain text, for input that isn't trusted.
#define TOK_SPLIT_SPECIAL 2

// tok_encode and tok_chat_prompt: gives offsets too.
#define TOK_OFFSETS 4

// Decoding: leaves special tokens out.
#define TOK_SKIP_SPECIAL 8

// tok_chat_new: ends the result of tok_chat_render with the start of the assistant's turn.
#define TOK_GENERATION_PROMPT 16

// Parsing: gives messages and deltas as OpenAI's API sends them, with a call's arguments as JSON in a string.
#define TOK_OPENAI 32

// How a call ended. With any but TOK_OK, the result holds a message and nothing else.
typedef enum tok_status {
  TOK_OK = 0,
  // A pointer is NULL, a text is not UTF-8, or a flag is not the function's.
  TOK_BAD_ARGUMENT = 1,
  // A tokenizer can't be found or read, or a chat template is missing or malformed.
  TOK_CANNOT_LOAD = 2,
  // The tokenizer or the template refuses this text, these ids or these messages.
  TOK_BAD_INPUT = 3,
  // A bug in tok.
  TOK_INTERNAL_ERROR = 4,
} tok_status;

// A tokenizer with a chat template. It never changes.
typedef struct tok_chat tok_chat;

// What a call gave, or why it failed.
typedef struct tok_result tok_result;

// Reads one reply, an id at a time.
typedef struct tok_parser tok_parser;

// Decodes ids one at a time.
typedef struct tok_stream tok_stream;

// Turns text into ids and back. It never changes.
typedef struct tok_tokenizer tok_tokenizer;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// `source` is NULL for the tokenizer's own template, or else a Jinja template as a C string. After an error `*out` is NULL.
enum tok_status tok_chat_new(const struct tok_tokenizer *tokenizer,
                             const char *source,
                             uint32_t flags,
                             struct tok_chat **out,
                             struct tok_result *result);

// Puts the prompt for a request in the result, as ids and as text. Use those ids: no special token in them comes from the
// request. It is the JSON of OpenAI's chat API, with its options, such as "tools", "reasoning_effort",
// "chat_template_kwargs" and "continue_final_message". Keys about sampling are passed over.
//
// As few of the oldest turns are dropped as it takes to stay within `max_tokens`, which is SIZE_MAX for no limit. With
// TOK_OFFSETS the result has two offsets for each message: where its ids start and end, or 0 and 0 if it was dropped.
enum tok_status tok_chat_prompt(const struct tok_chat *chat,
                                const char *request,
                                size_t len,
                                size_t max_tokens,
                                uint32_t flags,
                                struct tok_result *result);

// Renders JSON that is a list of messages, or an object with "messages" and "tools". The result gets the text and its
// ids. Use those ids: no special token in them comes from a message, which encoding the text again wouldn't ensure.
enum tok_status tok_chat_render(const struct tok_chat *chat,
                                const char *json,
                                size_t len,
                                struct tok_result *result);

void tok_chat_free(struct tok_chat *chat);

// Puts the text of some ids in the result. Bytes that don't make a character become U+FFFD.
enum tok_status tok_decode(const struct tok_tokenizer *tokenizer,
                           const uint32_t *ids,
                           size_t len,
                           uint32_t flags,
                           struct tok_result *result);

// A stream whose text follows that of the ids in `prompt`. After an error `*out` is NULL.
enum tok_status tok_stream_new(const struct tok_tokenizer *tokenizer,
                               const uint32_t *prompt,
                               size_t len,
                               uint32_t flags,
                               struct tok_stream **out,
                               struct tok_result *result);

// Ends the stream's text before the first of `count` stop strings, which may span tokens. Text that may yet turn out to
// begin one is held back. Call it before the first id.
enum tok_status tok_stream_stop_at(struct tok_stream *stream,
                                   const char *const *texts,
                                   const size_t *lens,
                                   size_t count,
                                   struct tok_result *result);

// The stop string that the text has reached, or else NULL. From then on no id adds anything. It has no NUL after it, and is
// good until the stream is next changed.
const char *tok_stream_stopped_by(const struct tok_stream *stream,
                                  size_t *len);

// Puts the text that one more id settles in the result. It is whole characters, and may be empty.
enum tok_status tok_stream_push(struct tok_stream *stream, uint32_t id, struct tok_result *result);

// Puts the text that the stream still holds back in the result. Call it after the last id.
enum tok_status tok_stream_flush(struct tok_stream *stream, struct tok_result *result);

void tok_stream_free(struct tok_stream *stream);

// Puts a text's ids in the result, and with TOK_OFFSETS their offsets. It runs on the calling thread.
enum tok_status tok_encode(const struct tok_tokenizer *tokenizer,
                           const char *text,
                           size_t len,
                           uint32_t flags,
                           struct tok_result *result);

// Puts the ids of `count` texts in the result, one text's after another, and where each text's end. A large batch runs
// on a pool with a thread for each core, or with RAYON_NUM_THREADS, which a child of fork can't use once it has run.
enum tok_status tok_encode_batch(const struct tok_tokenizer *tokenizer,
                                 const char *const *texts,
                                 const size_t *lens,
                                 size_t count,
                                 uint32_t flags,
                                 struct tok_result *result);

// Sets `*count` to the number of ids that tok_encode would give.
enum tok_status tok_count(const struct tok_tokenizer *tokenizer,
                          const char *text,
                          size_t len,
                          uint32_t flags,
                          size_t *count,
                          struct tok_result *result);

// An empty result.
struct tok_result *tok_result_new(void);

void tok_result_free(struct tok_result *result);

// Why the last call failed, as a C string, or else an empty one.
const char *tok_result_error(const struct tok_result *result);

// After tok_chat_prompt or tok_chat_render, a C string with a line for each reason to doubt the ids. It is usually empty.
const char *tok_result_warnings(const struct tok_result *result);

// The ids. Here and in the next three, `len` gets the number of values unless it is NULL.
const uint32_t *tok_result_ids(const struct tok_result *result, size_t *len);

// After tok_encode with TOK_OFFSETS, two values for each id: its start and its end in the text's bytes. The template's tokens have 0 and 0.
const size_t *tok_result_offsets(const struct tok_result *result,
                                 size_t *len);

// After tok_encode_batch, where each text's ids end.
const size_t *tok_result_ends(const struct tok_result *result, size_t *len);

// The text. A NUL follows it, but it may hold one too.
const char *tok_result_text(const struct tok_result *result, size_t *len);

// Puts the message in the ids that a model generated after `prompt` in the result's text. It is a JSON object with "role",
// "content", "reasoning_content" and "tool_calls". A reply that was cut off or has a malformed call loses no text, and has
// "problems" too. `tools` is NULL, or a C string with the JSON of the request or of its tools, which type the arguments.
enum tok_status tok_chat_parse(const struct tok_chat *chat,
                               const uint32_t *reply,
                               size_t reply_len,
                               const uint32_t *prompt,
                               size_t prompt_len,
                               const char *tools,
                               uint32_t flags,
                               struct tok_result *result);

// A parser for one reply, with the arguments of tok_chat_parse. The reply ends before the first of `stop_count` stop
// strings. After an error `*out` is NULL.
enum tok_status tok_parser_new(const struct tok_chat *chat,
                               const uint32_t *prompt,
                               size_t prompt_len,
                               const char *tools,
                               const char *const *stops,
                               const size_t *stop_lens,
                               size_t stop_count,
                               uint32_t flags,
                               struct tok_parser **out,
                               struct tok_result *result);

// As tok_stream_stopped_by.
const char *tok_parser_stopped_by(const struct tok_parser *parser, size_t *len);

// Puts what one more id adds in the result's text, as a JSON list of deltas. Each has one of the message's keys, and its
// text or its list adds to those before. The list is empty while the reply is unclear, as inside a call.
enum tok_status tok_parser_push(struct tok_parser *parser,
                                uint32_t id,
                                struct tok_result *result);

// Ends the reply, and puts the deltas that were still held back in the result's text.
enum tok_status tok_parser_finish(struct tok_parser *parser, struct tok_result *result);

// Puts the message so far in the result's text.
enum tok_status tok_parser_message(const struct tok_parser *parser, struct tok_result *result);

// After tok_parser_finish, puts OpenAI's finish_reason in the result's text: stop, tool_calls or length.
enum tok_status tok_parser_finish_reason(const struct tok_parser *parser, struct tok_result *result);

void tok_parser_free(struct tok_parser *parser);

// Loads a file in any format, a model's folder, or a built-in name such as "o200k_base". `pattern` is NULL, or the split
// pattern for a rank file that isn't a well-known one. Both are C strings. After an error `*out` is NULL.
enum tok_status tok_load(const char *path,
                         const char *pattern,
                         struct tok_tokenizer **out,
                         struct tok_result *result);

// The same from the content of a file.
enum tok_status tok_load_bytes(const uint8_t *bytes,
                               size_t len,
                               const char *pattern,
                               struct tok_tokenizer **out,
                               struct tok_result *result);

void tok_free(struct tok_tokenizer *tokenizer);

// One more than the largest id, or 0 for NULL.
size_t tok_vocab_size(const struct tok_tokenizer *tokenizer);

// The bytes that a token stands for in the middle of a text, or NULL if there is no such token. They need not be whole
// characters, have no NUL after them, and live as long as the tokenizer.
const uint8_t *tok_token_bytes(const struct tok_tokenizer *tokenizer,
                               uint32_t id,
                               size_t *len);

// Puts a token in the result's text as the vocabulary spells it, such as "##ize".
enum tok_status tok_id_to_token(const struct tok_tokenizer *tokenizer,
                                uint32_t id,
                                struct tok_result *result);

// The id of the token with that spelling, or else TOK_NO_ID.
uint32_t tok_token_to_id(const struct tok_tokenizer *tokenizer, const char *token, size_t len);

// Whether an id is that of a special token.
bool tok_is_special(const struct tok_tokenizer *tokenizer, uint32_t id);

// The id of the token that starts a text, or else TOK_NO_ID.
uint32_t tok_bos_id(const struct tok_tokenizer *tokenizer);

// The id of the token that ends a text, or else TOK_NO_ID.
uint32_t tok_eos_id(const struct tok_tokenizer *tokenizer);

// The id of the token that pads a row, or else TOK_NO_ID.
uint32_t tok_pad_id(const struct tok_tokenizer *tokenizer);

// The id of the token that stands for what the vocabulary lacks, or else TOK_NO_ID.
uint32_t tok_unk_id(const struct tok_tokenizer *tokenizer);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* TOK_H */
