"""A stand-in for `tokenizers.Tokenizer`. It encodes and decodes on tok, and leaves all else to the stock one."""

from __future__ import annotations

import copy
import functools
from typing import Any

from tokenizers import Tokenizer

from . import _hooks
from ._mirror import PLAIN, Mirror, fall_back, mirror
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
    __slots__ = ("__weakref__", "_built", "_shared", "_stock")
    _stock: Any
    _shared: Shared
    _built: tuple[int, Mirror | None]
    """The count of changes at which the stock tokenizer was last looked at, and what came of it."""

    def __init__(self, stock: Any) -> None:
        _hooks.install()
        self._stock, self._shared, self._built = stock, Shared(stock), (-1, None)

    def _mirror(self) -> Mirror | None:
        changes, found = self._built
        if changes == _hooks.changes:
            return found
        with self._shared.using(PLAIN) as stock:
            (before, earlier), changes = self._built, _hooks.changes
            made = earlier if before == changes else mirror(stock)
            self._built = changes, made if isinstance(made, Mirror) else None
        if isinstance(made, str) and (earlier or before < 0):
            fall_back(made)
        return self._built[1]

    def _rows(self, inputs: Any, is_pretokenized: Any, add_special_tokens: Any, settings: Any) -> Any:
        if type(is_pretokenized) is type(add_special_tokens) is bool and (ours := self._mirror()):
            return ours.engine.encode(
                inputs, is_pretokenized, add_special_tokens, settings, self._shared.spell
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
        if type(skip_special_tokens) is bool and (ours := self._mirror()):
            text = ours.engine.decode(ids, skip_special_tokens)
            if text is not None and (not ours.odd_ids or ours.odd_ids.isdisjoint(map(int, ids))):
                return text
        return self._stock.decode(ids, skip_special_tokens)

    def decode_batch(self, sequences: Any, skip_special_tokens: bool = True) -> Any:
        if type(sequences) is list:
            return [self.decode(ids, skip_special_tokens) for ids in sequences]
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

    def __deepcopy__(self, memo: object = None) -> Backend:
        with self._shared.lock:
            return Backend(copy.copy(self._stock))

    __copy__ = __deepcopy__


def is_words(given: object) -> bool:
    return isinstance(given, list | tuple) and all(isinstance(word, str) for word in given)
