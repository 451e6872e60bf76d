"""Encodings by name: the built-in ones, and those of plug-ins in the namespace package `tiktoken_ext`."""

from __future__ import annotations

import importlib
import importlib.util
import pkgutil
from collections.abc import Callable
from typing import Any

from .core import Encoding

BUILT_IN = ["gpt2", "r50k_base", "p50k_base", "p50k_edit", "cl100k_base", "o200k_base", "o200k_harmony"]
ENCODINGS: dict[str, Encoding] = {}
"""Those that have been loaded."""


def _plugged_in() -> dict[str, Callable[[], dict[str, Any]]]:
    package = importlib.util.find_spec("tiktoken_ext")
    found: dict[str, Callable[[], dict[str, Any]]] = {}
    for module in pkgutil.iter_modules((package and package.submodule_search_locations) or []):
        # That one is tiktoken's own, and would download what is built in.
        if module.name != "openai_public":
            more = importlib.import_module(f"tiktoken_ext.{module.name}").ENCODING_CONSTRUCTORS
            if twice := more.keys() & {*found, *BUILT_IN}:
                raise ValueError(f"the plug-in {module.name} defines {min(twice)} a second time")
            found.update(more)
    return found


def list_encoding_names() -> list[str]:
    return [*BUILT_IN, *_plugged_in()]


def get_encoding(encoding_name: str) -> Encoding:
    """Raises `ValueError` for a name that isn't known."""
    if isinstance(encoding_name, str) and encoding_name in ENCODINGS:
        return ENCODINGS[encoding_name]
    if encoding_name in BUILT_IN:
        return ENCODINGS.setdefault(encoding_name, Encoding._built_in(encoding_name))
    if encoding_name not in list_encoding_names():
        raise ValueError(f"Unknown encoding {encoding_name}; there are {', '.join(list_encoding_names())}")
    return ENCODINGS.setdefault(encoding_name, Encoding(**_plugged_in()[encoding_name]()))
