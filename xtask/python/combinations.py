"""Writes seeded random tokenizer.json files: combinations.py OUT COUNT T5_TOKENIZER_JSON

Two in three are a real pipeline with at most one thing changed, where a shortcut meant for the real one would
go wrong. The rest are random throughout. Each vocabulary is made from what its own pipeline gives for sample
text, so that merges and long pieces do occur. N.json comes with N.texts, a JSON list of inputs.
"""

import json
import random
import sys
from pathlib import Path
from typing import Any

import awkward
from stages import Stage, Stages, sequence, stage
from tokenizers import Tokenizer

SPECIALS = ["<unk>", "<s>", "</s>"]
ADDED = [
    "<mask>",
    "[MASK]",
    "cat",
    "cats",
    "The",
    " the",
    "señor",
    "中",
    "  ",
    "\n",
    "a ",
    "▁",
    "ﬁ",
    "7",
    ".",
]
MODELS = ["BPE", "BPE", "WordPiece", "Unigram", "WordLevel"]
LISTS = {
    "normalizer": "normalizers",
    "pre_tokenizer": "pretokenizers",
    "post_processor": "processors",
    "decoder": "decoders",
}


def change_one_thing(rng: random.Random, pipeline: dict[str, list[Stage]], stages: Stages) -> None:
    part = rng.choice(["normalizer", "pre_tokenizer"] * 3 + ["post_processor", "decoder"])
    chain, action = pipeline[part], rng.choice(["insert", "insert", "reroll", "remove", "reverse"])
    if action == "insert" or not chain:
        # The reference gives no meaning to two templates in a row.
        if part == "post_processor":
            chain.clear()
        chain.insert(rng.randint(0, len(chain)), stages.random(part))
    elif action == "reroll":
        at = rng.randrange(len(chain))
        chain[at] = stages.random(part, chain[at]["type"])
    elif action == "remove":
        chain.pop(rng.randrange(len(chain)))
    else:
        chain.reverse()


def words_of(file: dict[str, Any], texts: list[str]) -> list[str]:
    """What the model would be given for these texts."""
    tokenizer = Tokenizer.from_str(json.dumps({**file, "model": stage("BPE", vocab={}, merges=[])}))
    words = []
    for text in texts:
        text = tokenizer.normalizer.normalize_str(text) if tokenizer.normalizer else text
        splitter = tokenizer.pre_tokenizer
        words += [word for word, _ in splitter.pre_tokenize_str(text)] if splitter else [text]
    return [word for word in words if word] or ["a"]


def numbered(tokens: list[str]) -> dict[str, int]:
    return {token: i for i, token in enumerate(dict.fromkeys(tokens))}


def substrings(rng: random.Random, words: list[str], count: int) -> list[str]:
    found = []
    for word in rng.choices(words, k=count):
        start = rng.choice([0, rng.randrange(len(word))])
        found.append(word[start : start + rng.randint(2, 7)])
    return found


def bpe(rng: random.Random, words: list[str], base: list[str], alphabet: list[str], plain: bool) -> Stage:
    prefix, suffix = ("", "") if plain else rng.choice([("", "")] * 3 + [("##", ""), ("", "</w>")])
    tokens = base + [p + c + s for c in alphabet for p in ("", prefix) for s in ("", suffix)]
    known = set(tokens)
    merges: dict[tuple[str, str], None] = {}
    for word in rng.choices(words, k=120):
        symbols = [word[0], *(prefix + c for c in word[1:12])]
        symbols[-1] += suffix if len(word) <= 12 else ""
        for _ in range(rng.randint(0, len(symbols) - 1)):
            at = rng.randrange(len(symbols) - 1)
            left, right = symbols[at : at + 2]
            if left not in known or right not in known:
                break
            symbols[at : at + 2] = [left + right[len(prefix) :]]
            merges[left, right] = None
            tokens.append(symbols[at])
            known.add(symbols[at])
    return stage(
        "BPE",
        # Whole words that no merge reaches tell a lookup from a merge.
        vocab=numbered(tokens + rng.choices(words, k=10)),
        merges=list(merges),
        unk_token=rng.choice(["<unk>", "<unk>", None]),
        continuing_subword_prefix=prefix or None,
        end_of_word_suffix=suffix or None,
        fuse_unk=rng.random() < 0.5,
        byte_fallback="<0x00>" in base,
        ignore_merges=rng.random() < 0.3,
    )


