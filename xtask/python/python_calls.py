"""Each call of the package and of the command beside the engine's own speed: python_calls.py CORPUS TOKENIZER [COMMAND]

It also races one line against the peers, and Arrow's columns against a list.
"""

import gc
import importlib
import json
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import races

import tok

Call = Callable[[Any], object]


def one_line(file: str, lines: list[str]) -> None:
    """The peers' own results are an array and an object that holds the ids, where tok's is always a list."""

    def run(who: str, as_list: bool) -> tuple[float, list[object]]:
        module = importlib.import_module(who)
        load = {"tok": tok.load, "gigatoken": module.Tokenizer}.get(who) or module.Tokenizer.from_file
        encode = load(file).encode
        listed: Call = {
            "tok": lambda line: encode(line),
            "gigatoken": lambda line: encode(line).tolist(),
            "fastokens": lambda line: encode(line).ids,
        }[who]
        encode("Loading ends with the first call.")
        gc.freeze()
        return races.seconds(listed if as_list else encode, lines) / len(lines) * 1e6, list(
            map(listed, lines[:20])
        )

    names = ["tok", "gigatoken", "fastokens"]
    print(f"| one line, cold | {' | '.join(names)} | ratio to the best | target |\n|---|--:|--:|--:|--:|--:|")
    for work, as_list in [("to a list", True), ("to each one's own result", False)]:
        rounds = [[races.in_child(partial(run, who, as_list)) for who in names] for _ in range(5)]
        assert all(ids == rounds[0][0][1] for _, ids in rounds[0]), "the ids differ"
        times = [min(time for time, _ in turns) for turns in zip(*rounds, strict=True)]
        cells = " | ".join(f"{time:.2f} µs" for time in times)
        print(f"| {work} | {cells} | {races.verdict(min(times[1:]) / times[0], 1.5)} |")
    print()


def columns(tokenizer: tok.Tokenizer, batches: dict[str, list[str]]) -> None:
    pa, pl, pd, datasets = map(importlib.import_module, ["pyarrow", "polars", "pandas", "datasets"])
    kinds: dict[str, Call] = {
        "pyarrow": pa.array,
        "pyarrow, in chunks of 1,000": lambda texts: pa.chunked_array(
            [texts[at : at + 1000] for at in range(0, len(texts), 1000)]
        ),
        "Polars": pl.Series,
        "pandas": pd.Series,
        "datasets": lambda texts: datasets.Dataset.from_dict({"text": texts})["text"],
    }
    print(f"| a column in and out: its time over a list's | {' | target | '.join(batches)} | target |")
    print("|---|--:|--:|--:|--:|")
    for name, make in kinds.items():
        cells = []
        for texts in batches.values():
            runs: list[tuple[Call, list[Any]]] = [
                (tokenizer.encode_batch, [texts]),
                (lambda it: tokenizer.encode_batch(it).to_arrow(), [make(texts)]),
            ]
            listed, as_column = races.best(runs, 7)
            cells.append(races.verdict(as_column / listed, 1.1, at_most=True))
        print(f"| {name} | {' | '.join(cells)} |")
    print()


