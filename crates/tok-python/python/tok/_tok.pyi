from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date
from pathlib import Path
from random import Random
from typing import Any, ClassVar, Literal, Protocol, SupportsIndex, TypeAlias, final, overload

import numpy as np
from numpy.typing import NDArray
from typing_extensions import Self

from ._types import (
    Batch,
    Chunk,
    Encoded,
    Encoding,
    EpisodeMutator,
    Example,
    Generated,
    Packed,
    Rows,
    Sampling,
    StrPath,
)

__all__ = [
    "Appender",
    "BatchEncoder",
    "Call",
    "Chat",
    "Column",
    "DecodeStream",
    "Engine",
    "Episodes",
    "Form",
    "Jinja",
    "Normalizer",
    "Origin",
    "Packer",
    "Parser",
    "Pipeline",
    "Ranks",
    "Rollout",
    "Row",
    "Shards",
    "Steps",
    "Stream",
    "Tokenizer",
    "Usage",
    "Windows",
    "WordTokenizer",
    "__version__",
    "detokenize",
    "from_messages",
    "load",
    "mix",
    "pack_rows",
    "read",
    "to_lists",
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
_Tools: TypeAlias = Sequence[Mapping[str, Any]]
_Columns: TypeAlias = Mapping[str, Sequence[Any]]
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
    "punkt",
    "word_tokenize",
]

class _AddedToken(Protocol):
    @property
    def content(self) -> str: ...

class _ArrowArray(Protocol):
    def __arrow_c_array__(self) -> tuple[object, object]: ...

class _ArrowStream(Protocol):
    def __arrow_c_stream__(self) -> object: ...

_Arrow: TypeAlias = _ArrowArray | _ArrowStream
_Texts: TypeAlias = Iterable[str] | _Arrow
_Words: TypeAlias = Iterable[Iterable[str]] | _Arrow
_Documents: TypeAlias = Iterable[str] | Iterable[Iterable[str]] | Iterable[_Arrow] | _Arrow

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
    def with_added_tokens(
        self,
        tokens: Iterable[str | _AddedToken],
        special: bool = False,
        *,
        normalized: bool | None = None,
        single_word: bool = False,
        lstrip: bool = False,
        rstrip: bool = False,
    ) -> Tokenizer: ...
    def with_roles(self, **roles: str) -> Tokenizer: ...
    def with_prefix_space(self, add_prefix_space: bool = True) -> Tokenizer: ...
    @property
    def bos_id(self) -> int | None: ...
    @property
    def eos_id(self) -> int | None: ...
    @property
    def pad_id(self) -> int | None: ...
    @property
    def max_length(self) -> int | None: ...
    @property
    def roles(self) -> dict[str, str]: ...
    @property
    def special_tokens(self) -> dict[str, int]: ...
    def vocab(self) -> dict[str, int]: ...
    @property
    def normalizer(self) -> Normalizer: ...
    def old_ids(self, old: Tokenizer) -> list[list[int]]: ...
    def unreachable_ids(self) -> list[int]: ...
    def token_to_id(self, token: str) -> int | None: ...
    def id_to_token(self, id: int) -> str | None: ...
    def token_bytes(self, id: int) -> bytes | None: ...
    def encode(
        self,
        text: str,
        *,
        add_special_tokens: bool = True,
        split_special_tokens: bool = False,
        sampling: Sampling | None = None,
    ) -> list[int]: ...
    def encode_first(
        self,
        text: str,
        max_tokens: int,
        *,
        add_special_tokens: bool = True,
        split_special_tokens: bool = False,
    ) -> list[int]: ...
    def encode_full(
        self,
        text: str,
        second: str | None = None,
        *,
        add_special_tokens: bool = True,
        split_special_tokens: bool = False,
        sampling: Sampling | None = None,
        offsets: Literal["chars", "bytes"] = "chars",
    ) -> Encoding: ...
    def encode_segments(
        self, segments: Iterable[str], *, add_special_tokens: bool = True, markers: _Ids | None = None
    ) -> tuple[Encoding, list[int | None]]: ...
    def encode_batch(
        self,
        texts: _Texts,
        *,
        add_special_tokens: bool = True,
        split_special_tokens: bool = False,
        sampling: Sampling | None = None,
        offsets: bool = False,
        threads: int | None = None,
    ) -> Rows: ...
    def nbest(self, text: str, n: int) -> list[tuple[list[int], float]]: ...
    def stages(self, text: str) -> list[tuple[str, list[str]]]: ...
    def appender(self, *, split_special_tokens: bool = False) -> Appender: ...
    def count(
        self, text: str, *, add_special_tokens: bool = True, split_special_tokens: bool = False
    ) -> int: ...
    def count_batch(
        self,
        texts: _Texts,
        *,
        add_special_tokens: bool = True,
        split_special_tokens: bool = False,
        threads: int | None = None,
    ) -> NDArray[np.int64]: ...
    def truncate(
        self,
        text: str,
        max_tokens: int,
        *,
        add_special_tokens: bool = True,
        split_special_tokens: bool = False,
    ) -> str: ...
    @overload
    def truncate_batch(
        self,
        texts: _Arrow,
        max_tokens: int,
        *,
        add_special_tokens: bool = True,
        split_special_tokens: bool = False,
        threads: int | None = None,
    ) -> Column: ...
    @overload
    def truncate_batch(
        self,
        texts: Iterable[str],
        max_tokens: int,
        *,
        add_special_tokens: bool = True,
        split_special_tokens: bool = False,
        threads: int | None = None,
    ) -> list[str]: ...
    def chunks(
        self,
        text: str,
        max_tokens: int,
        *,
        overlap: int = 0,
        structure: Literal["markdown", "code", "prose", "auto"] | None = None,
        source: StrPath | None = None,
        table_headers: bool = False,
        add_special_tokens: bool = True,
        split_special_tokens: bool = False,
    ) -> list[Chunk]: ...
    def decode(
        self, ids: _Ids, *, skip_special_tokens: bool = False, skip_unknown_ids: bool = False
    ) -> str: ...
    def decode_bytes(
        self, ids: _Ids, *, skip_special_tokens: bool = False, skip_unknown_ids: bool = False
    ) -> bytes: ...
    def decode_batch(
        self,
        rows: Iterable[_Ids],
        *,
        skip_special_tokens: bool = False,
        skip_unknown_ids: bool = False,
        threads: int | None = None,
    ) -> list[str]: ...
    def decode_stream(
        self,
        prompt: _Ids | None = None,
        *,
        skip_special_tokens: bool = False,
        stop: str | Iterable[str] | None = None,
        skip_unknown_ids: bool = False,
    ) -> DecodeStream: ...

