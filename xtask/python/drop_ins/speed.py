"""Times one contestant in a fresh process, and prints its seconds and a checksum of the ids of the first texts.

The arguments are the contestant, the model, the work, and a file of texts that the byte 0xFF separates.
"""

import importlib
import sys
import time
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

BATCH = 64


def through_transformers(who: str, model: str, work: str) -> Callable[[Any], Any]:
    if who == "tok":
        importlib.import_module("tok.transformers").patch()
    elif who == "fastokens":
        importlib.import_module("fastokens").patch_transformers()
    library = importlib.import_module("transformers")
    library.logging.set_verbosity_error()
    loader = library.PreTrainedTokenizerFast if Path(model).is_dir() else library.AutoTokenizer
    call = partial(loader.from_pretrained(model), return_offsets_mapping=work == "offsets")
    return lambda texts: call(texts)["input_ids"]


def through_tiktoken(who: str, model: str) -> Callable[[Any], Any]:
    ours = importlib.import_module("tok.tiktoken").get_encoding(model)
    if who == "tok":
        return ours.encode
    parts = {"mergeable_ranks": ours._mergeable_ranks, "special_tokens": ours._special_tokens}
    return importlib.import_module("tiktoken").Encoding(model, pat_str=ours._pat_str, **parts).encode


def main(who: str, model: str, work: str, file: str) -> None:
    inputs: list[Any] = [part.decode() for part in Path(file).read_bytes().split(b"\xff")]
    is_tiktoken = model.endswith("_base")
    call = through_tiktoken(who, model) if is_tiktoken else through_transformers(who, model, work)
    if work != "lines" and not is_tiktoken:
        inputs = [inputs[at : at + BATCH] for at in range(0, len(inputs), BATCH)]
    call("Loading ends with the first call.")
    start = time.perf_counter()
    for given in inputs:
        call(given)
    print(time.perf_counter() - start, zlib.crc32(repr(list(map(call, inputs[:3]))).encode()))


if __name__ == "__main__":
    main(*sys.argv[1:])