def calls(tokenizer: tok.Tokenizer, texts: list[str]) -> dict[str, tuple[Call, list[Any]]]:
    """The first is the engine's own speed."""
    rows, padder = tokenizer.encode_batch(texts), tok.BatchEncoder(tokenizer, pad_id=0, truncate=False)
    lists, half = rows.tolist(), int(rows.lengths.mean()) // 2

    def streamed(ids: list[int]) -> object:
        return list(map(tokenizer.decode_stream().push, ids))

    return {
        "`encode_batch`": (tokenizer.encode_batch, [texts]),
        "`encode_batch` with offsets": (partial(tokenizer.encode_batch, offsets=True), [texts]),
        "`count_batch`": (tokenizer.count_batch, [texts]),
        "`truncate_batch`, to half": (partial(tokenizer.truncate_batch, max_tokens=half), [texts]),
        "`BatchEncoder`, 32 a call": (padder.encode_batch, races.batches(texts, 32)),
        "`Rows.tolist`": (tok.Rows.tolist, [rows]),
        "`pack_rows`": (partial(tok.pack_rows, width=int(rows.lengths.max()) * 4, pad_id=0), [rows]),
        "`decode_batch` of `Rows`": (tokenizer.decode_batch, [rows]),
        "`decode_batch` of lists": (tokenizer.decode_batch, [lists]),
        "`encode`": (tokenizer.encode, texts),
        "`count`": (tokenizer.count, texts),
        "`encode_full`": (tokenizer.encode_full, texts),
        "`encode_first`, half": (partial(tokenizer.encode_first, max_tokens=half), texts),
        "`chunks` of 256": (partial(tokenizer.chunks, max_tokens=256), texts),
        "`Appender.push`": (lambda text: tokenizer.appender().push(text), texts),
        "`decode`": (tokenizer.decode, lists),
        "`DecodeStream.push`": (streamed, lists),
    }


def package(tokenizer: tok.Tokenizer, batches: dict[str, list[str]]) -> None:
    works = [calls(tokenizer, texts) for texts in batches.values()]
    times = [races.best(list(work.values()), 3) for work in works]
    print(f"| warm: its time over `encode_batch`'s | {' | '.join(batches)} |\n|---|--:|--:|")
    speeds = (races.megabytes(texts) / it[0] for texts, it in zip(batches.values(), times, strict=True))
    print(f"| `encode_batch` | {' | '.join(f'{speed:.0f} MB/s' for speed in speeds)} |")
    for at, name in list(enumerate(works[0]))[1:]:
        print(f"| {name} | {' | '.join(f'{it[at] / it[0]:.2f}' for it in times)} |")
    print()


def command(program: str, file: str, batches: dict[str, list[str]]) -> None:
    """The processor's time on ten copies of the texts, less that on one."""

    def run(arguments: str, source: Path, target: Path) -> float:
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        with tempfile.TemporaryDirectory() as shards, target.open("wb") as out:
            words = [program, *arguments.replace("DIR", shards).split(), "-t", file, str(source)]
            subprocess.run(words, stdout=out, stderr=subprocess.DEVNULL, check=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

    names = ["count", "pack -o DIR", "encode --output jsonl", "encode", "decode"]
    tokenizer, ratios = tok.load(file), []
    for texts in batches.values():
        with tempfile.TemporaryDirectory() as folder:
            times, records = [], "".join(json.dumps({"text": text}) + "\n" for text in texts)
            source, ids, out = (Path(folder, name) for name in ["texts.jsonl", "ids.txt", "out"])
            for copies in (1, 10):
                source.write_text(records * copies)
                files = [(ids, out) if name == "decode" else (source, ids) for name in names]
                times.append(
                    [min(run(name, *it) for _ in range(2)) for name, it in zip(names, files, strict=True)]
                )
        [engine] = races.best([(tokenizer.encode_batch, [texts])])
        ratios.append([(ten - one) / 9 / engine for one, ten in zip(*times, strict=True)])
    print(f"| from JSON Lines: its time over `encode_batch`'s | {' | '.join(batches)} |\n|---|--:|--:|")
    for name, cells in zip(names, zip(*ratios, strict=True), strict=True):
        print(f"| `tok {name}` | {' | '.join(f'{cell:.2f}' for cell in cells)} |")


def main(corpus: str, file: str, program: str | None = None) -> None:
    races.use_one_core()
    texts = races.documents(corpus)[:4096]
    one_line(file, races.lines(texts))
    batches = {"lines": races.lines(texts[:1000]), "4 KB documents": texts[:2000]}
    package(tok.load(file), batches)
    if program:
        command(program, file, batches)
        print()
    columns(tok.load(file), batches)


if __name__ == "__main__":
    # gigatoken needs the package `awkward`, which the script of that name beside this one would hide.
    sys.path.append(sys.path.pop(0))
    main(*sys.argv[1:])
