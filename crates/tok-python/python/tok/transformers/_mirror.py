"""Keeps tok's copy of a stock tokenizer. It is built from that one's JSON, and the two are checked against each other."""

from __future__ import annotations

import hashlib
import json
import warnings
import weakref
from collections.abc import Callable
from contextlib import AbstractContextManager
from types import GetSetDescriptorType
from typing import Any, TypeVar

import tokenizers

from .._tok import Engine
from .._types import Error
from . import _layout
from ._hooks import ADDED, IN_PLACE, PARTS, VOCABULARY

PROBES = [
    "",
    " Hello, World!  It's 1234567.89 o'clock;\r\n\n\tdef f(x):   return x_1 ",
    "Ça ﬁt İstanbul: naïve e\u0301, Привет, 日本語のＡＢＣ, 한국어, नमस्ते, 👩‍👩‍👧\u00a0\u200b\x01",
]
STOPS_EARLY = tokenizers.__version__ in ("0.23.1", "0.23.2")
"""These stop tokenizing a text once it has the maximum length, which changes how pairs are cut and what overflows."""
KEPT_STAGES = 2
"""How many sets of stages a tokenizer can switch between at no cost, as Code Llama does for infilling."""
KEPT_POST_PROCESSORS = 512
"""The same for post-processors, of which NLLB has one for each language."""
_T = TypeVar("_T")
Lender = Callable[[], AbstractContextManager[Any]]
"""Lends the stock tokenizer with no truncation or padding."""


class FallbackWarning(UserWarning):
    """A tokenizer runs on its stock backend, because tok can't promise its ids."""


def fall_back(reason: str) -> None:
    warnings.warn(f"tok leaves this tokenizer on its stock backend: {reason}", FallbackWarning, stacklevel=4)


def keep(cache: dict[Any, _T], key: object, value: _T, most: int) -> _T:
    """Adds to a cache, from which the oldest entries go."""
    cache[key] = value
    for oldest in list(cache)[:-most] if len(cache) > most else ():
        cache.pop(oldest, None)
    return value


def state_of(stock: Any, name: str) -> Any:
    """A value that differs whenever this part of a tokenizer does, but for the model's tokens."""
    if name == ADDED:
        return repr(sorted(stock.get_added_tokens_decoder().items()))
    part = getattr(stock, name)
    if name == "model":
        options = (key for key, it in vars(type(part)).items() if isinstance(it, GetSetDescriptorType))
        return tuple(getattr(part, option) for option in options)
    try:
        return b"null" if part is None else part.__getstate__()
    except Exception:  # noqa: BLE001 - tokenizers raises nothing narrower
        return b"written in Python"


def trims(post_processor: bytes) -> bool:
    """Whether it changes offsets, which is the engine's work. All else that it does is in the layouts."""
    return b'"trim_offsets":true' in post_processor


built: weakref.WeakValueDictionary[bytes, Engine] = weakref.WeakValueDictionary()
"""Equal tokenizers share an engine."""


class Stages:
    """All of a tokenizer but its post-processor, which takes as long to make as loading it."""

    def __init__(self, stock: Any, post_processor: bytes) -> None:
        if getattr(stock.model, "dropout", None) or getattr(stock.model, "alpha", None):
            raise Error("its model draws tokens at random")
        text = stock.to_str().encode()
        if not trims(post_processor):
            text = text.replace(b'"post_processor":' + post_processor, b'"post_processor":null', 1)
        key = hashlib.sha256(text).digest()
        self.engine = built.get(key) or built.setdefault(key, self.load(stock, text))
        added = stock.get_added_tokens_decoder()
        self.check(stock, added)
        self.odd_ids = [id for id in added if not self.decodes_alike(stock, id)]
        """The added tokens that only the stock backend decodes its own way."""
        self.complete: dict[bytes, Engine] = {}
        """The engine with each post-processor's layouts."""

    @staticmethod
    def load(stock: Any, text: bytes) -> Engine:
        is_unigram = isinstance(stock.model, tokenizers.models.Unigram)
        scores = [score for _, score in json.loads(text)["model"]["vocab"]] if is_unigram else None
        return Engine(text, scores, STOPS_EARLY)

    def decodes_alike(self, stock: Any, id: int) -> bool:
        ids = [id, stock.get_vocab_size(False) // 2, id]
        return all(self.engine.decode(ids, skip) == stock.decode(ids, skip) for skip in (False, True))

    def check(self, stock: Any, added: dict[int, Any]) -> None:
        """A tokenizer that was changed in memory may not be what its JSON says, above all in its added tokens."""
        if dict(self.engine.added_tokens()) != {id: token.content for id, token in added.items()}:
            raise Error("its added tokens have other ids than its JSON gives them")
        tokens = (it.content for at, it in enumerate(added.values()) if it.normalized or at < 64)
        for text in PROBES + [f"a {token} b{token}" for token in tokens]:
            # Where this engine fails, the stock backend is asked anyway.
            ids = self.engine.ids(text)
            if ids is not None and ids != stock.encode(text, add_special_tokens=False).ids:
                raise Error(f"its JSON gives other ids for {text!r}")

    def with_layouts(self, stock: Any, post_processor: bytes) -> Engine:
        layouts = [[_layout.find(stock, pair, adds) for adds in (False, True)] for pair in (False, True)]
        engine = self.engine.with_layouts(layouts, self.odd_ids)
        return keep(self.complete, post_processor, engine, KEPT_POST_PROCESSORS)


class Mirror:
    """Follows one stock tokenizer, and makes again only what a change calls for."""

    def __init__(self) -> None:
        self.states: dict[str, Any] = {}
        self.stages: dict[object, Stages | str] = {}
        """For the latest states of the parts: what came of them, or why nothing did."""

    def look(self, stock: Any, changed: set[str]) -> bool:
        """Reads the parts that may have changed, and returns whether ids may now mean other tokens."""
        names = changed - {IN_PLACE, VOCABULARY}
        if IN_PLACE in changed:
            names |= PARTS
        if VOCABULARY in changed:
            names |= {*PARTS, ADDED}
        now = {name: state_of(stock, name) for name in names}
        differ = {name for name, state in now.items() if state != self.states.get(name)}
        self.states.update(now)
        # Added tokens follow a normalizer that is assigned, and not one that is changed in place.
        may_lag = IN_PLACE in changed and "normalizer" in differ and "normalized=True" in self.states[ADDED]
        is_new = VOCABULARY in changed or not differ.isdisjoint({ADDED, "model"})
        if is_new or may_lag:
            self.stages.clear()
        return is_new

    def engine(self, plain: Lender) -> Engine | str:
        """The engine, or why there is none."""
        states = self.states
        last = states["post_processor"]
        key = states["normalizer"], states["pre_tokenizer"], states["decoder"], trims(last) and last
        if (stages := self.stages.get(key)) is None:
            stages = keep(self.stages, key, attempt(Stages, plain, last), KEPT_STAGES)
        if isinstance(stages, str):
            return stages
        return stages.complete.get(last) or attempt(stages.with_layouts, plain, last)


def attempt(make: Callable[[Any, bytes], _T], plain: Lender, post_processor: bytes) -> _T | str:
    try:
        with plain() as stock:
            return make(stock, post_processor)
    except Exception as error:  # noqa: BLE001 - tokenizers raises nothing narrower
        return str(error)