@final
class Column:
    def __new__(cls, rows: Rows) -> Self: ...
    def to_arrow(self) -> Any: ...
    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, object]: ...
    def __len__(self) -> int: ...

def to_lists(rows: Rows) -> list[list[int]]: ...

@final
class DecodeStream:
    def __new__(
        cls,
        tokenizer: Tokenizer,
        prompt: _Ids | None = None,
        skip_special_tokens: bool = False,
        stop: str | Iterable[str] | None = None,
        skip_unknown_ids: bool = False,
    ) -> Self: ...
    def push(self, id: int) -> str: ...
    @property
    def stopped_by(self) -> str | None: ...
    def finish(self) -> str: ...

@final
class Appender:
    def __new__(cls, tokenizer: Tokenizer, split_special_tokens: bool = False) -> Self: ...
    def push(self, text: str) -> int: ...
    @property
    def ids(self) -> list[int]: ...

@final
class Normalizer:
    def __new__(
        cls,
        form: Literal["nfc", "nfd", "nfkc", "nfkd"] | None = None,
        lowercase: bool = False,
        strip_accents: bool = False,
        collapse_whitespace: bool = False,
    ) -> Self: ...
    def normalize(self, text: str) -> str: ...
    def normalize_mapped(self, text: str) -> tuple[str, NDArray[np.int64]]: ...

def pack_rows(
    rows: Iterable[_Ids],
    width: int,
    *,
    pad_id: int,
    keep_order: bool = False,
    labels: Iterable[Sequence[int]] | None = None,
) -> Packed: ...

