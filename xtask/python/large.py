"""The `tok` command on large inputs: peak memory, the time of `retrieve`, and unpacking on one thread and on all.

large.py TOK ENGLISH MULTILINGUAL [FILTER]
"""

import gzip
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from scaling import MEASURE, write


def repeated(text: str, size: int) -> str:
    return (text * (size // len(text.encode()) + 1)).encode()[:size].decode(errors="ignore")


def chinese(multilingual: str, size: int) -> str:
    """Lines of the corpus's Han characters in pairs, drawn at random, so that nearly every clause is a new word."""
    rng, pairs = random.Random(0), re.findall("[\u4e00-\u9fff]{2}", multilingual)
    clauses = ("".join(rng.choices(pairs, k=5)) + rng.choice(["，", "。\n"]) for _ in range(size // 33))
    return "".join(clauses)


def records(text: str) -> str:
    return "".join(json.dumps({"text": text[at : at + 4000]}) + "\n" for at in range(0, len(text), 4000))


def ids(tok: str, text: str) -> str:
    subprocess.run([tok, "encode", "--output", "jsonl", write("text", text), "-o", "ids.jsonl"], check=True)
    return "ids.jsonl"


def seconds(*command: str) -> float:
    """The best of three runs."""
    times = []
    for _ in range(3):
        start = time.perf_counter()
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
        times.append(time.perf_counter() - start)
    return min(times)


def memory(tok: str, english: str, multilingual: str) -> None:
    def row(job: str, file: str, *more: str) -> None:
        command = [sys.executable, "-c", MEASURE, tok, "--threads", "2", *job.split(), file, *more]
        peak = float(subprocess.check_output(command, stderr=subprocess.DEVNULL).split()[1]) * 1.048576
        size = Path(file).stat().st_size / 1e6
        print(f"| `{job}` | {file}, {size:.0f} MB | {peak:.0f} MB | {peak / size:.2f} |", flush=True)

    print("| job, on two threads | input | peak memory | over the input |\n|---|---|--:|--:|")
    write("chinese.txt", chinese(multilingual, 50_000_000))
    for model, bound in [("byte-bpe", 16), ("unigram", 16), ("byte-bpe", 128)]:
        row(f"train --model {model} --vocab-size 32000 --max-memory {bound}M", "chinese.txt", "-o", "t.json")
    text = repeated(english, 100_000_000)
    row("words --rules spacy", write("english.txt", text))
    row("decode", ids(tok, text))
    row("pack --shuffle", write("english.jsonl", records(text)), "-o", "shards")


def retrieve(tok: str, english: str, _: str) -> None:
    words, rng = english.split(), random.Random(0)

    def stretches(count: int, length: int) -> list[str]:
        starts = (rng.randrange(len(words) - length) for _ in range(count))
        return [" ".join(words[start : start + length]) for start in starts]

    write("knowledge", "".join(json.dumps({"text": text}) + "\n" for text in stretches(100_000, 40)))
    turns = [json.dumps({"messages": [{"role": "user", "content": text}]}) for text in stretches(10_001, 12)]
    load, whole = (
        seconds(tok, "mutate", "-m", "retrieve(knowledge)", write("turns", "\n".join(turns[:count])))
        for count in (1, len(turns))
    )
    print("| `retrieve` | to load | for a turn of 12 words |\n|---|--:|--:|")
    print(f"| 100,000 passages of 40 words | {load:.2f} s | {(whole - load) / 10:.3f} ms |")


def unpacking(tok: str, english: str, _: str) -> None:
    packed = gzip.compress(records(repeated(english, 25_000_000)).encode(), 6)
    Path("one.json.gz").write_bytes(packed * 16)
    Path("many").mkdir()
    for number in range(16):
        Path(f"many/{number}.json.gz").write_bytes(packed)
    one, many = (seconds(tok, "count", "-t", "r50k_base", name) for name in ["one.json.gz", "many"])
    print("| `count`, on all threads | as one gzip file | as 16 | speed-up |\n|---|--:|--:|--:|")
    print(f"| 400 MB of English | {one:.2f} s | {many:.2f} s | {one / many:.2f}× |")


if __name__ == "__main__":
    program, texts = str(Path(sys.argv[1]).resolve()), [Path(path).read_text() for path in sys.argv[2:4]]
    tables: list[Callable[[str, str, str], None]] = [memory, retrieve, unpacking]
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for table in tables:
            if sys.argv[4:] in ([], [table.__name__]):
                table(program, *texts)
                print()
