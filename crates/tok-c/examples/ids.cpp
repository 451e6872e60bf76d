// ids TOKENIZER < TEXTS prints the ids of each text on a line. NUL separates the texts.

#include <tok.h>

#include <iostream>
#include <memory>
#include <string>

int main(int argc, char **argv) {
    const std::unique_ptr<tok_result, decltype(&tok_result_free)> result(tok_result_new(), tok_result_free);
    const auto failed = [&](tok_status status) {
        if (status != TOK_OK) std::cerr << "error: " << tok_result_error(result.get()) << '\n';
        return status != TOK_OK;
    };
    tok_tokenizer *loaded;
    if (failed(tok_load(argc > 1 ? argv[1] : "o200k_base", nullptr, &loaded, result.get()))) return 1;
    const std::unique_ptr<tok_tokenizer, decltype(&tok_free)> tokenizer(loaded, tok_free);

    for (std::string text; std::getline(std::cin, text, '\0');) {
        if (failed(tok_encode(tokenizer.get(), text.data(), text.size(), 0, result.get()))) return 1;
        size_t count;
        const uint32_t *ids = tok_result_ids(result.get(), &count);
        for (size_t at = 0; at < count; at++) std::cout << (at ? " " : "") << ids[at];
        std::cout << '\n';
    }
}
