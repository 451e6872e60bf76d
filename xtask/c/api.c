// Every function of tok.h, and each way of calling one wrongly. The arguments are GPT-2's tokenizer.json, SmolLM2's
// folder, and a chat template with reasoning and calls. The expected ids are those of tokenizers and transformers.

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tok.h>

#define CHECK(it) ((it) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #it), exit(1)))
#define OK(call) CHECK((call) == TOK_OK)
#define FAILS(call, status, part) CHECK((call) == (status) && strstr(tok_result_error(r), part))
#define HOLDS(get, type, ...) \
    do { \
        const type wanted[] = {__VA_ARGS__}; \
        size_t n; \
        const type *found = get(r, &n); \
        CHECK(n * sizeof(type) == sizeof wanted && !memcmp(found, wanted, sizeof wanted)); \
    } while (0)
#define MENTIONS(part) CHECK(strstr(tok_result_text(r, NULL), part))
#define SAYS(text) CHECK(!strcmp(tok_result_text(r, NULL), text))

static void *encode_often(void *tokenizer) {
    tok_result *r = tok_result_new();
    for (int round = 0; round < 20; round++) {
        OK(tok_encode(tokenizer, "Hello, world", 12, TOK_OFFSETS, r));
        HOLDS(tok_result_ids, uint32_t, 15496, 11, 995);
        HOLDS(tok_result_offsets, size_t, 0, 5, 5, 6, 6, 12);
    }
    tok_result_free(r);
    return NULL;
}

static void encoding(tok_tokenizer *t, tok_result *r) {
    pthread_t other;
    CHECK(!pthread_create(&other, NULL, encode_often, t));
    encode_often(t);
    CHECK(!pthread_join(other, NULL));

    const char *texts[] = {"Hello", NULL, "<|endoftext|>"};
    size_t lens[] = {5, 0, 13}, n;
    OK(tok_encode_batch(t, texts, lens, 3, 0, r));
    HOLDS(tok_result_ids, uint32_t, 15496, 50256);
    HOLDS(tok_result_ends, size_t, 1, 1, 2);
    OK(tok_count(t, texts[2], 13, TOK_SPLIT_SPECIAL, &n, r));
    CHECK(n == 7);
    lens[1] = 1;
    FAILS(tok_encode_batch(t, texts, lens, 3, 0, r), TOK_BAD_ARGUMENT, "text 1");
    FAILS(tok_encode(t, "a\xFF", 2, 0, r), TOK_BAD_ARGUMENT, "byte 1");
    FAILS(tok_encode(t, "a", (size_t)-1, 0, r), TOK_BAD_ARGUMENT, "length");
    FAILS(tok_encode(NULL, "a", 1, 0, r), TOK_BAD_ARGUMENT, "tokenizer");
    FAILS(tok_encode(t, "a", 1, TOK_SKIP_SPECIAL, r), TOK_BAD_ARGUMENT, "flags");
    FAILS(tok_count(t, "a", 1, 0, NULL, r), TOK_BAD_ARGUMENT, "count");
    CHECK(tok_encode(t, "a", 1, 0, NULL) == TOK_BAD_ARGUMENT);
}

static void decoding(tok_tokenizer *t, tok_result *r) {
    size_t n;
    OK(tok_encode(t, "Hello<|endoftext|>", 18, 0, r));
    const uint32_t *own = tok_result_ids(r, &n), unknown = 99999;
    OK(tok_decode(t, own, n, TOK_SKIP_SPECIAL, r));
    SAYS("Hello");
    FAILS(tok_decode(t, &unknown, 1, 0, r), TOK_BAD_INPUT, "99999");
    SAYS("");
    const uint8_t *bytes = tok_token_bytes(t, 995, &n);
    CHECK(n == 6 && !memcmp(bytes, " world", 6) && !tok_token_bytes(t, unknown, &n) && n == 0);

    tok_stream *stream;
    OK(tok_stream_new(t, NULL, 0, 0, &stream, r));
    // The bytes C3 and A9, and C3 again.
    OK(tok_stream_push(stream, 127, r));
    SAYS("");
    OK(tok_stream_push(stream, 102, r));
    SAYS("\xC3\xA9");
    OK(tok_stream_push(stream, 127, r));
    OK(tok_stream_flush(stream, r));
    SAYS("\xEF\xBF\xBD");
    tok_stream_free(stream);
}