@final
class BatchEncoder:
    def __new__(
        cls,
        tokenizer: Tokenizer,
        *,
        max_length: int | None = None,
        truncate: bool = True,
        truncate_side: _Side | None = None,
        pair_strategy: Literal["longest_first", "only_first", "only_second"] = "longest_first",
        stride: int | None = None,
        pad_id: int | None = None,
        pad_side: _Side | None = None,
        pad_to_multiple: int | None = None,
        pad_to: int | None = None,
        type_ids: bool | None = None,
        position_ids: bool = False,
        offsets: bool = False,
        word_ids: bool = False,
        sequence_ids: bool = False,
        add_special_tokens: bool = True,
        split_special_tokens: bool = False,
        sampling: Sampling | None = None,
        threads: int | None = None,
    ) -> Self: ...
    def encode_batch(self, texts: _Texts, seconds: _Texts | None = None) -> Batch: ...
    def encode_words(self, words: _Words, seconds: _Words | None = None) -> Batch: ...
    def batches(
        self,
        texts: _Texts,
        seconds: _Texts | None = None,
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
        continue_final_message: bool | str = False,
        variables: dict[str, Any] | None = None,
        join_parts: bool = False,
        allowed_special: Iterable[str] | None = None,
        markers: Sequence[int] | None = None,
        fuel: int | None = None,
        as_given: bool = False,
        each_turn: bool = False,
        last_turn: bool = False,
        response_template: Mapping[str, Any] | None = None,
    ) -> Self: ...
    def prompt(
        self, request: _Messages, *, max_tokens: int | None = None, now: date | str | None = None
    ) -> list[int]: ...
    def count(self, request: _Messages, *, now: date | str | None = None) -> int: ...
    def ranges(
        self, request: _Messages, *, max_tokens: int | None = None, now: date | str | None = None
    ) -> list[tuple[int, int] | None]: ...
    def parse(
        self, reply: _Ids, *, prompt: _Ids | None = None, tools: _Tools | None = None, openai: bool = False
    ) -> dict[str, Any]: ...
    def parser(
        self,
        *,
        prompt: _Ids | None = None,
        tools: _Tools | None = None,
        stop: str | Iterable[str] | None = None,
        openai: bool = False,
    ) -> Parser: ...
    @property
    def response_template(self) -> dict[str, Any] | None: ...
    def rollout(self, request: _Messages, *, now: date | str | None = None) -> Rollout: ...
    def render(self, dialogue: _Dialogue) -> str: ...
    def encode(self, dialogue: _Dialogue) -> Encoded: ...
    def encode_turns(self, dialogue: _Dialogue) -> list[Encoded]: ...
    def encode_rows(
        self,
        dialogues: Iterable[_Dialogue] | Iterable[Rollout] | _Columns,
        *,
        max_length: int | None = None,
        truncate_side: _Side = "right",
        threads: int | None = None,
    ) -> dict[str, list[list[Any]]]: ...
    def encode_batch(
        self,
        dialogues: Iterable[_Dialogue] | Iterable[Rollout] | _Columns,
        *,
        pad_id: int | None = None,
        pad_side: _Side | None = None,
        max_length: int | None = None,
        truncate_side: _Side = "right",
        threads: int | None = None,
    ) -> Batch: ...
    def pack(
        self,
        dialogues: Iterable[_Dialogue] | Iterable[Rollout] | _Columns,
        width: int,
        *,
        pad_id: int | None = None,
        max_length: int | None = None,
        truncate_side: _Side = "right",
        threads: int | None = None,
    ) -> Packed: ...
    def __getnewargs_ex__(self) -> _Arguments: ...

@final
class Parser:
    def push(self, id: int) -> list[dict[str, Any]]: ...
    def finish(self) -> list[dict[str, Any]]: ...
    @property
    def message(self) -> dict[str, Any]: ...
    @property
    def finish_reason(self) -> Literal["stop", "tool_calls", "length"]: ...
    @property
    def stopped_by(self) -> str | None: ...

@final
class Rollout:
    def add_reply(self, ids: _Ids, logprobs: Iterable[float] | None = None) -> dict[str, Any]: ...
    def add(self, messages: _Messages) -> None: ...
    @property
    def ids(self) -> list[int]: ...
    @property
    def assistant_mask(self) -> list[bool]: ...
    @property
    def logprobs(self) -> list[float]: ...
    @property
    def rewritten(self) -> bool: ...
    def copy(self) -> Rollout: ...
    def __len__(self) -> int: ...

@final
class Usage:
    def __new__(
        cls,
        tokenizer: Tokenizer,
        texts: _Documents,
        *,
        threads: int | None = None,
    ) -> Self: ...
    @property
    def bytes(self) -> int: ...
    @property
    def words(self) -> int: ...
    @property
    def tokens(self) -> int: ...
    @property
    def unknown(self) -> int: ...
    @property
    def fallback(self) -> int: ...
    @property
    def used(self) -> int: ...
    @property
    def counts(self) -> NDArray[np.int64]: ...
    def prune(self, vocab_size: int | None = None) -> Tokenizer: ...

