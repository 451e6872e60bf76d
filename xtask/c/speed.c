// speed TOKENIZER TEXTS prints the seconds for encoding each text once, and the number of ids. NUL ends each text.

#include <stdio.h>
#include <string.h>
#include <time.h>
#include <tok.h>

static char texts[64 << 20];

int main(int argc, char **argv) {
    tok_result *result = tok_result_new();
    tok_tokenizer *tokenizer;
    FILE *file = argc == 3 ? fopen(argv[2], "rb") : NULL;
    if (!file || tok_load(argv[1], NULL, &tokenizer, result)) return 1;
    size_t size = fread(texts, 1, sizeof texts - 1, file), total = 0, count, len;
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (size_t at = 0; at < size; at += len + 1) {
        if (tok_encode(tokenizer, texts + at, len = strlen(texts + at), 0, result)) return 1;
        tok_result_ids(result, &count);
        total += count;
    }
    clock_gettime(CLOCK_MONOTONIC, &end);
    printf("%f %zu\n", end.tv_sec - start.tv_sec + (end.tv_nsec - start.tv_nsec) / 1e9, total);
}
