"""Times one wheel in a fresh process, and prints its seconds and a checksum of its ids.

The first argument names a function, and the rest are its. Loading is never counted.
"""

import importlib
import sys
import time
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def batch(who: str, file: str, documents_file: str) -> None:
    """One call for all documents, without the template. They are separated by the byte 0xFF."""
    documents = [part.decode() for part in Path(documents_file).read_bytes().split(b"\xff")]
    module = importlib.import_module("tok" if who == "offsets" else who)
    if who in ("tok", "offsets"):
        encode = partial(module.load(file).encode_batch, add_special_tokens=False, offsets=who == "offsets")
        seconds, rows = timed(partial(encode, documents))
        ids = rows.ids
    elif who == "gigatoken":
        awkward = importlib.import_module("awkward")
        seconds, rows = timed(partial(module.Tokenizer(file).encode_batch, documents))
        ids = awkward.to_numpy(awkward.flatten(rows))
    else:
        tokenizer = module.Tokenizer.from_file(file).compile()
        seconds, rows = timed(partial(tokenizer.encode_batch, documents, add_special_tokens=False))
        ids = np.concatenate([np.asarray(row.ids, np.uint32) for row in rows])
    print(seconds, zlib.crc32(ids.astype(np.uint32).tobytes()))


def encode_files(file: str, corpus: str) -> None:
    """gigatoken on JSON Lines. In place of a checksum it prints the tokens, counting an end id for each document."""
    gigatoken, awkward = map(importlib.import_module, ["gigatoken", "awkward"])
    seconds, rows = timed(
        partial(gigatoken.Tokenizer(file).encode_files, gigatoken.JsonlFileSource([corpus]))
    )
    print(seconds, awkward.sum(awkward.num(rows)) + len(rows))


if __name__ == "__main__":
    # gigatoken needs the package `awkward`, which the script of that name beside this one would hide.
    sys.path.append(sys.path.pop(0))
    globals()[sys.argv[1]](*sys.argv[2:])
