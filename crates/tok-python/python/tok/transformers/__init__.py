"""Runs transformers' tokenizers on tok, with the ids that they gave before. docs/migrating.md has the details."""

from __future__ import annotations

from typing import Any, TypeVar

from tokenizers import Tokenizer

from ._backend import Backend
from ._mirror import FallbackWarning, fall_back

__all__ = ["FallbackWarning", "accelerate", "is_accelerated", "patch", "unpatch"]

_T = TypeVar("_T")


def accelerate(tokenizer: _T) -> _T:
    """Swaps the backend of one of transformers' tokenizers, and returns that tokenizer.

    Given a `tokenizers.Tokenizer`, it returns a stand-in for it.
    """
    backend = _backend_of(tokenizer)
    if backend is None:
        if not hasattr(tokenizer, "convert_tokens_to_ids"):
            raise TypeError(f"expected a tokenizer, and not a {type(tokenizer).__name__}")
        fall_back(f"a {type(tokenizer).__name__} has no backend of the library tokenizers")
        return tokenizer
    ours: Any = backend if type(backend) is Backend else Backend(backend)
    if type(ours) is Backend:
        ours._engine()
    if backend is tokenizer:
        return ours  # type: ignore[no-any-return]
    vars(tokenizer)["_tokenizer"] = ours
    return tokenizer


def is_accelerated(tokenizer: object) -> bool:
    """Whether a tokenizer, as it is now, runs on tok."""
    backend = _backend_of(tokenizer)
    return type(backend) is Backend and backend._engine() is not None


def patch() -> None:
    """Accelerates every tokenizer that transformers makes from now on, when it is first used."""
    base = _base()
    if "__setattr__" in vars(base):
        return

    def __setattr__(self: object, name: str, value: object) -> None:
        if name == "_tokenizer" and type(value) is Tokenizer:
            value = Backend(value)
        super(base, self).__setattr__(name, value)

    base.__setattr__ = __setattr__


def unpatch() -> None:
    """Undoes `patch`. The tokenizers that were made under it stay as they are."""
    if "__setattr__" in vars(base := _base()):
        del base.__setattr__


def _base() -> Any:
    from transformers import PreTrainedTokenizerFast

    return PreTrainedTokenizerFast


def _backend_of(tokenizer: object) -> Any:
    backend = tokenizer if isinstance(tokenizer, Tokenizer) else getattr(tokenizer, "_tokenizer", None)
    return backend if isinstance(backend, Tokenizer) else None
