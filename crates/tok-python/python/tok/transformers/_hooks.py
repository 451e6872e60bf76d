"""Wraps those methods of tokenizers' classes that change an object, or that take only a real one.

A tokenizer shares its parts with Python, so `backend.normalizer.lowercase = False` changes it unseen. To look at the parts
on every call would take longer than encoding a line. So the hooks say what may have changed, and only that is looked at.
"""

from __future__ import annotations

import functools
import weakref
from collections.abc import Callable, Iterator
from typing import Any, Protocol

import tokenizers
from tokenizers import Tokenizer

from .._tok import Row, Stream

VERSION = tuple(int(number) for number in tokenizers.__version__.split(".")[:2])
IS_SUPPORTED = (0, 21) <= VERSION <= (0, 23)

PARTS = {"normalizer", "pre_tokenizer", "model", "post_processor", "decoder"}
VOCABULARY = "vocabulary"
"""Stands for the model's tokens, which take as long to compare as to load."""
IN_PLACE = "in place"
"""Stands for a change to some part of some tokenizer."""
ADDED = "added tokens"
Method = Callable[..., Any]


class Watcher(Protocol):
    def note(self, *changed: str) -> None: ...


watchers: weakref.WeakValueDictionary[int, Watcher] = weakref.WeakValueDictionary()
"""By the `id` of the stock tokenizer that each holds."""


def tell_own(tokenizer: object, *changed: str) -> None:
    if watcher := watchers.get(id(tokenizer)):
        watcher.note(*changed)


def tell_all(_: object, *changed: str) -> None:
    for reference in watchers.valuerefs():
        if watcher := reference():
            watcher.note(*changed)


def telling(tell: Callable[..., None], *changed: str) -> Callable[[Method], Method]:
    def wrap(method: Method) -> Method:
        @functools.wraps(method)
        def wrapper(self: object, *args: Any, **kwargs: Any) -> Any:
            try:
                return method(self, *args, **kwargs)
            finally:
                tell(self, *changed)

        return wrapper

    return wrap


def set_on_tokenizer(self: object, name: str, value: object) -> None:
    object.__setattr__(self, name, value)
    if name in PARTS:
        tell_own(self, name, *[VOCABULARY] * (name == "model"))


def set_on_part(self: object, name: str, value: object) -> None:
    object.__setattr__(self, name, value)
    tell_all(self, IN_PLACE)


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


stock_stream: Any = None
"""tokenizers' own `DecodeStream`. A module that imported it before `install` still has that one."""


def family(base: Any) -> Iterator[Any]:
    yield base
    for child in base.__subclasses__():
        yield from family(child)


def install() -> None:
    global stock_stream
    library: Any = tokenizers
    if stock_stream:
        return
    stock_stream = library.decoders.DecodeStream
    bases = [
        library.models.Model,
        library.normalizers.Normalizer,
        library.pre_tokenizers.PreTokenizer,
        library.processors.PostProcessor,
        library.decoders.Decoder,
    ]
    library.Tokenizer.__setattr__ = set_on_tokenizer
    for base in bases:
        base.__setattr__ = set_on_part
    sequences = [member for base in bases for member in family(base) if "__setitem__" in vars(member)]
    for owner, name, wrap in [
        *((sequence, "__setitem__", telling(tell_all, IN_PLACE)) for sequence in sequences),
        (Tokenizer, "add_tokens", telling(tell_own, ADDED)),
        (Tokenizer, "add_special_tokens", telling(tell_own, ADDED)),
        (Tokenizer, "__setstate__", telling(tell_own, VOCABULARY)),
        # Other tokenizers may have the same model.
        (Tokenizer, "train", telling(tell_all, VOCABULARY)),
        (Tokenizer, "train_from_iterator", telling(tell_all, VOCABULARY)),
        (Tokenizer, "post_process", with_real_encodings),
        (library.processors.PostProcessor, "process", with_real_encodings),
        (library.Encoding, "merge", lambda merge: staticmethod(with_real_encodings(merge))),
        (stock_stream, "step", with_stock_tokenizer),
    ]:
        setattr(owner, name, wrap(getattr(owner, name)))
    # Before 0.22, a stream takes no prompt and finds its pieces otherwise.
    if VERSION >= (0, 22):
        library.decoders.DecodeStream = Stream
