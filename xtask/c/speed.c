// speed TOKENIZER TEMPLATE CALL TEXTS prints the seconds for making a call on each text once, and the number of ids,
// bytes or answers that it gave. NUL separates the texts.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <tok.h>

#define OK(call) ((call) == TOK_OK ? (void)0 : exit(1))
#define MOST_TEXTS (1 << 20)
#define BATCH 256

static char joined[64 << 20];
static const char *texts[MOST_TEXTS];
static size_t lens[MOST_TEXTS];

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}

int main(int argc, char **argv) {
    tok_result *r = tok_result_new(), *encoded = tok_result_new();
    tok_tokenizer *t;
    tok_stream *stream;
    tok_chat *chat;
    tok_parser *parser;
    FILE *file = argc == 5 ? fopen(argv[4], "rb") : NULL;
    if (!file) return 1;
    OK(tok_load(argv[1], NULL, &t, r));
    size_t size = fread(joined, 1, sizeof joined - 1, file), count = 0, total = 0, id_count, n;
    for (size_t at = 0; at < size && count < MOST_TEXTS; at += lens[count++] + 1) {
        texts[count] = joined + at;
        lens[count] = strlen(joined + at);
    }
    const char *call = argv[3];
    if (strstr("decode stream parser", call)) OK(tok_encode_batch(t, texts, lens, count, 0, encoded));
    const uint32_t *ids = tok_result_ids(encoded, &id_count);
    const size_t *ends = tok_result_ends(encoded, NULL);
    OK(tok_stream_new(t, NULL, 0, 0, &stream, r));
    OK(tok_chat_new(t, argv[2], 0, &chat, r));
    OK(tok_parser_new(chat, NULL, 0, NULL, NULL, NULL, 0, 0, &parser, r));

    double start = now();
    if (!strcmp(call, "encode") || !strcmp(call, "offsets")) {
        uint32_t flags = strcmp(call, "offsets") ? 0 : TOK_OFFSETS;
        for (size_t at = 0; at < count; at++, total += n) {
            OK(tok_encode(t, texts[at], lens[at], flags, r));
            tok_result_ids(r, &n);
            if (flags) tok_result_offsets(r, NULL);
        }
    } else if (!strcmp(call, "count")) {
        for (size_t at = 0; at < count; at++, total += n) OK(tok_count(t, texts[at], lens[at], 0, &n, r));
    } else if (!strcmp(call, "batch")) {
        for (size_t at = 0; at < count; at += BATCH, total += n) {
            OK(tok_encode_batch(t, texts + at, lens + at, count - at < BATCH ? count - at : BATCH, 0, r));
            tok_result_ids(r, &n);
        }
    } else if (!strcmp(call, "decode")) {
        for (size_t at = 0, first = 0; at < count; first = ends[at++], total += n) {
            OK(tok_decode(t, ids + first, ends[at] - first, 0, r));
            tok_result_text(r, &n);
        }
    } else if (!strcmp(call, "prompt")) {
        for (size_t at = 0; at < count; at++, total += n) {
            OK(tok_chat_prompt(chat, texts[at], lens[at], SIZE_MAX, 0, r));
            tok_result_ids(r, &n);
        }
    } else if (!strcmp(call, "parser")) {
        for (size_t at = 0; at < id_count; at++, total += n > strlen("[]")) {
            OK(tok_parser_push(parser, ids[at], r));
            tok_result_text(r, &n);
        }
    } else {
        for (size_t at = 0; at < id_count; at++, total += n) {
            OK(tok_stream_push(stream, ids[at], r));
            tok_result_text(r, &n);
        }
    }
    printf("%f %zu\n", now() - start, total);
}
