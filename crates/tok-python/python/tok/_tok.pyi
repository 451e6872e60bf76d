from collections.abc import Callable, Iterable, Mapping, Sequence
from random import Random
from typing import Any, Literal, TypeAlias, final

import numpy as np
from numpy.typing import NDArray
from typing_extensions import Self

from ._types import Batch, Chunk, Encoded, Encoding, EpisodeMutator, Example, Rows, StrPath

__all__ = [
    "BatchEncoder",
    "Chat",
    "DecodeStream",
    "Episodes",
    "Origin",
    "Packer",
    "Pipeline",
    "Tokenizer",
    "WordTokenizer",
    "__version__",
    "detokenize",
    "from_messages",
    "load",
    "read",
    "to_messages",
    "train",
    "write",
]
__version__: str

_Arguments: TypeAlias = tuple[tuple[Any, ...], dict[str, Any]]
_Ids: TypeAlias = Sequence[int] | NDArray[np.integer[Any]]
_Side: TypeAlias = Literal["left", "right"]
_Messages: TypeAlias = Sequence[Mapping[str, Any]] | Mapping[str, Any]
_Dialogue: TypeAlias = _Messages | Sequence[Example]
_DialogueFormat: TypeAlias = Literal["parlai", "conversations", "openai", "sharegpt"]
_Model: TypeAlias = Literal["bpe", "byte-bpe", "wordpiece", "unigram", "sentencepiece-bpe", "wordlevel"]
_Rules: TypeAlias = Literal[
    "whitespace",
    "blankline",
    "wordpunct",
    "regex",
    "treebank",
    "nltk",
    "tweet",
    "spacy",
    "chars",
    "graphemes",
    "sentences",
]

def load(source: StrPath, *, pattern: str | None = None) -> Tokenizer: ...

@final
class Tokenizer:
    @classmethod
    def from_bytes(cls, data: bytes, *, pattern: str | None = None) -> Tokenizer: ...
    def to_bytes(self) -> bytes: ...
    def save(self, path: StrPath, *, force: bool = False) -> None: ...
    def save_pretrained(self, save_directory: StrPath, *, force: bool = False) -> None: ...
    @property
    def vocab_size(self) -> int: ...
    @property
    def fingerprint(self) -> str: ...
    def token_to_id(self, token: str) -> int | None: ...
    def id_to_token(self, id: int) -> str | None: ...
    def encode(
        self, text: str, *, add_special_tokens: bool = True, split_special_tokens: bool = False
    ) -> list[int]: ...
    def encode_full(
        self,
        text: str,
        second: str | None = None,
        *,
        add_special_tokens: bool = True,
        split_special_tokens: bool = False,
    ) -> Encoding: ...
    def encode_batch(
        self,
        texts: Iterable[str],
        *,
        add_special_tokens: bool = True,
        split_special_tokens: bool = False,
        threads: int | None = None,
    ) -> Rows: ...
    def count(
        self, text: str, *, add_special_tokens: bool = True, split_special_tokens: bool = False
    ) -> int: ...
    def chunks(
        self,
        text: str,
        max_tokens: int,
        *,
        overlap: int = 0,
        add_special_tokens: bool = True,
        split_special_tokens: bool = False,
    ) -> list[Chunk]: ...
    def decode(self, ids: _Ids, *, skip_special_tokens: bool = False) -> str: ...
    def decode_stream(
        self, prompt: _Ids | None = None, *, skip_special_tokens: bool = False
    ) -> DecodeStream: ...

@final
class DecodeStream:
    def __new__(
        cls, tokenizer: Tokenizer, prompt: _Ids | None = None, skip_special_tokens: bool = False
    ) -> Self: ...
    def push(self, id: int) -> str: ...
    def finish(self) -> str: ...

@final
class BatchEncoder:
    def __new__(
        cls,
        tokenizer: Tokenizer,
        *,
        max_length: int | None = None,
        truncate_side: _Side | None = None,
        pair_strategy: Literal["longest_first", "only_first", "only_second"] = "longest_first",
        stride: int | None = None,
        pad_id: int | None = None,
        pad_side: _Side | None = None,
        pad_to_multiple: int | None = None,
        pad_to: int | None = None,
        type_ids: bool = False,
        position_ids: bool = False,
        add_special_tokens: bool = True,
        split_special_tokens: bool = False,
        threads: int | None = None,
    ) -> Self: ...
    def encode_batch(self, texts: Iterable[str], seconds: Iterable[str] | None = None) -> Batch: ...
    def batches(
        self,
        texts: Iterable[str],
        seconds: Iterable[str] | None = None,
        *,
        batch_size: int | None = None,
        max_tokens: int | None = None,
        group_by_length: bool = False,
    ) -> list[Batch]: ...
    def __getnewargs_ex__(self) -> _Arguments: ...