def train(
    texts: _Documents,
    *,
    model: _Model | None = None,
    extend: Tokenizer | None = None,
    vocab_size: int | None = None,
    allow_smaller: bool = False,
    merges: int | None = None,
    special_tokens: Sequence[str] | None = None,
    user_tokens: Sequence[str] | None = None,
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
    default_special_tokens: bool = True,
    ties: Literal["first-seen", "lowest-ids"] | None = None,
    end_of_word: str | None = None,
    separate_end_of_word: bool = False,
    word_start: str | None = None,
    held_out: float = 0.0,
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
        punkt_model: StrPath | None = None,
        language: str | None = None,
    ) -> Self: ...
    def tokenize(self, text: str) -> list[str]: ...
    def offsets(self, text: str) -> list[tuple[int, int]]: ...
    def explain(self, text: str) -> list[tuple[str, str, str]]: ...
    def __getnewargs_ex__(self) -> _Arguments: ...

def detokenize(tokens: _Texts, *, convert_parentheses: bool = False) -> str: ...

class _Files(Protocol):
    def __call__(self, inputs: StrPath | Iterable[StrPath], out: StrPath) -> list[Path]: ...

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
        input: Literal["text", "lines", "jsonl", "csv", "tsv", "plain-tsv"] | None = None,
        field: str | None = None,
        encoding: str = "utf-8",
        lossy: bool = False,
        max_line_bytes: int | None = None,
        max_text_bytes: int | None = None,
        bos_id: int | None = None,
        shuffle: bool = False,
        seed: int | None = None,
        add_bos: bool = True,
        include: str | Sequence[str] | None = None,
        exclude: str | Sequence[str] | None = None,
    ) -> Self: ...
    def pack(
        self,
        inputs: StrPath | Iterable[StrPath],
        out: StrPath,
        *,
        progress: Callable[[int, int | None], object] | None = None,
        threads: int | None = None,
    ) -> dict[str, Any]: ...
    def pack_texts(
        self,
        texts: _Documents,
        out: StrPath,
        *,
        progress: Callable[[int, int | None], object] | None = None,
        threads: int | None = None,
    ) -> dict[str, Any]: ...
    files: ClassVar[_Files]
    def begin_parts(self, parts: int, out: StrPath) -> None: ...
    def pack_part(self, part: int, input: StrPath, out: StrPath, *, threads: int | None = None) -> None: ...
    def finish_parts(self, out: StrPath) -> dict[str, Any]: ...
    def __getnewargs_ex__(self) -> _Arguments: ...

@final
class Shards:
    def __new__(cls, folder: StrPath) -> Self: ...
    @property
    def manifest(self) -> dict[str, Any]: ...
    def windows(self, length: int, *, stride: int | None = None) -> Windows: ...
    def __len__(self) -> int: ...
    def __getitem__(self, index: SupportsIndex, /) -> NDArray[np.int64]: ...
    def __getnewargs__(self) -> tuple[Path]: ...

@final
class Windows:
    def __new__(cls, shards: Shards, length: int, stride: int) -> Self: ...
    def __len__(self) -> int: ...
    def __getitem__(self, index: SupportsIndex, /) -> NDArray[np.int64]: ...
    def __getnewargs__(self) -> tuple[Shards, int, int]: ...

@final
class Pipeline:
    def __new__(cls, *mutators: str | Callable[[Example, Random], Example] | EpisodeMutator) -> Self: ...
    def apply(
        self,
        episodes: Iterable[Iterable[Example]],
        *,
        seed: int | None = None,
        epoch: int = 0,
        index: int | None = None,
    ) -> Episodes: ...

@final
class Episodes:
    def __iter__(self) -> Self: ...
    def __next__(self) -> list[Example]: ...

@final
class Origin:
    def __new__(cls, record: str) -> Self: ...

