"""The plain classes that the compiled module returns, and the conversions that are simpler in Python."""

from __future__ import annotations

import dataclasses
import importlib
import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, Any, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

from . import _tok

StrPath = str | os.PathLike[str]


class Error(ValueError):
    """A tokenizer, an input or an option is at fault. A file that can't be reached gives an OSError."""

    __module__ = "tok"


class IdError(Error, OverflowError):
    """An integer that can't be an id, such as -100."""


class Trusted(str):
    """A segment of your own text, in which special tokens match."""

    __slots__ = ()


@dataclass(frozen=True)
class Sampling:
    """A random segmentation. The same seed and text give the same ids."""

    alpha: float = 0.1
    """For BPE the chance that a merge is skipped, and for Unigram the power of each segmentation's probability."""
    seed: int = 0
    nbest: int | None = None
    """Unigram draws only among this many best segmentations of a piece."""


@dataclass(frozen=True)
class Encoding:
    """The tokens of a text or a pair. Those of the template have the offsets (0, 0) and no indices.

    A field becomes a list only when it is first read.
    """

    ids: list[int]
    tokens: list[str]
    offsets: list[tuple[int, int]]
    """Each token's start and end in its own text, in characters."""
    word_indices: list[int | None]
    text_indices: list[int | None]
    """0 for a token of the first text, and 1 for one of the second."""
    type_ids: list[int]

    def array(self, name: str) -> NDArray[np.int64]:
        """A field other than `tokens` as an array, with -1 for None. It is much quicker than the list."""
        if "_fields" in self.__dict__:
            return np.asarray(self.__dict__["_fields"].array(name))
        cells = np.array([-1 if it is None else it for it in getattr(self, name)], np.int64)
        return cells.reshape(-1, 2) if name == "offsets" else cells

    def __reduce__(self) -> tuple[Any, ...]:
        return Encoding, tuple(getattr(self, name) for name in self.__dataclass_fields__)

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> object:
            if name not in self.__dataclass_fields__ or "_fields" not in self.__dict__:
                raise AttributeError(f"'Encoding' object has no attribute {name!r}")
            return self.__dict__.setdefault(name, self.__dict__["_fields"].list(name))


def lazy_encoding(fields: object) -> Encoding:
    encoding = object.__new__(Encoding)
    encoding.__dict__["_fields"] = fields
    return encoding


@dataclass(frozen=True)
class Chunk:
    """The characters from `start` to `end`, after any table header. They have `count` ids on their own."""

    text: str
    start: int
    end: int
    count: int
    headings: tuple[str, ...] = ()
    """The Markdown headings or the definitions in code that it starts under or with, outermost first."""
    source: str | None = None


@dataclass(frozen=True)
class Encoded:
    """A dialogue's ids, and for each whether the assistant says it."""

    ids: list[int]
    assistant_mask: list[bool]
    media: list[tuple[str, int, int]] = field(default_factory=list)
    """For each image, sound or video: `image`, `audio` or `video`, and the start and end of its placeholders."""


