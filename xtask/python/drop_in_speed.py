"""transformers and tiktoken on tok, beside their own backends and the peers: drop_in_speed.py CORPUS DEEPSEEK [FILTER]

DEEPSEEK is a folder with its tokenizer.json. Each contestant loads its tokenizer in a process of its own, and then does each work once, on text that it hasn't seen.
"""

import gc
import importlib
import sys
import zlib
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import races

ROUNDS = 3
STOCK_SHARE = 16
"""The stock backend gets this much less text, in one round."""
PADDED = {"padding": True, "truncation": True, "max_length": 512, "return_tensors": "np"}
MODELS = {
    "deepseek-v4": ["gigatoken", "fastokens"],
    "openai-community/gpt2": ["gigatoken", "fastokens"],
    "google-bert/bert-base-uncased": ["nanotoken"],
    "google-t5/t5-small": [],
    "FacebookAI/xlm-roberta-base": [],
    "o200k_base": [],
}
Works = dict[str, tuple[dict[str, Any], list[Any], float]]
"""Each one's keywords and inputs, and the ratio to the best peer to aim for."""


def load(who: str, model: str, deepseek: str) -> Callable[..., Any]:
    if model.endswith("_base"):
        ours = importlib.import_module("tok.tiktoken").get_encoding(model)
        parts = {"mergeable_ranks": ours._mergeable_ranks, "special_tokens": ours._special_tokens}
        stock = partial(importlib.import_module("tiktoken").Encoding, model, pat_str=ours._pat_str, **parts)
        return (ours if who == "tok" else stock()).encode
    if who == "tok":
        importlib.import_module("tok.transformers").patch()
    elif who == "fastokens":
        importlib.import_module("fastokens").patch_transformers()
    library = importlib.import_module("transformers")
    if model == "deepseek-v4":
        tokenizer = library.PreTrainedTokenizerFast.from_pretrained(deepseek, pad_token="<｜▁pad▁｜>")
    else:
        tokenizer = library.AutoTokenizer.from_pretrained(model)
        tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    if who not in ("gigatoken", "nanotoken"):
        return tokenizer
    peer = importlib.import_module(who).Tokenizer(tokenizer).as_hf()
    peer.pad_token = tokenizer.pad_token
    return peer


def run(who: str, model: str, deepseek: str, works: Works) -> dict[str, tuple[float, int]]:
    """For each work, the megabytes a second and a checksum of the first ids."""
    tokenizer, results = load(who, model, deepseek), {}
    tokenizer("Loading ends with the first call.")
    gc.freeze()
    for work, (keywords, inputs, _) in works.items():
        if work == "offsets" and who not in ("tok", "stock"):
            continue
        call, inputs = (
            partial(tokenizer, **keywords),
            inputs[: len(inputs) // STOCK_SHARE + 1 if who == "stock" else None],
        )
        speed = races.megabytes(inputs) / races.seconds(call, inputs)
        first = call(inputs[0])
        ids = first if isinstance(first, list) else first["input_ids"]
        results[work] = speed, zlib.crc32(repr(ids.tolist() if isinstance(ids, np.ndarray) else ids).encode())
    return results


def main(corpus: str, deepseek: str, only: str = "") -> None:
    races.use_one_core()
    importlib.import_module("transformers").logging.set_verbosity_error()
    importlib.import_module("transformers.models.auto.tokenization_auto")
    texts = races.documents(corpus)
    works: Works = {
        "64 documents": ({}, races.batches(texts[:4096], 64), 1.5),
        "32 lines, padded": (PADDED, races.batches(races.lines(texts[4096:6096]), 32), 1.5),
        "one line": ({}, races.lines(texts[6096:7096]), 1),
        "offsets": ({"return_offsets_mapping": True}, races.batches(texts[7096:], 64), 1),
    }
    of_tiktoken: Works = {"one document": ({}, texts[:4096], 1), "one line": works["one line"]}
    print("| model | work | tok | stock | peers | to stock | to the best peer | target |")
    print("|---|---|--:|--:|---|--:|--:|--:|")
    for model, peers in ((model, peers) for model, peers in MODELS.items() if only in model):
        own = of_tiktoken if model.endswith("_base") else works
        turns = ["stock", *["tok", *peers] * (ROUNDS if peers else 2)]
        results = [(who, races.in_child(partial(run, who, model, deepseek, own))) for who in turns]
        for work, (_, _, target) in own.items():
            found = [(who, *result[work]) for who, result in results if work in result]
            assert len({ids for _, _, ids in found}) == 1, f"the ids differ: {model}, {work}"
            speeds = {who: max(speed for it, speed, _ in found if it == who) for who, _, _ in found}
            ours, stock = speeds.pop("tok"), speeds.pop("stock")
            others = ", ".join(f"{who} {speed:.1f}" for who, speed in speeds.items())
            ratio = races.verdict(ours / max(speeds.values()), target) if speeds else " | "
            cells = [
                model.split("/")[-1],
                work,
                f"{ours:.1f}",
                f"{stock:.1f}",
                others,
                f"{ours / stock:.0f}",
                ratio,
            ]
            print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    # gigatoken needs the package `awkward`, which the script of that name beside this one would hide.
    sys.path.append(sys.path.pop(0))
    main(*sys.argv[1:])
