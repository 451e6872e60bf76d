"""The time and memory of the `tok` command on generated input of a large usual size, and of ten times that.

scaling.py TOK [FILTER]
"""

import base64
import json
import os
import random
import string
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

# A child's peak memory starts from its parent's, so a fresh, small process does the measuring.
MEASURE = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)"""
LETTERS = string.ascii_lowercase
CHATML = "{% for m in messages %}[CLS]{{ m.role + ' ' + m.content }}[SEP]{% endfor %}"


def write(name: str, content: object) -> str:
    Path(name).write_text(content if isinstance(content, str) else json.dumps(content))
    return name


def tokens(count: int) -> list[str]:
    """The letters, and then tokens that are an earlier one and a letter."""
    made = list(LETTERS)
    for at in range(count - len(LETTERS)):
        made.append(made[at // len(LETTERS)] + LETTERS[at % len(LETTERS)])
    return made


def text(size: int, others: str = "     ") -> str:
    return "".join(random.Random(0).choices(LETTERS + others, k=size))


def bpe(count: int, added: int = 0) -> str:
    vocab = tokens(count)
    merges = [[token[:-1], token[-1]] for token in vocab[len(LETTERS) :]]
    model = {"vocab": {token: at for at, token in enumerate(vocab)}, "merges": merges}
    return write(
        "bpe.json", {"added_tokens": [{"content": f"<{at}>"} for at in range(added)], "model": model}
    )


def unigram(count: int) -> str:
    vocab = [[token, -3.0 - len(token)] for token in ["?", *tokens(count)]]
    return write("unigram.json", {"model": {"unk_id": 0, "vocab": vocab}})


def ranks(count: int) -> str:
    vocab = [bytes([byte]) for byte in range(256)] + [
        token.encode() for token in tokens(count)[len(LETTERS) :]
    ]
    return write(
        "ranks", "".join(f"{base64.b64encode(token).decode()} {at}\n" for at, token in enumerate(vocab))
    )


def wordpiece(count: int) -> str:
    return write("vocab.txt", "\n".join(["[UNK]", "[CLS]", "[SEP]", *tokens(count)]))


def dialogues(count: int, turns: int) -> str:
    messages = [{"role": ["user", "assistant"][at % 2], "content": text(200)} for at in range(2)] * (
        turns // 2
    )
    return write("dialogues.jsonl", (json.dumps({"messages": messages}) + "\n") * count)


def load(path: str) -> list[str]:
    return ["encode", "-t", path, "--pattern", "gpt2", "--text", "abc"]


def encode(tokenizer: str, content: str) -> list[str]:
    return ["encode", "-t", tokenizer, "--offsets", "bytes", write("text", content)]


def words(rules: str, content: str, *more: str) -> list[str]:
    return ["words", "--rules", rules, write("text", content), *more]


def exceptions(count: int) -> str:
    return write("rules.json", {"exceptions": {f"{word}.": [word, "."] for word in tokens(count)}})


def table(count: int) -> str:
    return write("table.tsv", "".join(f"{word}\t{word}s\n" for word in tokens(count)))


def chat(turns: int) -> list[str]:
    template = write("template", CHATML)
    return ["chat", "-t", wordpiece(1000), "--template", template, "--output", "jsonl", dialogues(20, turns)]


CASES: list[tuple[str, int, Callable[[int], list[str]]]] = [
    ("tokens in a BPE's JSON", 190_000, lambda n: load(bpe(n))),
    ("tokens in a Unigram's JSON", 190_000, lambda n: load(unigram(n))),
    ("tokens in a rank file", 190_000, lambda n: load(ranks(n))),
    ("tokens in a vocab.txt", 190_000, lambda n: load(wordpiece(n))),
    ("added tokens", 10_000, lambda n: load(bpe(100, added=n))),
    ("bytes in a document", 1_000_000, lambda n: encode("o200k_base", text(n))),
    ("bytes in one word, BPE", 1_000_000, lambda n: encode("o200k_base", text(n, ""))),
    ("bytes in one word, Unigram", 1_000_000, lambda n: encode(unigram(20_000), text(n, ""))),
    ("bytes in one run of spaces", 1_000_000, lambda n: encode("o200k_base", " " * n + "a")),
    (
        "combining marks on one letter",
        1_000_000,
        lambda n: encode(wordpiece(100), "a" + "\u0301\u0323" * (n // 2)),
    ),
    ("bytes to chunk", 1_000_000, lambda n: ["chunk", "--max-tokens", "512", write("text", text(n))]),
    (
        "bytes to chunk, in one word",
        100_000,
        lambda n: ["chunk", "--max-tokens", "512", write("text", text(n, ""))],
    ),
    ("bytes with no space, spacy", 100_000, lambda n: words("spacy", text(n, ".-(@:/"))),
    ("bytes with no space, tweet", 100_000, lambda n: words("tweet", text(n, ".-(@:/"))),
    ("bytes with no space, nltk", 100_000, lambda n: words("nltk", text(n, ".-(@:/"))),
    ("exceptions in a rule file", 10_000, lambda n: words("spacy", "a", "--rule-file", exceptions(n))),
    ("rows of a word table", 100_000, lambda n: ["mutate", "-m", f"substitute({table(n)})", dialogues(1, 2)]),
    ("dialogues", 10_000, lambda n: ["mutate", "-m", "word_shuffle,flatten", dialogues(n, 6)]),
    ("messages in a dialogue, mutate", 10_000, lambda n: ["mutate", "-m", "word_shuffle", dialogues(1, n)]),
    ("messages in a dialogue, chat", 200, chat),
]


def measure(tok: str, arguments: list[str]) -> tuple[float, float]:
    command = [sys.executable, "-c", MEASURE, tok, "--threads", "1", *arguments]
    seconds, megabytes = subprocess.check_output(command).split()
    return float(seconds), float(megabytes)


def main(tok: str, wanted: str = "") -> None:
    print("| input | size | CPU seconds | at ten times | ratio | peak MB | at ten times | ratio |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    for name, size, arguments in CASES:
        if wanted in name:
            (time, memory), (more_time, more_memory) = (measure(tok, arguments(n)) for n in (size, 10 * size))
            times = f"{time:.2f} | {more_time:.2f} | {more_time / time:.1f}"
            memories = f"{memory:.0f} | {more_memory:.0f} | {more_memory / memory:.1f}"
            print(f"| {name} | {size:,} | {times} | {memories} |", flush=True)


if __name__ == "__main__":
    program = str(Path(sys.argv[1]).resolve())
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        main(program, *sys.argv[2:])
