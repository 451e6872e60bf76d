"""Builds tok's copy of a stock tokenizer from that one's JSON, and checks the two against each other."""

from __future__ import annotations

import hashlib
import json
import warnings
import weakref
from typing import Any

from tokenizers import models

from .._tok import Engine
from .._types import Error
from . import _layout

PROBES = [
    "",
    " Hello, World!  It's 1234567.89 o'clock;\r\n\n\tdef f(x):   return x_1 ",
    "Ça ﬁt İstanbul: naïve e\u0301, Привет, 日本語のＡＢＣ, 한국어, नमस्ते, 👩‍👩‍👧\u00a0\u200b\x01",
]
PLAIN = (None, None, False)
"""No truncation, no padding, and special tokens match."""


class FallbackWarning(UserWarning):
    """A tokenizer runs on its stock backend, because tok can't promise its ids."""


def fall_back(reason: str) -> None:
    warnings.warn(f"tok leaves this tokenizer on its stock backend: {reason}", FallbackWarning, stacklevel=4)


class Mirror:
    def __init__(self, stock: Any, text: bytes) -> None:
        is_unigram = isinstance(stock.model, models.Unigram)
        scores = [score for _, score in json.loads(text)["model"]["vocab"]] if is_unigram else None
        layouts = [
            [_layout.find(stock, is_pair, adds) for adds in (False, True)] for is_pair in (False, True)
        ]
        self.engine = Engine(text, scores, layouts)
        added = {id: token.content for id, token in stock.get_added_tokens_decoder().items()}
        if dict(self.engine.added_tokens()) != added:
            raise Error("its added tokens have other ids than its JSON gives them")
        self.odd_ids = frozenset(id for id in added if not self.decodes_alike(stock, id))
        """The added tokens that only the stock backend decodes its own way."""

    def decodes_alike(self, stock: Any, id: int) -> bool:
        ids = [id, stock.get_vocab_size(False) // 2, id]
        return all(self.engine.decode(ids, skip) == stock.decode(ids, skip) for skip in (False, True))

    def check(self, stock: Any) -> None:
        """A tokenizer that was changed in memory may not be what its JSON says, above all in its added tokens."""
        added = stock.get_added_tokens_decoder().values()
        texts = [f"a {it.content} b{it.content}" for at, it in enumerate(added) if it.normalized or at < 64]
        for text in PROBES + texts:
            # Where this engine declines or fails, the stock backend is asked anyway.
            for row in self.engine.encode([text], False, True, PLAIN, print) or []:
                if row.ids != stock.encode(text).ids:
                    raise Error(f"its JSON gives other ids for {text!r}")


built: weakref.WeakValueDictionary[bytes, Mirror] = weakref.WeakValueDictionary()


def mirror(stock: Any) -> Mirror | str:
    """The copy, which equal tokenizers share, or why there is none. The stock backend must not truncate or pad."""
    if getattr(stock.model, "dropout", None) or getattr(stock.model, "alpha", None):
        return "its model draws tokens at random"
    try:
        text = stock.to_str().encode()
        key = hashlib.sha256(text).digest()
        found = built.get(key) or built.setdefault(key, Mirror(stock, text))
        found.check(stock)
    except Exception as error:  # noqa: BLE001 - tokenizers raises nothing narrower
        return str(error)
    return found
