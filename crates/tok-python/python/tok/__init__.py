"""Everything between raw text and a model's input tensors.

>>> import tok
>>> tok.load("o200k_base").encode("Hello, world")
[13225, 11, 2375]
"""

from . import mutators
from ._tok import (
    BatchEncoder,
    Chat,
    DecodeStream,
    Packer,
    Tokenizer,
    WordTokenizer,
    __version__,
    detokenize,
    load,
    train,
)
from ._types import Batch, Chunk, Encoded, Encoding, Error, Rows

__all__ = [
    "Batch",
    "BatchEncoder",
    "Chat",
    "Chunk",
    "DecodeStream",
    "Encoded",
    "Encoding",
    "Error",
    "Packer",
    "Rows",
    "Tokenizer",
    "WordTokenizer",
    "__version__",
    "detokenize",
    "load",
    "mutators",
    "train",
]