static void stopping(tok_tokenizer *t, tok_result *r) {
    const char *stops[] = {"never", "o, w"};
    size_t lens[] = {5, 0}, n;
    tok_stream *stream;
    OK(tok_stream_new(t, NULL, 0, 0, &stream, r));
    FAILS(tok_stream_stop_at(stream, stops, lens, 2, r), TOK_BAD_ARGUMENT, "empty");
    lens[1] = 4;
    OK(tok_stream_stop_at(stream, stops, lens, 2, r));
    OK(tok_stream_push(stream, 15496, r));
    SAYS("Hell");
    OK(tok_stream_push(stream, 11, r));
    CHECK(!tok_stream_stopped_by(stream, &n) && !tok_stream_stopped_by(NULL, NULL));
    OK(tok_stream_push(stream, 995, r));
    SAYS("");
    const char *stop = tok_stream_stopped_by(stream, &n);
    CHECK(n == 4 && !memcmp(stop, "o, w", 4));
    tok_stream_free(stream);
}

static void looking_up(tok_tokenizer *t, tok_tokenizer *small, tok_result *r) {
    OK(tok_id_to_token(t, 995, r));
    SAYS("\xC4\xA0world");
    CHECK(tok_token_to_id(t, "\xC4\xA0world", 7) == 995 && tok_token_to_id(small, "##b", 3) == 2);
    CHECK(tok_token_to_id(t, " world", 6) == TOK_NO_ID && tok_token_to_id(t, NULL, 1) == TOK_NO_ID);
    FAILS(tok_id_to_token(t, 99999, r), TOK_BAD_INPUT, "99999");
    CHECK(tok_is_special(t, 50256) && !tok_is_special(t, 995) && !tok_is_special(NULL, 0));
    CHECK(tok_unk_id(small) == 0 && tok_unk_id(t) == TOK_NO_ID && tok_pad_id(t) == TOK_NO_ID && tok_eos_id(NULL) == TOK_NO_ID);
}

static void prompting(tok_tokenizer *t, tok_result *r) {
    const char *request = "{\"temperature\": 0, \"messages\": [{\"role\": \"system\", \"content\": \"A\"},"
                          "{\"role\": \"user\", \"content\": \"B\"}, {\"role\": \"assistant\", \"content\": \"C\"},"
                          "{\"role\": \"user\", \"content\": \"D\"}]}";
    const char *continued = "{\"messages\": [{\"role\": \"user\", \"content\": \"B\"}], \"continue_final_message\": true}";
    size_t n;
    tok_chat *chat;
    OK(tok_chat_new(t, NULL, 0, &chat, r));
    OK(tok_chat_prompt(chat, request, strlen(request), SIZE_MAX, 0, r));
    MENTIONS("<|im_start|>assistant\nC<|im_end|>\n");
    tok_result_ids(r, &n);
    OK(tok_chat_prompt(chat, request, strlen(request), n - 1, TOK_OFFSETS, r));
    SAYS("<|im_start|>system\nA<|im_end|>\n<|im_start|>user\nD<|im_end|>\n<|im_start|>assistant\n");
    HOLDS(tok_result_ids, uint32_t, 1, 9690, 198, 49, 2, 198, 1, 4093, 198, 52, 2, 198, 1, 520, 9531, 198);
    HOLDS(tok_result_offsets, size_t, 0, 6, 0, 0, 0, 0, 6, 12);
    CHECK(!*tok_result_warnings(r));
    OK(tok_chat_prompt(chat, continued, strlen(continued), SIZE_MAX, 0, r));
    const char *text = tok_result_text(r, &n);
    CHECK(!strcmp(text + n - 6, "user\nB"));
    FAILS(tok_chat_prompt(chat, request, strlen(request), 0, 0, r), TOK_BAD_INPUT, "budget");
    tok_chat_free(chat);
}

