"""Times one Python wheel on one task, cold. The arguments and output are those of xtask/peers."""

import importlib
import sys
import time
import zlib
from array import array
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any


@dataclass
class Contestant:
    """Each task in the wheel's fastest form. `ids` leaves out the template, and is not timed."""

    encode: Callable[[str], Any]
    ids: Callable[[str], Sequence[int]]
    batch: Callable[[list[str]], Any]
    decode: Callable[[Any], Any]
    offsets: Callable[[list[str]], Any] | None = None


def load(who: str, module: Any, file: str) -> Contestant:
    if who == "tok":
        tok = module.load(file)
        encode = partial(tok.encode, add_special_tokens=False)
        batch = partial(tok.encode_batch, add_special_tokens=False)
        return Contestant(encode, encode, batch, tok.decode, partial(batch, offsets=True))
    if who == "fastokens":
        fast = module.Tokenizer.from_file(file)
        return Contestant(
            fast.encode, lambda text: fast.encode(text).ids, fast.encode_batch_flat, fast.decode
        )
    if who == "tokenizers 1.0":
        compiled = module.Tokenizer.from_file(file).compile()
        encode = partial(compiled.encode, add_special_tokens=False)
        batch = partial(compiled.encode_batch, add_special_tokens=False)
        return Contestant(encode, lambda text: encode(text).ids, batch, compiled.decode)
    if who == "gigatoken":
        giga = module.Tokenizer.from_sentencepiece(file) if ".json" not in file else module.Tokenizer(file)
        return Contestant(giga.encode, giga.encode, giga.encode_batch, giga.decode)
    if who == "nanotoken":
        nano = module.Tokenizer(file)
        bare = partial(nano.encode, add_special_tokens=False)
        return Contestant(bare, bare, partial(nano.encode_batch, add_special_tokens=False), nano.decode)
    if who == "splintr":
        splintr = module.from_json(file)
        return Contestant(splintr.encode_flat, splintr.encode_raw, splintr.encode_batch_flat, splintr.decode)
    if who == "sentencepiece":
        pieces = module.SentencePieceProcessor(model_file=file)
        return Contestant(pieces.encode, pieces.encode, pieces.encode, pieces.decode)
    if who == "tiktoken":
        ranks = importlib.import_module("rank_files").known(Path(file).read_bytes())
        ordinary = ranks.encode_ordinary
        return Contestant(ordinary, ordinary, lambda texts: [*map(ordinary, texts)], ranks.decode)

    tokenizer = module.Tokenizer.from_file(file)
    return Contestant(
        partial(tokenizer.encode, add_special_tokens=False),
        lambda text: tokenizer.encode(text, add_special_tokens=False).ids,
        partial(tokenizer.encode_batch_fast, add_special_tokens=False),
        partial(tokenizer.decode, skip_special_tokens=False),
        partial(tokenizer.encode_batch, add_special_tokens=False),
    )


def resident_megabytes() -> float:
    status = Path("/proc/self/status")
    return (
        int(status.read_text().split("VmRSS:")[1].split()[0]) * 1024 / 1e6
        if status.exists()
        else float("nan")
    )


def main(who: str, file: str, task: str, documents_file: str, check: str = "") -> None:
    documents = [part.decode() for part in Path(documents_file).read_bytes().split(b"\xff")]
    # gigatoken needs the package `awkward`, which the script of that name beside this one would hide.
    sys.path.append(sys.path.pop(0))
    module = importlib.import_module(who.split()[0])
    # Some import these in their first batch.
    if who in ("tok", "fastokens", "nanotoken", "splintr"):
        importlib.import_module("numpy")
    if who == "gigatoken":
        importlib.import_module("awkward")
    memory, start = resident_megabytes(), time.perf_counter()
    contestant = load(who, module, file)
    contestant.encode("Hello, world")  # some build their tables in the first call
    loading = time.perf_counter() - start

    to_decode = [contestant.ids(text) for text in documents if task == "decode"]
    warming = len(documents) // 2 if task == "warm" else 0
    for text in documents[:warming]:
        contestant.encode(text)
    start = time.perf_counter()
    if task == "decode":
        for ids in to_decode:
            contestant.decode(ids)
    elif task == "offsets":
        if contestant.offsets is None:
            sys.exit("it has no offsets")
        contestant.offsets(documents)
    elif task in ("lines", "warm") or (task == "ids" and who != "tokenizers 0.23"):
        for text in documents[warming:]:
            contestant.encode(text)
    else:
        contestant.batch(documents)
    print(loading, time.perf_counter() - start, resident_megabytes() - memory)

    for text in documents if check else []:
        found: Any = contestant.ids(text)
        print(zlib.crc32(found.tobytes() if hasattr(found, "tobytes") else array("I", found).tobytes()))


if __name__ == "__main__":
    main(*sys.argv[1:])
