"""Everything between raw text and a model's input tensors.

>>> import tok
>>> tok.load("o200k_base").encode("Hello, world")
[13225, 11, 2375]
"""

from . import mutators
from ._generate import Generator
from ._tok import (
    Appender,
    BatchEncoder,
    Chat,
    Column,
    DecodeStream,
    Normalizer,
    Packer,
    Parser,
    Rollout,
    Shards,
    Tokenizer,
    Usage,
    Windows,
    WordTokenizer,
    __version__,
    detokenize,
    load,
    pack_rows,
    train,
)
from ._types import Batch, Chunk, Encoded, Encoding, Error, Generated, Packed, Rows, Sampling, Trusted

__all__ = [
    "Appender",
    "Batch",
    "BatchEncoder",
    "Chat",
    "Chunk",
    "Column",
    "DecodeStream",
    "Encoded",
    "Encoding",
    "Error",
    "Generated",
    "Generator",
    "Normalizer",
    "Packed",
    "Packer",
    "Parser",
    "Rollout",
    "Rows",
    "Sampling",
    "Shards",
    "Tokenizer",
    "Trusted",
    "Usage",
    "Windows",
    "WordTokenizer",
    "__version__",
    "detokenize",
    "load",
    "mutators",
    "pack_rows",
    "train",
]