def read(
    path: StrPath,
    *,
    format: _DialogueFormat | None = None,
    skip_bad_lines: bool = False,
    encoding: str = "utf-8",
    lossy: bool = False,
    max_line_bytes: int | None = None,
) -> Episodes: ...
def mix(
    datasets: Iterable[Iterable[Iterable[Example]]],
    weights: Sequence[float] | None = None,
    *,
    seed: int = 0,
    epoch: int = 0,
    stop_at_first_end: bool = False,
) -> Episodes: ...
def write(
    episodes: Iterable[Iterable[Example]], path: StrPath, *, format: _DialogueFormat = "openai"
) -> None: ...
def from_messages(messages: _Messages) -> list[Example]: ...
def to_messages(episode: Iterable[Example]) -> list[dict[str, Any]]: ...

# The compiled parts of tok.Generator, tok.transformers and tok.tiktoken.

@final
class Steps:
    def __new__(
        cls,
        model: str,
        tokenizer: Tokenizer | None,
        max_batch: int,
        max_batch_tokens: int | None,
        prefix_cache_tokens: int | None,
        prefill_chunk: int | None,
        threads: int | None,
    ) -> Self: ...
    def tokenizer(self) -> Tokenizer: ...
    def submit(self, request: str) -> list[int]: ...
    def cancel(self, uid: int) -> bool: ...
    def step(self) -> list[tuple[int, Generated]]: ...

@final
class Engine:
    def __new__(cls, json: bytes, scores: Sequence[float] | None, stops_early: bool) -> Self: ...
    def with_layouts(self, layouts: Sequence[Sequence[Any]], odd_ids: Sequence[int]) -> Engine: ...
    def added_tokens(self) -> list[tuple[int, str]]: ...
    def ids(self, text: str) -> list[int] | None: ...
    def decode(self, ids: object, skip_special_tokens: bool) -> str | None: ...
    def decode_batch(self, rows: object, skip_special_tokens: bool, stock: object) -> list[str] | None: ...

@final
class Call:
    @staticmethod
    def encode_batch(
        engine: Engine,
        stock: object,
        inputs: object,
        stored: tuple[Any, Any, bool],
        is_pretokenized: bool,
        add_special_tokens: bool,
    ) -> list[Row] | None: ...
    def rows(self) -> list[Row]: ...

@final
class Form:
    def __new__(
        cls,
        stored: tuple[Any, Any, bool],
        is_words: bool,
        add_special_tokens: bool,
        keys: Sequence[str],
        new_batch: Callable[[], object] | None,
        is_arrays: bool,
        as_tensor: Callable[[Any], object] | None,
        longest: int,
    ) -> Self: ...
    def answer(self, engine: Engine, stock: object, tokenizer: object, text: object, pair: object) -> Any: ...

@final
class Stream:
    def __new__(cls, ids: Sequence[int] | None = None, skip_special_tokens: bool | None = False) -> Self: ...
    def step(self, tokenizer: object, id: int | Sequence[int]) -> str | None: ...
    def __copy__(self) -> Stream: ...
    def __deepcopy__(self, memo: object) -> Stream: ...

@final
class Jinja:
    def __new__(cls, source: str) -> Self: ...
    def render(self, variables: dict[str, Any]) -> str | None: ...

@final
class Row:
    @property
    def ids(self) -> list[int]: ...
    @property
    def type_ids(self) -> list[int]: ...
    @property
    def attention_mask(self) -> list[int]: ...
    @property
    def special_tokens_mask(self) -> list[int]: ...
    @property
    def tokens(self) -> list[str]: ...
    @property
    def offsets(self) -> list[tuple[int, int]]: ...
    @property
    def word_ids(self) -> list[int | None]: ...
    @property
    def sequence_ids(self) -> list[int | None]: ...
    @property
    def n_sequences(self) -> int: ...
    @property
    def overflowing(self) -> list[Row]: ...
    def __len__(self) -> int: ...
    def _ranges(self) -> list[tuple[int, int, int]]: ...
    def _real(self) -> Any: ...

@final
class Ranks:
    def __new__(
        cls, ranks: Sequence[tuple[bytes, int]], pattern: str, special: Sequence[tuple[str, int]]
    ) -> Self: ...
    @staticmethod
    def builtin(name: str) -> tuple[Ranks, str, list[tuple[str, int]]]: ...
    @staticmethod
    def models() -> list[tuple[str, str]]: ...
    def ranks(self) -> dict[bytes, int]: ...
    def max_id(self) -> int: ...
    def encode(self, text: str) -> list[int]: ...
    def encode_batch(self, texts: Sequence[str], threads: int | None) -> list[list[int]]: ...
    def last_piece(self, text: str) -> int: ...
    def decode(self, ids: Sequence[int]) -> bytes: ...
