"""NLTK's and spaCy's word tokenizers, over a file that holds a JSON list of texts.

words.py tokens RULES FILE    prints each text's tokens as a line of JSON
words.py seconds RULES FILE   prints the time that the second half of the texts takes, and its tokens
"""

import json
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any


def reference(rules: str) -> Callable[[str], Sequence[Any]]:
    if rules.startswith("spacy"):
        import spacy

        tokenizer: Any = spacy.blank(rules.partition("-")[2] or "en").tokenizer
        return tokenizer

    from nltk import tokenize as nltk

    name, _, language = rules.partition("-")
    if name in ("punkt", "word_tokenize"):
        return partial(nltk.sent_tokenize if name == "punkt" else nltk.word_tokenize, language=language)
    improved, wordpunct = nltk.NLTKWordTokenizer(), nltk.WordPunctTokenizer()
    expressions = nltk.MWETokenizer([("of", "the"), ("of", "the", "same"), ("a", ".")])
    detokenizer = nltk.TreebankWordDetokenizer()
    tokenizers: dict[str, Callable[[str], Sequence[Any]]] = {
        "whitespace": nltk.WhitespaceTokenizer().tokenize,
        "blankline": nltk.BlanklineTokenizer().tokenize,
        "wordpunct": wordpunct.tokenize,
        "regex": nltk.RegexpTokenizer(r"\w+|\$[\d\.]+|\S+").tokenize,
        "gaps": nltk.RegexpTokenizer(r"[,.]\s*|\s+", gaps=True).tokenize,
        "treebank": nltk.TreebankWordTokenizer().tokenize,
        "nltk": improved.tokenize,
        "nltk-brackets": lambda text: improved.tokenize(text, True),
        "detokenize": lambda text: [detokenizer.detokenize(improved.tokenize(text, True), True)],
        "tweet": nltk.TweetTokenizer().tokenize,
        "tweet-options": nltk.TweetTokenizer(
            preserve_case=False, reduce_len=True, strip_handles=True, match_phone_numbers=False
        ).tokenize,
        "expressions": lambda text: expressions.tokenize(wordpunct.tokenize(text)),
    }
    return tokenizers[rules]


def main() -> None:
    task, rules, path = sys.argv[1:]
    tokenize, texts = reference(rules), json.loads(Path(path).read_text())
    if task == "tokens":
        for text in texts:
            print(json.dumps([str(token) for token in tokenize(text)]))
        return
    # The first half compiles patterns, and fills spaCy's vocabulary and cache. The second is new text.
    half = len(texts) // 2
    for text in texts[:half]:
        tokenize(text)
    start = time.perf_counter()
    count = sum(len(tokenize(text)) for text in texts[half:])
    print(time.perf_counter() - start, count)


if __name__ == "__main__":
    main()
