"""Generates patterns and texts, with what the references make of them: `generated_patterns.py SEED COUNT`.

It prints a line of JSON for each pattern that its reference accepts, with the `pattern` and its `texts`. A pattern for
tokenizers has, for each text, the `pieces` of a Split, its `matches`, and the text `replaced` by a decoder. A pattern
for tiktoken has only `matches`.
"""

# ruff: noqa: SIM905

import json
import random
import sys
from typing import Any

import tiktoken
from tokenizers import Regex, decoders, pre_tokenizers

LETTERS = [*"aaabbcssfitkAB1 ", "ss", "st", "ffi", *"ßẞſﬁﬀﬃﬆK\u212aİıéÉσςΣ中²٣_-]}{&#\n", "i\u0307"]
CHARS = [*LETTERS, *r"\n \t \. \- \] \[ \\ \x61 \x{E9} \u00DF \{ \&".split()]
CLASSES = r"""\d \D \s \S \w \W \p{L} \P{L} \p{Lu} \p{Ll} \p{N} \p{M} \p{P} \p{Han} \p{Greek} \p{Alphabetic}""".split()
ANCHORS = r"^ $ \A \z \b \B".split()
REPEATS = "? * + ? * + ?? *? +? ?+ *+ ++ {2} {1} {0} {2,} {0,2} {1,2} {2,3} {1,3}? {1,2}+".split()
GROUPS = "(?: (?: (?: ( (?> (?= (?! (?<= (?<! (?i: (?i: (?-i: (?m: (?x:".split()
OPTIONS = "(?i) (?i) (?-i) (?m) (?x)".split()
ONIGURUMA_CHARS = r"\141 \0 \cJ \C-j \o{141} \xC3\xA9 \xE9 \x80 \xC0 \xF5 \e \q \< \pL".split()
ONIGURUMA_CLASSES = r"\h \H \p{^L} \p{word} \p{upper} \p{Punct}".split()
ONIGURUMA_ATOMS = r"\Z \G \K \R \N \O \k<n> \k<-1> (?#c) \2".split()
ONIGURUMA_REPEATS = "{,2} {2,1} {2}? {,} {1,1}? {2,}?".split()
ONIGURUMA_MEMBERS = (
    r"\x80-\xFF \x00-\xFF \xA0-ſ [:alpha:] [:^lower:] [:upper:] [:punct:] [:word:] [:space:]".split()
)


class Generator:
    def __init__(self, seed: str, oniguruma: bool) -> None:
        self.random = random.Random(seed)
        self.oniguruma = oniguruma

    def pick(self, usual: list[str], only_oniguruma: list[str]) -> str:
        is_rare = self.oniguruma and self.random.random() < 0.12
        return self.random.choice(only_oniguruma if is_rare else usual)

    def member(self, depth: int) -> str:
        kind = self.random.random()
        if kind < 0.45:
            return self.pick(CHARS, ONIGURUMA_CHARS)
        if kind < 0.6:
            return self.random.choice(["a-z", "A-Z", "a-c", "0-9", "à-ÿ", "!--", r"\x00-\x7F", "s-ſ"])
        if kind < 0.8:
            return self.pick(CLASSES, ONIGURUMA_CLASSES + ONIGURUMA_MEMBERS)
        if kind < 0.9 and depth > 0:
            return self.brackets(depth - 1)
        return self.random.choice(["&&", "&&", "-", "^", "~~", "--"])

    def brackets(self, depth: int) -> str:
        members = "".join(self.member(depth) for _ in range(self.random.randint(1, 3)))
        return self.random.choice(["[", "[", "[^"]) + members + "]"

    def atom(self, depth: int) -> str:
        kind = self.random.random()
        if kind < 0.35 and depth > 0:
            return self.pick(GROUPS, ["(?<n>"]) + self.choice(depth - 1) + ")"
        if kind < 0.62:
            return self.pick(CHARS, ONIGURUMA_CHARS)
        if kind < 0.75:
            return self.pick([*CLASSES, "."], ONIGURUMA_CLASSES)
        if kind < 0.89:
            return self.brackets(2)
        if kind < 0.95:
            return self.random.choice([*ANCHORS, r"\1", *(ONIGURUMA_ATOMS if self.oniguruma else [])])
        return self.random.choice(OPTIONS)

    def repeated(self, depth: int) -> str:
        repeats = self.random.choice([0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 2])
        return self.atom(depth) + "".join(self.pick(REPEATS, ONIGURUMA_REPEATS) for _ in range(repeats))

    def choice(self, depth: int) -> str:
        lengths = [
            self.random.choice([0, 1, 1, 1, 1, 2, 2, 2, 3]) for _ in range(self.random.choice([1, 1, 2, 3]))
        ]
        return "|".join("".join(self.repeated(depth) for _ in range(length)) for length in lengths)

    def texts(self, pattern: str) -> list[str]:
        """Each text has few different letters, and many of them are the pattern's, so that it often matches."""
        own = [letter for letter in LETTERS if letter in pattern] or LETTERS
        texts = []
        for _ in range(12):
            letters = self.random.choices(own, k=3) + self.random.choices([*LETTERS, "\n", "\r\n"], k=2)
            texts.append("".join(self.random.choices(letters, k=self.random.randint(1, 8))))
        return texts


def by_tokenizers(pattern: str, texts: list[str]) -> dict[str, Any]:
    def split(behavior: str, invert: bool) -> list[list[str]]:
        splitter = pre_tokenizers.Split(Regex(pattern), behavior, invert=invert)
        return [[piece for piece, _ in splitter.pre_tokenize_str(text)] for text in texts]

    replace = decoders.Replace(Regex(pattern), "¦")
    replaced = [replace.decode([text]) for text in texts]
    return {"pieces": split("isolated", False), "matches": split("removed", True), "replaced": replaced}


def by_tiktoken(pattern: str, texts: list[str]) -> dict[str, Any]:
    """Every part of a text is a token, so each match gives one id."""
    parts = {text[start:end] for text in texts for end in range(len(text) + 1) for start in range(end + 1)}
    ranks = {part.encode(): rank for rank, part in enumerate(sorted(parts))}
    encoding = tiktoken.Encoding("generated", pat_str=pattern, mergeable_ranks=ranks, special_tokens={})
    matches = [[encoding.decode([id]) for id in encoding.encode_ordinary(text)] for text in texts]
    return {"matches": [[match for match in found if match] for found in matches]}


def main(seed: str, count: str) -> None:
    for index in range(int(count)):
        oniguruma = index % 4 != 0
        generator = Generator(f"{seed} {index}", oniguruma)
        pattern = generator.choice(generator.random.randint(1, 3))
        texts = generator.texts(pattern)
        # tokenizers refuses a pattern with a bare Exception, and a panic is not even that.
        try:
            found = (by_tokenizers if oniguruma else by_tiktoken)(pattern, texts)
        except BaseException as error:
            if isinstance(error, KeyboardInterrupt):
                raise
        else:
            print(json.dumps({"pattern": pattern, "texts": texts, **found}))


if __name__ == "__main__":
    main(*sys.argv[1:])
