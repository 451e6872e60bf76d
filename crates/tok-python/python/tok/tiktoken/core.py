"""`Encoding`, with tiktoken's methods, defaults and types of errors."""

from __future__ import annotations

import functools
import os
import re
from collections.abc import Collection, Iterable, Sequence
from collections.abc import Set as AbstractSet
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from .._tok import Ranks
from . import _unstable

Allowed = Literal["all"] | AbstractSet[str]
Disallowed = Literal["all"] | Collection[str]
NONE: frozenset[str] = frozenset()


def _compile(tokens: frozenset[str]) -> re.Pattern[str]:
    """A pattern with one group, which takes the longest token at the first place where one starts."""
    return re.compile(f"({'|'.join(map(re.escape, sorted(tokens, key=len, reverse=True)))})")


_any_of = functools.lru_cache(maxsize=64)(_compile)


def _repaired(text: str) -> str:
    """Joins pairs of surrogates, and replaces lone ones."""
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


class Encoding:
    """Ranks, a split pattern and special tokens."""

    def __init__(
        self,
        name: str,
        *,
        pat_str: str,
        mergeable_ranks: dict[bytes, int],
        special_tokens: dict[str, int],
        explicit_n_vocab: int | None = None,
    ) -> None:
        ranks = Ranks(list(mergeable_ranks.items()), pat_str, list(special_tokens.items()))
        self._set_up(name, ranks, pat_str, special_tokens)
        self._mergeable_ranks = mergeable_ranks
        sizes = {len(mergeable_ranks) + len(special_tokens), self.n_vocab}
        if explicit_n_vocab and sizes != {explicit_n_vocab}:
            raise AssertionError(f"the ids aren't exactly those below explicit_n_vocab, {explicit_n_vocab}")

    @classmethod
    def _built_in(cls, name: str) -> Encoding:
        ranks, pattern, special_tokens = Ranks.builtin("r50k_base" if name == "gpt2" else name)
        encoding = cls.__new__(cls)
        encoding._set_up(name, ranks, pattern, dict(special_tokens))
        return encoding

    def _set_up(self, name: str, ranks: Ranks, pattern: str, special_tokens: dict[str, int]) -> None:
        self.name, self.max_token_value = name, ranks.max_id()
        self.special_tokens_set = set(special_tokens)
        self._ranks, self._pat_str, self._special_tokens = ranks, pattern, special_tokens
        self._special_token_values = set(special_tokens.values())
        # A text without this has no special token. One character is the fastest to look for.
        self._lead = os.path.commonprefix(list(special_tokens))[:1]

    @functools.cached_property
    def _mergeable_ranks(self) -> dict[bytes, int]:
        return self._ranks.ranks()

    @functools.cached_property
    def _sorted_tokens(self) -> list[bytes]:
        return sorted(self._mergeable_ranks)

    @functools.cached_property
    def _special(self) -> frozenset[str]:
        return frozenset(self._special_tokens)

    @property
    def n_vocab(self) -> int:
        return self.max_token_value + 1

    @property
    def eot_token(self) -> int:
        return self._special_tokens["<|endoftext|>"]

    def is_special_token(self, token: int) -> bool:
        return token in self._special_token_values

    def token_byte_values(self) -> list[bytes]:
        return list(self._sorted_tokens)

    def _split(self, text: str, allowed: Allowed, disallowed: Disallowed) -> list[str]:
        """Ordinary texts, with an allowed special token between each two."""
        if not isinstance(text, str):
            raise TypeError(f"expected a str, and not a {type(text).__name__}")
        is_usual = disallowed == "all" or not disallowed
        if is_usual and not (self._lead in text and self._special and _any_of(self._special).search(text)):
            return [text]
        if isinstance(allowed, str) and allowed != "all":
            raise TypeError('allowed_special is "all" or a set of tokens')
        kept = self._special if allowed == "all" else self._special.intersection(allowed)
        refused = self._special - kept if disallowed == "all" else frozenset(disallowed or ())
        if refused and (found := _any_of(refused).search(text)):
            raise ValueError(
                f"Encountered text corresponding to disallowed special token {found[0]!r}. Name it in "
                "allowed_special to get its id, or pass disallowed_special=() to encode it as ordinary text."
            )
        return _any_of(kept).split(text) if kept else [text]

    def _join(self, parts: list[str]) -> list[int]:
        """The ids of ordinary texts that are each followed by a special token."""
        ids: list[int] = []
        for text, special in zip(parts[::2], parts[1::2], strict=True):
            ids += self.encode_ordinary(text)
            ids.append(self._special_tokens[special])
        return ids

    def encode_ordinary(self, text: str) -> list[int]:
        """The ids of a text in which a special token's text is ordinary."""
        try:
            return self._ranks.encode(text)
        except UnicodeEncodeError:
            return self._ranks.encode(_repaired(text))

    def encode(
        self, text: str, *, allowed_special: Allowed = NONE, disallowed_special: Disallowed = "all"
    ) -> list[int]:
        """The ids of a text. By default a special token's text in it raises `ValueError`."""
        *parts, last = self._split(text, allowed_special, disallowed_special)
        return self._join(parts) + self.encode_ordinary(last) if parts else self.encode_ordinary(last)

    def encode_to_numpy(
        self, text: str, *, allowed_special: Allowed = NONE, disallowed_special: Disallowed = "all"
    ) -> NDArray[np.uint32]:
        ids = self.encode(text, allowed_special=allowed_special, disallowed_special=disallowed_special)
        return np.array(ids, np.uint32)

    def encode_ordinary_batch(self, text: Iterable[str], *, num_threads: int = 8) -> list[list[int]]:
        texts, threads = list(text), min(num_threads, os.cpu_count() or 1)
        try:
            return self._ranks.encode_batch(texts, threads)
        except UnicodeEncodeError:
            return self._ranks.encode_batch(list(map(_repaired, texts)), threads)

    def encode_batch(
        self,
        text: Iterable[str],
        *,
        num_threads: int = 8,
        allowed_special: Allowed = NONE,
        disallowed_special: Disallowed = "all",
    ) -> list[list[int]]:
        split = [self._split(one, allowed_special, disallowed_special) for one in text]
        ordinary = (text for parts in split for text in parts[::2])
        encoded, rows = iter(self.encode_ordinary_batch(ordinary, num_threads=num_threads)), []
        for parts in split:
            rows.append(next(encoded))
            for special in parts[1::2]:
                rows[-1] += [self._special_tokens[special], *next(encoded)]
        return rows

    def encode_with_unstable(
        self, text: str, *, allowed_special: Allowed = NONE, disallowed_special: Disallowed = "all"
    ) -> tuple[list[int], list[list[int]]]:
        """The ids that no further text would change, and the ways in which the rest may be encoded."""
        *parts, last = self._split(text, allowed_special, disallowed_special)
        stable, tail = _unstable.split_tail(self, last)
        ways = set(map(tuple, _unstable.completions(self, tail))) if tail else set()
        return self._join(parts) + stable, list(map(list, ways))

    def encode_single_token(self, text_or_bytes: str | bytes) -> int:
        """The id of exactly one token, which may be special. Anything else raises `KeyError`."""
        token = text_or_bytes.encode() if isinstance(text_or_bytes, str) else text_or_bytes
        id = self._mergeable_ranks.get(
            token, self._special_tokens.get(token.decode(errors="surrogateescape"))
        )
        if id is None:
            raise KeyError(token)
        return id

    def _encode_single_piece(self, text_or_bytes: str | bytes) -> list[int]:
        piece, ranks = (
            text_or_bytes.encode() if isinstance(text_or_bytes, str) else text_or_bytes,
            self._mergeable_ranks,
        )
        return [ranks[piece]] if piece in ranks else _unstable.merge(ranks, piece)

    def _encode_bytes(self, text: bytes) -> list[int]:
        try:
            return self.encode_ordinary(text.decode())
        except UnicodeDecodeError as error:
            stable, tail = _unstable.split_tail(self, text[: error.start].decode())
            return stable + self._encode_single_piece(tail + text[error.start :])

    def decode_bytes(self, tokens: Sequence[int]) -> bytes:
        """An id that isn't known raises `KeyError`."""
        return self._ranks.decode(tokens)

    def decode(self, tokens: Sequence[int], errors: str = "replace") -> str:
        return self._ranks.decode(tokens).decode(errors=errors)

    def decode_single_token_bytes(self, token: int) -> bytes:
        return self._ranks.decode([token])

    def decode_tokens_bytes(self, tokens: Sequence[int]) -> list[bytes]:
        return list(map(self.decode_single_token_bytes, tokens))

    def decode_with_offsets(self, tokens: Sequence[int]) -> tuple[str, list[int]]:
        """The text, and for each token the index of the character that holds its first byte."""
        data = self.decode_bytes(tokens)
        character_at = np.cumsum(np.frombuffer(data, np.uint8) >> 6 != 0b10) - 1
        starts = np.cumsum([0, *map(len, self.decode_tokens_bytes(tokens))])[:-1]
        return data.decode(), character_at[starts].tolist()

    def decode_batch(
        self, batch: Iterable[Sequence[int]], *, errors: str = "replace", num_threads: int = 8
    ) -> list[str]:
        return [self.decode(tokens, errors) for tokens in batch]

    def decode_bytes_batch(self, batch: Iterable[Sequence[int]], *, num_threads: int = 8) -> list[bytes]:
        return list(map(self.decode_bytes, batch))

    def __repr__(self) -> str:
        return f"<Encoding {self.name!r}>"

    def __getstate__(self) -> str | dict[str, Any]:
        from .registry import ENCODINGS

        parts = {"pat_str": self._pat_str, "special_tokens": self._special_tokens}
        if ENCODINGS.get(self.name) is self:
            return self.name
        return {"name": self.name, "mergeable_ranks": self._mergeable_ranks, **parts}

    def __setstate__(self, state: str | dict[str, Any]) -> None:
        from .registry import get_encoding

        vars(self).update(vars(get_encoding(state) if isinstance(state, str) else Encoding(**state)))