@dataclass(frozen=True, eq=False)
class Rows(Sequence[NDArray[np.uint32]]):
    """The ids of many texts. Item `i` is the view `ids[boundaries[i]:boundaries[i + 1]]`."""

    ids: NDArray[np.uint32]
    boundaries: NDArray[np.int64]
    offsets: NDArray[np.uint32] | None = None
    """If asked for, each id's start and end in the characters of its own text."""
    valid: NDArray[np.bool_] | None = None
    """If the texts were a column with nulls, whether each row had a text. A null has no ids, and its item is None."""

    @property
    def lengths(self) -> NDArray[np.int64]:
        """Each text's number of ids."""
        return np.diff(self.boundaries)

    def tolist(self) -> list[list[int]]:
        """The rows as Python's lists."""
        return _tok.to_lists(self)

    def to_arrow(self) -> Any:
        """The rows as pyarrow's `large_list<uint32>` array, which shares `ids`."""
        return _tok.Column(self).to_arrow()

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, object]:
        return _tok.Column(self).__arrow_c_array__()

    def _arrays(self) -> tuple[NDArray[np.uint32], NDArray[np.int64], NDArray[np.bool_] | None]:
        """The arrays as the compiled module reads them. It copies only those that were made by hand."""
        ids = np.ascontiguousarray(self.ids, np.uint32)
        return ids, np.ascontiguousarray(self.boundaries, np.int64), self.valid

    def __len__(self) -> int:
        return len(self.boundaries) - 1

    def __iter__(self) -> Iterator[NDArray[np.uint32]]:
        rows = (self.ids[start:end] for start, end in pairwise(self.boundaries.tolist()))
        return rows if self.valid is None else map(self.__getitem__, range(len(self)))

    @overload
    def __getitem__(self, index: int) -> NDArray[np.uint32]: ...
    @overload
    def __getitem__(self, index: slice) -> list[NDArray[np.uint32]]: ...
    def __getitem__(self, index: int | slice) -> NDArray[np.uint32] | list[NDArray[np.uint32]]:
        if isinstance(index, slice):
            return [self[row] for row in range(len(self))[index]]
        row = range(len(self))[index]
        if self.valid is not None and not self.valid[row]:
            return None  # type: ignore[return-value]  # Only a column with nulls gives these.
        return self.ids[self.boundaries[row] : self.boundaries[row + 1]]


_Inputs = TypeVar("_Inputs", bound="ModelInputs")


@dataclass(frozen=True)
class Generated:
    """A request's result, or what one step added to it."""

    text: str
    ids: list[int]
    finish: str | None
    """At its end: `eos`, `length`, `stop` or `error`."""
    error: str | None = None
    logprobs: list[tuple[float, list[tuple[int, float]]]] | None = None
    """For each id: its log-probability, and the likeliest ids at its place with theirs."""
    message: dict[str, Any] | None = None
    """For a chat: the same as a message, with its `content`, `reasoning_content` and `tool_calls` apart."""
    index: int = 0
    """Which of the request's `n` answers it is."""
    choices: list[Generated] = field(default_factory=list)
    """All of those answers, if there are several."""


@dataclass(frozen=True, eq=False)
class ModelInputs(Mapping[str, Any]):
    """Arrays, of which those that a model takes are also a mapping, under transformers' names."""

    def _inputs(self) -> dict[str, Any]:
        raise NotImplementedError

    def to(self: _Inputs, device: Any = "cpu") -> _Inputs:  # noqa: PYI019
        """The same with torch's tensors in place of arrays. On the CPU they share the arrays' memory."""
        torch = importlib.import_module("torch")
        arrays = {name: value for name, value in vars(self).items() if value is not None}
        return dataclasses.replace(
            self, **{name: torch.as_tensor(it, device=device) for name, it in arrays.items()}
        )

    def __getitem__(self, name: str) -> Any:
        if (value := self._inputs()[name]) is None:
            raise KeyError(name)
        return value

    def __iter__(self) -> Iterator[str]:
        return (name for name, value in self._inputs().items() if value is not None)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    # A mapping's comparison would fail on arrays.
    __eq__ = object.__eq__
    __hash__ = object.__hash__


