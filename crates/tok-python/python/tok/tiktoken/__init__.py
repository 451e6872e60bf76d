"""tiktoken's interface on tok: write `from tok import tiktoken`. OpenAI's vocabularies are built in."""

from . import core, load, model, registry
from .core import Encoding
from .model import encoding_for_model, encoding_name_for_model
from .registry import get_encoding, list_encoding_names

__all__ = [
    "Encoding",
    "core",
    "encoding_for_model",
    "encoding_name_for_model",
    "get_encoding",
    "list_encoding_names",
    "load",
    "model",
    "registry",
]
__version__ = "0.14.0"
"""The version of tiktoken that this stands in for."""
