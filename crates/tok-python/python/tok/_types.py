"""The plain classes that the compiled module returns, and the conversions that are simpler in Python."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from random import Random
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

StrPath = str | os.PathLike[str]


class Error(ValueError):
    """A tokenizer, an input or an option is at fault. A file that can't be reached gives an OSError."""

    __module__ = "tok"


@dataclass(frozen=True)
class Encoding:
    """The tokens of a text or a pair. Those of the template have the offsets (0, 0) and no indices."""

    ids: list[int]
    tokens: list[str]
    offsets: list[tuple[int, int]]
    """Each token's start and end in its own text, in characters."""
    word_indices: list[int | None]
    text_indices: list[int | None]
    """0 for a token of the first text, and 1 for one of the second."""
    type_ids: list[int]


@dataclass(frozen=True)
class Chunk:
    """The characters of a text from `start` to `end`, which have `count` ids on their own."""

    text: str
    start: int
    end: int
    count: int


@dataclass(frozen=True)
class Encoded:
    """A dialogue's ids, and for each whether the assistant says it."""

    ids: list[int]
    assistant_mask: list[bool]


@dataclass(frozen=True, eq=False)
class Rows(Sequence[NDArray[np.uint32]]):
    """The ids of many texts. Item `i` is the view `ids[boundaries[i]:boundaries[i + 1]]`."""

    ids: NDArray[np.uint32]
    boundaries: NDArray[np.int64]

    @property
    def lengths(self) -> NDArray[np.int64]:
        """Each text's number of ids."""
        return np.diff(self.boundaries)

    def tolist(self) -> list[list[int]]:
        """The rows as Python's lists."""
        return [row.tolist() for row in self]

    def __len__(self) -> int:
        return len(self.boundaries) - 1

    def __iter__(self) -> Iterator[NDArray[np.uint32]]:
        return (self.ids[start:end] for start, end in pairwise(self.boundaries.tolist()))

    @overload
    def __getitem__(self, index: int) -> NDArray[np.uint32]: ...
    @overload
    def __getitem__(self, index: slice) -> list[NDArray[np.uint32]]: ...
    def __getitem__(self, index: int | slice) -> NDArray[np.uint32] | list[NDArray[np.uint32]]:
        if isinstance(index, slice):
            return [self[row] for row in range(len(self))[index]]
        row = range(len(self))[index]
        return self.ids[self.boundaries[row] : self.boundaries[row + 1]]


@dataclass(frozen=True, eq=False)
class Batch:
    """A padded rectangle. An array that wasn't asked for is None."""

    rows: NDArray[np.int64]
    """For each row, the index of its text."""
    input_ids: NDArray[np.int64]
    attention_mask: NDArray[np.int64]
    type_ids: NDArray[np.int64] | None
    position_ids: NDArray[np.int64] | None
    assistant_mask: NDArray[np.int64] | None


@dataclass
class Example:
    """One turn: what is said to the model, and what it should answer.

    It also carries its tool calls and its conversation's fields. To keep those, change an example or call
    `dataclasses.replace` instead of making a new one.
    """

    text: str = ""
    labels: list[str] = field(default_factory=list)
    candidates: list[str] = field(default_factory=list)
    fields: dict[str, Any] = field(default_factory=dict)
    system: str | None = None
    """The conversation's system prompt. The one that counts is that of an episode's first example."""
    _origin: object = field(default=None, repr=False, compare=False)


@dataclass(frozen=True)
class EpisodeMutator:
    """Marks a function as one of a whole episode. An empty result drops the episode."""

    function: Callable[[list[Example], Random], Iterable[Example]]

    def __call__(self, episode: list[Example], rng: Random) -> Iterable[Example]:
        return self.function(episode, rng)


def to_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def paths(inputs: StrPath | Iterable[StrPath]) -> list[StrPath]:
    found = [inputs] if isinstance(inputs, str | os.PathLike) else list(inputs)
    if not found:
        raise Error("there are no inputs")
    return found
