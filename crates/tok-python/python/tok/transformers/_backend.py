"""A stand-in for `tokenizers.Tokenizer`. It encodes and decodes on tok, and leaves all else to the stock one."""

from __future__ import annotations

import copy
import functools
from typing import Any

import tokenizers
from tokenizers import Tokenizer

from .._tok import Call, Engine
from . import _hooks, _methods
from ._mirror import fall_back
from ._stock import Shared

SETTERS = {"enable_truncation": 0, "no_truncation": 0, "enable_padding": 1, "no_padding": 1}
"""With the index of the setting that each changes."""
CHANGERS = {
    "add_tokens",
    "add_special_tokens",
    "train",
    "train_from_iterator",
    "post_process",
    "save",
    "to_str",
}
"""The methods that must wait while another thread has the stock tokenizer, or has its own settings on it."""


class Backend:
    __slots__ = ("__weakref__", "_shared", "_stock")
    _stock: Any
    _shared: Shared

    def __new__(cls, stock: Any) -> Any:
        """Under a version of tokenizers that tok doesn't know, this is the stock tokenizer itself."""
        if not _hooks.IS_SUPPORTED:
            fall_back(f"tok runs beside tokenizers 0.21 to 0.23, and this is {tokenizers.__version__}")
            return stock
        _hooks.install()
        _methods.install(cls)
        self = object.__new__(cls)
        self._stock, self._shared = stock, Shared.of(stock)
        return self

    def _engine(self) -> Engine | None:
        return self._shared.engine or self._shared.refresh()

    def _rows(self, inputs: Any, is_pretokenized: Any, add_special_tokens: Any, settings: Any) -> Any:
        if type(is_pretokenized) is type(add_special_tokens) is bool and (engine := self._engine()):
            return Call.encode_batch(
                engine, self._shared, inputs, settings, is_pretokenized, add_special_tokens
            )
        return None

    def encode(
        self, sequence: Any, pair: Any = None, is_pretokenized: bool = False, add_special_tokens: bool = True
    ) -> Any:
        given, settings = [sequence] if pair is None else [sequence, pair], self._shared.take()
        if all(is_words(it) if is_pretokenized else isinstance(it, str) for it in given):
            inputs = given if pair is None else [given]
            if rows := self._rows(inputs, is_pretokenized, add_special_tokens, settings):
                return rows[0]
        with self._shared.using(settings) as stock:
            return stock.encode(sequence, pair, is_pretokenized, add_special_tokens)

    def encode_batch(self, input: Any, is_pretokenized: bool = False, add_special_tokens: bool = True) -> Any:
        settings = self._shared.take()
        if rows := self._rows(input, is_pretokenized, add_special_tokens, settings):
            return rows
        with self._shared.using(settings) as stock:
            return stock.encode_batch(input, is_pretokenized, add_special_tokens)

    encode_batch_fast = encode_batch

    def decode(self, ids: Any, skip_special_tokens: bool = True) -> Any:
        engine = type(skip_special_tokens) is bool and self._engine()
        text = engine.decode(ids, skip_special_tokens) if engine else None
        return self._stock.decode(ids, skip_special_tokens) if text is None else text

    def decode_batch(self, sequences: Any, skip_special_tokens: bool = True) -> Any:
        engine = type(skip_special_tokens) is bool and self._engine()
        if engine and (texts := engine.decode_batch(sequences, skip_special_tokens, self._stock)):
            return texts
        with self._shared.lock:
            return self._stock.decode_batch(sequences, skip_special_tokens)

    @property
    def truncation(self) -> Any:
        return (found := self._shared.seen()[0]) and dict(found)

    @property
    def padding(self) -> Any:
        return (found := self._shared.seen()[1]) and dict(found)

    @property
    def encode_special_tokens(self) -> bool:
        return self._shared.seen()[2]

    # transformers calls these two for each token, which would be slow by way of `__getattr__`.
    def id_to_token(self, id: int) -> Any:
        return self._stock.id_to_token(id)

    def token_to_id(self, token: str) -> Any:
        return self._stock.token_to_id(token)

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._stock, name)
        if name not in SETTERS and name not in CHANGERS:
            return found

        @functools.wraps(found)
        def guarded(*args: Any, **kwargs: Any) -> Any:
            with self._shared.setting(SETTERS[name]) if name in SETTERS else self._shared.lock:
                return found(*args, **kwargs)

        return guarded

    def __setattr__(self, name: str, value: Any) -> None:
        if name in Backend.__slots__:
            return object.__setattr__(self, name, value)
        with self._shared.setting(2) if name == "encode_special_tokens" else self._shared.lock:
            setattr(self._stock, name, value)

    def __delattr__(self, name: str) -> None:
        delattr(self._stock, name)

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        return Tokenizer

    def __dir__(self) -> list[str]:
        return dir(self._stock)

    def __repr__(self) -> str:
        return repr(self._stock)

    def __str__(self) -> str:
        return str(self._stock)

    def __reduce__(self) -> tuple[Any, ...]:
        return Backend, (self._stock,)

    def __deepcopy__(self, memo: object = None) -> Any:
        with self._shared.lock:
            return Backend(copy.copy(self._stock))

    __copy__ = __deepcopy__


def is_words(given: object) -> bool:
    return isinstance(given, list | tuple) and all(isinstance(word, str) for word in given)