static void parsing(tok_tokenizer *t, const char *source, tok_result *r) {
    const char *request = "{\"messages\": [{\"role\": \"user\", \"content\": \"Tea?\"}], \"tools\": [{\"name\": \"brew\"}]}";
    const char *said = "<think>Green.</think>Yes<call>{\"name\": \"brew\", \"arguments\": {\"cups\": 2}}</call><|im_end|>";
    tok_result *asked = tok_result_new(), *answered = tok_result_new();
    tok_chat *chat;
    tok_parser *parser;
    size_t prompt_len, reply_len, calls = 0, stop_len = 2;
    OK(tok_chat_new(t, source, 0, &chat, r));
    OK(tok_chat_prompt(chat, request, strlen(request), SIZE_MAX, 0, asked));
    OK(tok_encode(t, said, strlen(said), 0, answered));
    const uint32_t *prompt = tok_result_ids(asked, &prompt_len), *reply = tok_result_ids(answered, &reply_len);

    OK(tok_chat_parse(chat, reply, reply_len, prompt, prompt_len, request, 0, r));
    MENTIONS("\"Green.\""), MENTIONS("\"Yes\""), MENTIONS("\"cups\"");
    FAILS(tok_chat_parse(chat, reply, reply_len, NULL, 0, "[", 0, r), TOK_BAD_INPUT, "tools");
    OK(tok_parser_new(chat, prompt, prompt_len, "[{\"name\": \"brew\"}]", NULL, NULL, 0, TOK_OPENAI, &parser, r));
    for (size_t at = 0; at <= reply_len; at++) {
        OK(at < reply_len ? tok_parser_push(parser, reply[at], r) : tok_parser_finish(parser, r));
        CHECK(*tok_result_text(r, NULL) == '[');
        calls += strstr(tok_result_text(r, NULL), "\\\"cups\\\"") != NULL;
    }
    OK(tok_parser_finish_reason(parser, r));
    SAYS("tool_calls");
    CHECK(calls == 1 && !tok_parser_stopped_by(parser, NULL));
    tok_parser_free(parser);

    OK(tok_parser_new(chat, prompt, prompt_len, NULL, (const char *[]){"es"}, &stop_len, 1, 0, &parser, r));
    tok_chat_free(chat);
    for (size_t at = 0; at < reply_len; at++) OK(tok_parser_push(parser, reply[at], r));
    OK(tok_parser_message(parser, r));
    MENTIONS("\"Y\"");
    CHECK(!memcmp(tok_parser_stopped_by(parser, NULL), "es", 2));
    FAILS(tok_parser_push(NULL, 0, r), TOK_BAD_ARGUMENT, "parser");
    tok_parser_free(parser), tok_result_free(asked), tok_result_free(answered);
}

int main(int argc, char **argv) {
    tok_result *r = tok_result_new();
    tok_tokenizer *t, *small;
    SAYS("");
    FAILS(tok_load("./none.json", NULL, &t, r), TOK_CANNOT_LOAD, "none.json");
    FAILS(tok_load_bytes((const uint8_t *)"{", 1, NULL, &small, r), TOK_CANNOT_LOAD, "");
    CHECK(argc == 4 && !t && !small);
    OK(tok_load_bytes((const uint8_t *)"[UNK]\na\n##b\n", 12, NULL, &small, r));
    OK(tok_encode(small, "ab", 2, TOK_NO_TEMPLATE, r));
    HOLDS(tok_result_ids, uint32_t, 1, 2);
    OK(tok_load(argv[1], NULL, &t, r));
    CHECK(tok_vocab_size(t) == 50257 && !*tok_result_error(r));
    encoding(t, r);
    decoding(t, r);
    stopping(t, r);
    looking_up(t, small, r);

    tok_chat *chat;
    const char *messages = "[{\"role\": \"user\", \"content\": \"Hello\"}]";
    FAILS(tok_chat_new(t, NULL, 0, &chat, r), TOK_CANNOT_LOAD, "template");
    OK(tok_chat_new(t, "{{ messages[0].content }}{{ '<|endoftext|>' if add_generation_prompt }}", TOK_GENERATION_PROMPT, &chat, r));
    tok_free(t);
    OK(tok_chat_render(chat, messages, strlen(messages), r));
    SAYS("Hello<|endoftext|>");
    HOLDS(tok_result_ids, uint32_t, 15496, 50256);
    FAILS(tok_chat_render(chat, "[", 1, r), TOK_BAD_INPUT, "");
    OK(tok_load(argv[2], NULL, &t, r));
    CHECK(tok_bos_id(t) == 1 && tok_eos_id(t) == 2 && tok_pad_id(t) == 2);
    prompting(t, r);
    parsing(t, argv[3], r);
    tok_chat_free(chat), tok_free(t), tok_free(small), tok_free(NULL), tok_result_free(r);
}