@final
class Chat:
    def __new__(
        cls,
        tokenizer: Tokenizer,
        *,
        template: str | None = None,
        template_name: str | None = None,
        generation_prompt: bool = False,
        variables: dict[str, Any] | None = None,
        markers: Sequence[int] | None = None,
    ) -> Self: ...
    def render(self, dialogue: _Dialogue) -> str: ...
    def encode(self, dialogue: _Dialogue) -> Encoded: ...
    def encode_batch(
        self,
        dialogues: Iterable[_Dialogue],
        *,
        pad_id: int,
        pad_side: _Side = "right",
        max_length: int | None = None,
        truncate_side: _Side = "right",
        threads: int | None = None,
    ) -> Batch: ...
    def __getnewargs_ex__(self) -> _Arguments: ...

def train(
    texts: Iterable[str] | Iterable[Iterable[str]],
    *,
    model: _Model | None = None,
    extend: Tokenizer | None = None,
    vocab_size: int | None = None,
    allow_smaller: bool = False,
    merges: int | None = None,
    special_tokens: Sequence[str] | None = None,
    min_frequency: int | None = None,
    max_token_length: int | None = None,
    initial_alphabet: str = "",
    character_coverage: float | None = None,
    byte_fallback: bool = True,
    criterion: Literal["frequency", "likelihood", "ratio"] | None = None,
    pattern: str | None = None,
    form: Literal["nfc", "nfd", "nfkc", "nfkd"] | None = None,
    lowercase: bool = False,
    strip_accents: bool = False,
    sentencepiece: bool = False,
    max_memory: int | None = None,
    threads: int | None = None,
) -> Tokenizer: ...

@final
class WordTokenizer:
    def __new__(
        cls,
        rules: _Rules = "nltk",
        *,
        pattern: str | None = None,
        gaps: bool = False,
        convert_parentheses: bool = False,
        lowercase: bool = False,
        reduce_len: bool = False,
        strip_handles: bool = False,
        phone_numbers: bool = True,
        rule_file: StrPath | None = None,
        exceptions: Sequence[Sequence[str]] | None = None,
        mwe: Sequence[Sequence[str]] | None = None,
        mwe_separator: str = "_",
    ) -> Self: ...
    def tokenize(self, text: str) -> list[str]: ...
    def offsets(self, text: str) -> list[tuple[int, int]]: ...
    def __getnewargs_ex__(self) -> _Arguments: ...

def detokenize(tokens: Iterable[str], *, convert_parentheses: bool = False) -> str: ...

@final
class Packer:
    def __new__(
        cls,
        tokenizer: Tokenizer,
        *,
        format: Literal["npy", "megatron"] = "npy",
        shard_tokens: int = 100_000_000,
        eos_id: int | None = None,
        split_special_tokens: bool = True,
        skip_bad_lines: bool = False,
        input: Literal["text", "lines", "jsonl"] | None = None,
        field: str | None = None,
        encoding: str = "utf-8",
        lossy: bool = False,
        max_line_bytes: int | None = None,
        max_text_bytes: int | None = None,
    ) -> Self: ...
    def pack(
        self,
        inputs: StrPath | Iterable[StrPath],
        out: StrPath,
        *,
        progress: Callable[[int, int | None], object] | None = None,
        threads: int | None = None,
    ) -> dict[str, Any]: ...
    def begin_parts(self, parts: int, out: StrPath) -> None: ...
    def pack_part(self, part: int, input: StrPath, out: StrPath, *, threads: int | None = None) -> None: ...
    def finish_parts(self, out: StrPath) -> dict[str, Any]: ...
    def __getnewargs_ex__(self) -> _Arguments: ...

@final
class Pipeline:
    def __new__(cls, *mutators: str | Callable[[Example, Random], Example] | EpisodeMutator) -> Self: ...
    def apply(self, episodes: Iterable[Iterable[Example]], *, seed: int = 0, epoch: int = 0) -> Episodes: ...

@final
class Episodes:
    def __iter__(self) -> Self: ...
    def __next__(self) -> list[Example]: ...

@final
class Origin:
    def __new__(cls, record: str) -> Self: ...

def read(path: StrPath, *, format: _DialogueFormat | None = None) -> Episodes: ...
def write(
    episodes: Iterable[Iterable[Example]], path: StrPath, *, format: _DialogueFormat = "openai"
) -> None: ...
def from_messages(messages: _Messages) -> list[Example]: ...
def to_messages(episode: Iterable[Example]) -> list[dict[str, Any]]: ...