@dataclass(frozen=True, eq=False)
class Batch(ModelInputs):
    """A padded rectangle. An array that wasn't asked for is None."""

    rows: NDArray[np.int64]
    """For each row, the index of its text."""
    input_ids: NDArray[np.int64]
    attention_mask: NDArray[np.int64]
    type_ids: NDArray[np.int64] | None = None
    position_ids: NDArray[np.int64] | None = None
    assistant_mask: NDArray[np.int64] | None = None
    labels: NDArray[np.int64] | None = None
    """For dialogues: the ids that the assistant says, and -100 elsewhere."""
    dropped: NDArray[np.int64] = field(default_factory=lambda: np.zeros(0, np.int64))
    """For each row, how many tokens truncation dropped."""
    offsets: NDArray[np.int64] | None = None
    """Each cell's start and end in the characters of its own text or word, and (0, 0) if it has none."""
    word_ids: NDArray[np.int64] | None = None
    """The index of each cell's word in its own text, or -1."""
    sequence_ids: NDArray[np.int64] | None = None
    """0 for a cell from the first text, 1 for one from the second, and otherwise -1."""
    _pair_type_ids: NDArray[np.int64] | None = field(default=None, repr=False)

    def _inputs(self) -> dict[str, Any]:
        return {
            "input_ids": self.input_ids,
            "attention_mask": self.attention_mask,
            "token_type_ids": self._pair_type_ids if self.type_ids is None else self.type_ids,
            "position_ids": self.position_ids,
            "labels": self.labels,
        }


@dataclass(frozen=True, eq=False)
class Packed(ModelInputs):
    """Several inputs side by side in each row. It has no attention mask: models tell them apart by position.

    As a mapping it is what `Dataset.from_dict` needs, and after `to` what a model does.
    """

    input_ids: NDArray[np.int64]
    position_ids: NDArray[np.int64]
    """Each token's place in its own input, and 0 for padding."""
    segment_ids: NDArray[np.int64]
    """1 for the first input in a row, 2 for the next and so on, and 0 for padding."""
    placements: NDArray[np.int64]
    """For each input, the row and column of its first token, or -1 twice if it is empty."""
    labels: NDArray[np.int64] | None = None
    """For dialogues: the ids that the assistant says, and -100 elsewhere and where a dialogue starts."""
    logprobs: NDArray[np.float32] | None = None
    """For rollouts: each sampled id's log-probability, and 0 elsewhere."""

    @property
    def seq_lengths(self) -> list[list[int]]:
        """For each row, the lengths of its inputs from left to right. The rest of the row is padding."""
        return [np.bincount(row.tolist())[1:].tolist() for row in self.segment_ids]

    def _inputs(self) -> dict[str, Any]:
        inputs: dict[str, Any] = {
            "input_ids": self.input_ids,
            "position_ids": self.position_ids,
            "labels": self.labels,
        }
        return inputs | self._for_trainers if isinstance(self.input_ids, np.ndarray) else inputs

    @property
    def _for_trainers(self) -> dict[str, Any]:
        """What a data set needs besides. TRL reads no position ids, and its lengths must add up to the row's."""
        width = self.input_ids.shape[1]
        lengths = [[*row, width - sum(row)] if sum(row) < width else row for row in self.seq_lengths]
        # Without labels, a trainer would learn the padding.
        labels = np.where(self.position_ids > 0, self.input_ids, -100) if self.labels is None else self.labels
        return {"labels": labels, "seq_lengths": lengths, "logprobs": self.logprobs}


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


def plain(value: object) -> object:
    """Any mapping, sequence, array or numpy scalar as one that JSON takes."""
    if isinstance(value, Mapping):
        return {key: value[key] for key in value}
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Sequence) and not isinstance(value, bytes | bytearray):
        return list(value)
    raise TypeError(f"a {type(value).__name__} can't be part of a dialogue, which holds what JSON can")


to_json = json.JSONEncoder(ensure_ascii=False, default=plain).encode


if TYPE_CHECKING:
    _LocalPath = Path
else:
    # Before Python 3.12, only the class for this system can be subclassed.
    _LocalPath = type(Path())


class DocumentPath(_LocalPath):
    """A file that `Packer.files` found in a folder of documents. By default it is one text even if it is CSV."""


def paths(inputs: StrPath | Iterable[StrPath]) -> list[StrPath]:
    found = [inputs] if isinstance(inputs, str | os.PathLike) else list(inputs)
    if not found:
        raise Error("there are no inputs")
    return found
