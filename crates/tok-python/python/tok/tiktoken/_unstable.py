"""The end of a text, whose tokens may change when more text follows."""

from __future__ import annotations

import bisect
import itertools
from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .core import Encoding


def merge(ranks: dict[bytes, int], piece: bytes) -> list[int]:
    """Byte-pair encoding of one piece, which need not be UTF-8."""
    parts = [piece[at : at + 1] for at in range(len(piece))]
    while pairs := [
        (ranks[a + b], at) for at, (a, b) in enumerate(itertools.pairwise(parts)) if a + b in ranks
    ]:
        at = min(pairs)[1]
        parts[at : at + 2] = [parts[at] + parts[at + 1]]
    return [ranks[part] for part in parts]


def split_tail(encoding: Encoding, text: str) -> tuple[list[int], bytes]:
    """The ids that stay, and the bytes of the last piece. A blank one takes the blank tokens before it along."""
    ids = encoding.encode_ordinary(text)
    start = len(ids) - encoding._ranks.last_piece(text)

    def is_blank(at: int) -> bool:
        return 0 <= at < len(ids) and not encoding.decode_single_token_bytes(ids[at]).strip(b" \n\t")

    while is_blank(start) and is_blank(start - 1):
        start -= 1
    return ids[:start], encoding.decode_bytes(ids[start:])


def starting_with(tokens: list[bytes], start: bytes) -> Iterator[bytes]:
    later = (tokens[at] for at in range(bisect.bisect_left(tokens, start), len(tokens)))
    return itertools.takewhile(lambda token: token.startswith(start), later)


def completions(encoding: Encoding, tail: bytes) -> Iterator[list[int]]:
    """The ways in which `tail` may be encoded once more follows, each up to the token that covers its end."""
    ranks, tokens = encoding._mergeable_ranks, encoding._sorted_tokens
    yield from ([ranks[token]] for token in starting_with(tokens, tail))
    for cut in range(1, len(tail)):
        for token in starting_with(tokens, tail[cut:]):
            longer = tail[:cut] + token
            try:
                ids = encoding.encode_ordinary(longer.decode())
            except UnicodeDecodeError:
                ids = merge(ranks, longer)
            ends = list(itertools.accumulate(map(len, encoding.decode_tokens_bytes(ids))))
            yield ids[: bisect.bisect_left(ends, len(tail)) + 1]
    # A last space may leave the others, to go with the next word. Python alone counts U+001C to U+001F as spaces.
    last = tail.decode(errors="replace")[-1]
    if last.isspace() and not "\x1c" <= last <= "\x1f" and (before := tail.removesuffix(last.encode())):
        yield merge(ranks, before) + merge(ranks, last.encode())
