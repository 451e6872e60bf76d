"""Wraps those methods of tokenizers' classes that change an object, or that take only a real one.

A tokenizer shares its parts with Python, so `backend.normalizer.lowercase = False` changes it unseen. Every such change
to any object is therefore counted, and a backend looks at its stock tokenizer again once the count has moved.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from typing import Any

from tokenizers import Encoding, Tokenizer, decoders, models, normalizers, pre_tokenizers, processors

from .._tok import Row

changes = 0

PARTS = [
    models.Model,
    normalizers.Normalizer,
    pre_tokenizers.PreTokenizer,
    processors.PostProcessor,
    decoders.Decoder,
]
CHANGERS = ["__setstate__", "__setitem__", "add_tokens", "add_special_tokens", "train", "train_from_iterator"]
Method = Callable[..., Any]


def count() -> None:
    global changes
    changes += 1


def counted(method: Method) -> Method:
    @functools.wraps(method)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        try:
            return method(*args, **kwargs)
        finally:
            count()

    return wrapper


def set_and_count(self: object, name: str, value: object) -> None:
    object.__setattr__(self, name, value)
    # Anything else is a caller's own attribute, or is read at every call.
    if name != "encode_special_tokens" and hasattr(type(self), name):
        count()


def real(value: Any) -> Any:
    if type(value) is Row:
        return value._real()
    return [real(item) for item in value] if type(value) in (list, tuple) else value


def with_real_encodings(method: Method) -> Method:
    @functools.wraps(method)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        return method(*map(real, args), **{name: real(value) for name, value in kwargs.items()})

    return wrapper


def with_stock_tokenizer(step: Method) -> Method:
    @functools.wraps(step)
    def wrapper(self: object, tokenizer: Any, id: Any) -> Any:
        return step(self, getattr(tokenizer, "_stock", tokenizer), id)

    return wrapper


def family(base: Any) -> Iterator[Any]:
    yield base
    for child in base.__subclasses__():
        yield from family(child)


def install() -> None:
    if vars(Tokenizer).get("__setattr__") is set_and_count:
        return
    bases: list[Any] = [Tokenizer, *PARTS]
    for base in bases:
        base.__setattr__ = set_and_count
        for member in family(base):
            for name in vars(member).keys() & CHANGERS:
                setattr(member, name, counted(vars(member)[name]))
    for owner, name, wrap in [
        (Tokenizer, "post_process", with_real_encodings),
        (processors.PostProcessor, "process", with_real_encodings),
        (Encoding, "merge", lambda merge: staticmethod(with_real_encodings(merge))),
        (decoders.DecodeStream, "step", with_stock_tokenizer),
    ]:
        setattr(owner, name, wrap(getattr(owner, name)))
