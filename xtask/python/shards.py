"""Reads a pack job's shards with other people's code. The first argument names a function, and the rest are its."""

import json
import sys
import zlib
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

import numpy as np


def prefixes(folder: str) -> list[str]:
    """Each shard's path without its ending, after a check of the manifest's checksums."""
    shards = json.loads(Path(folder, "manifest.json").read_text())["shards"]
    for file in (shard[kind] for shard in shards for kind in ["data", "index"]):
        content = Path(folder, file["name"]).read_bytes()
        assert (len(content), zlib.crc32(content)) == (file["bytes"], file["crc32"]), file
    return [str(Path(folder, shard["data"]["name"].split(".")[0])) for shard in shards]


def read_npy(prefix: str) -> list[list[int]]:
    ids = np.load(f"{prefix}.tokens.npy", mmap_mode="r")
    return [ids[start:end].tolist() for start, end in pairwise(np.load(f"{prefix}.boundaries.npy"))]


def read_idx(prefix: str) -> list[list[int]]:
    index = Path(f"{prefix}.idx").read_bytes()
    assert index[:17] == b"MMIDIDX\0\0" + (1).to_bytes(8, "little")
    dtype, (count, documents) = {4: "<i4", 8: "<u2"}[index[17]], np.frombuffer(index, "<u8", 2, 18).tolist()
    lengths = np.frombuffer(index, "<i4", count, 34)
    places = np.frombuffer(index, "<i8", count, 34 + 4 * count)
    assert np.frombuffer(index, "<i8", offset=34 + 12 * count).tolist() == list(range(documents))
    data = Path(f"{prefix}.bin").read_bytes()
    return [np.frombuffer(data, dtype, *where).tolist() for where in zip(lengths, places, strict=True)]


def reference(file: str) -> Callable[[str], list[int]]:
    """With no template, and with the text of special tokens as plain text."""
    if file.endswith(".json"):
        import tokenizers

        tokenizer = tokenizers.Tokenizer.from_file(file)
        tokenizer.encode_special_tokens = True
        return lambda text: tokenizer.encode(text, add_special_tokens=False).ids
    if file.endswith(".tiktoken"):
        import rank_files

        return rank_files.known(Path(file).read_bytes()).encode_ordinary
    import sentencepiece

    return sentencepiece.SentencePieceProcessor(model_file=file).encode


def start_ids(file: str) -> list[int]:
    """What the reference puts before a text. Only a tokenizer.json has a template."""
    if not file.endswith(".json"):
        return []
    import tokenizers

    encoding = tokenizers.Tokenizer.from_file(file).encode("a")
    return list(encoding.ids[: encoding.special_tokens_mask.index(0)])


def check(file: str, eos_id: str, corpus: str, npy: str, megatron: str) -> None:
    """Both formats hold the reference's ids."""
    encode, lines = reference(file), Path(corpus).read_bytes().splitlines()
    start = start_ids(file)
    expected = [[*start, *encode(json.loads(line)["text"]), int(eos_id)] for line in lines]
    for folder, read in [(npy, read_npy), (megatron, read_idx)]:
        found = [document for prefix in prefixes(folder) for document in read(prefix)]
        for line, (ours, theirs) in enumerate(zip(found, expected, strict=True), 1):
            assert ours == theirs, f"{read.__name__}: line {line} has other ids"


def check_with_megatron(folder: str) -> None:
    """Megatron's own reader finds what `read_idx` does."""
    from megatron.core.datasets.indexed_dataset import IndexedDataset

    for prefix in prefixes(folder):
        expected = read_idx(prefix)
        for mmap in [True, False]:
            dataset = IndexedDataset(prefix, mmap=mmap)
            assert [dataset[at].tolist() for at in range(len(dataset))] == expected, prefix
            assert dataset.document_indices.tolist() == list(range(len(expected) + 1)), prefix


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
