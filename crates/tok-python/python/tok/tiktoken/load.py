"""Rank files on the local disk, for custom encodings."""

from __future__ import annotations

import base64
import hashlib
from pathlib import Path

from .._types import StrPath


def load_tiktoken_bpe(tiktoken_bpe_file: StrPath, expected_hash: str | None = None) -> dict[bytes, int]:
    """`expected_hash` is the file's SHA-256."""
    if "://" in str(tiktoken_bpe_file):
        raise ValueError(f"{tiktoken_bpe_file} is a URL; download it and pass the file's path")
    data, ranks = Path(tiktoken_bpe_file).read_bytes(), {}
    if expected_hash and (found := hashlib.sha256(data).hexdigest()) != expected_hash:
        raise ValueError(f"{tiktoken_bpe_file} has the hash {found}, and not {expected_hash}")
    for number, line in enumerate(data.decode("utf-8-sig").splitlines(), 1):
        try:
            if line.strip():
                token, rank = line.split()
                ranks[base64.b64decode(token, validate=True)] = int(rank)
        except ValueError:
            raise ValueError(
                f"{tiktoken_bpe_file}: line {number} is not a token in base64 and its rank"
            ) from None
    return ranks


def dump_tiktoken_bpe(bpe_ranks: dict[bytes, int], tiktoken_bpe_file: StrPath) -> None:
    tokens = sorted(bpe_ranks, key=bpe_ranks.__getitem__)
    Path(tiktoken_bpe_file).write_bytes(
        b"".join(b"%s %d\n" % (base64.b64encode(it), bpe_ranks[it]) for it in tokens)
    )