def model(rng: random.Random, kind: str, words: list[str], byte_alphabet: bool) -> Stage:
    byte_fallback = kind in ("BPE", "Unigram") and not byte_alphabet and rng.random() < 0.4
    base = SPECIALS + [f"<0x{byte:02X}>" for byte in range(256) if byte_fallback]
    alphabet = [c for c in sorted(set("".join(words))) if rng.random() < 0.95]
    if byte_alphabet:
        alphabet = [chr(c) for c in [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x144)]]
    if kind == "BPE":
        return bpe(rng, words, base, alphabet, plain=byte_alphabet and rng.random() < 0.8)
    if kind == "WordLevel":
        return stage(kind, vocab=numbered(base + rng.choices(words, k=300)), unk_token="<unk>")
    pieces = alphabet + substrings(rng, words, 200)
    if kind == "WordPiece":
        prefix = rng.choice(["##", "##", "##", "@", ""])
        return stage(
            kind,
            vocab=numbered(base + pieces + [prefix + piece for piece in pieces if rng.random() < 0.9]),
            unk_token="<unk>",
            continuing_subword_prefix=prefix,
            max_input_chars_per_word=rng.choice([100, 100, 6]),
        )
    # Coarse scores make ties, and tenths make sums that depend on their order.
    scores = [[piece, -rng.randint(10, 60) / rng.choice([10, 5])] for piece in numbered(base + pieces)]
    return stage(kind, vocab=scores, unk_id=0, byte_fallback=byte_fallback)


def added_tokens(rng: random.Random) -> list[dict[str, Any]]:
    tokens: list[dict[str, Any]] = []
    for content in SPECIALS + rng.sample(ADDED, rng.choice([0, 0, 1, 2, 4])):
        chance = 0.08 if content in SPECIALS else 0.35
        flags = {flag: rng.random() < chance for flag in ("single_word", "lstrip", "rstrip", "normalized")}
        special = content in SPECIALS or rng.random() < 0.3
        tokens.append({"id": len(tokens), "content": content, **flags, "special": special})
    return tokens


def without_twins(text: str) -> Tokenizer:
    """Of two added tokens that normalize alike, the reference picks one at random, so the later is left out."""
    normalizer, file = Tokenizer.from_str(text).normalizer, json.loads(text)
    seen: set[str] = set()
    for token in [token for token in file["added_tokens"] if token["normalized"] and normalizer]:
        normalized = normalizer.normalize_str(token["content"])
        if normalized in seen:
            file["added_tokens"].remove(token)
        seen.add(normalized)
    return Tokenizer.from_str(json.dumps(file))


def combination(seed: int, charsmap: str) -> tuple[str, list[str]]:
    rng = random.Random(seed)
    stages = Stages(rng, charsmap)
    if seed % 3:
        kind, pipeline = json.loads(json.dumps(rng.choice(stages.real_pipelines())))  # shares no lists
        if rng.random() < 0.85:
            change_one_thing(rng, pipeline, stages)
        elif rng.random() < 0.5:
            kind = rng.choice(MODELS)
    else:
        kind = rng.choice(MODELS)
        pipeline = {part: [stages.random(part) for _ in range(rng.randint(0, 3))] for part in LISTS}
        del pipeline["post_processor"][1:]
        if rng.random() < 0.2:
            pipeline["post_processor"].insert(0, stages.random("post_processor", "ByteLevel"))
    file = {part: sequence(key, pipeline[part]) for part, key in LISTS.items()}
    texts = awkward.texts(seed, 60)
    # Plain sentences repeat their words, as a word cache needs.
    texts += [" ".join(rng.choices(awkward.WORDS[:20] + ADDED, k=12)) for _ in range(20)]
    byte_alphabet = any(s["type"] == "ByteLevel" for s in pipeline["normalizer"] + pipeline["pre_tokenizer"])
    made = model(rng, kind, words_of(file, texts[::2]), byte_alphabet)
    text = json.dumps({"version": "1.0", **file, "added_tokens": added_tokens(rng), "model": made})
    return without_twins(text).to_str(), texts


def main() -> None:
    out, count = Path(sys.argv[1]), int(sys.argv[2])
    charsmap = json.loads(Path(sys.argv[3]).read_text())["normalizer"]["precompiled_charsmap"]
    seed = 0
    for number in range(count):
        while True:
            seed += 1
            try:
                file, texts = combination(seed, charsmap)
                break
            except BaseException as error:
                # The reference panics on a few pipelines, and then there is nothing to compare with.
                if type(error).__name__ != "PanicException":
                    raise
        (out / f"{number:03}.json").write_text(file)
        (out / f"{number:03}.texts").write_text(json.dumps(texts))


if __name__ == "__main__":
    main()
