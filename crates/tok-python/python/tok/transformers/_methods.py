"""Wraps transformers' methods, so that an accelerated tokenizer answers their common forms in one native call."""

from __future__ import annotations

import functools
import sys
from typing import Any

from . import _chat, _plans
from ._mirror import keep
from ._plans import Method
from ._stock import Shared

KEPT_PLANS = 256
ENCODING_KEYWORDS = _plans.ENCODING_KEYWORDS | _plans.UNUSED_KEYWORDS


def plan_for(kind: Any, method: Method, tokenizer: Any, shared: Shared, kwargs: dict[str, Any]) -> Any:
    """The plan for a call, or None if it has a keyword that no plan is made for."""
    key = (method, *kwargs.items()) if kwargs else method
    try:
        plan = shared.plans[key]
        if plan.read(tokenizer) == plan.state and len(tokenizer.__dict__) == plan.size:
            return plan
    except (KeyError, AttributeError):
        pass
    except TypeError:
        return None
    if not kwargs.keys() <= (ENCODING_KEYWORDS if kind is _plans.Encoding else _plans.DECODING_KEYWORDS):
        return None
    try:
        return keep(shared.plans, key, kind(method, tokenizer, shared, kwargs), KEPT_PLANS)
    except Exception:  # noqa: BLE001 - the call itself is left to raise it
        return None


def encoded(
    method: Method, tokenizer: Any, shared: Shared, text: Any, pair: Any, kwargs: dict[str, Any]
) -> Any:
    """The result of `__call__` or `encode`, or None if transformers must give it."""
    if not (engine := shared.engine or shared.refresh()):
        return None
    plan = plan_for(_plans.Encoding, method, tokenizer, shared, kwargs)
    if plan is None or plan.form is None:
        return None
    if plan.switches:
        tokenizer._switch_to_input_mode()
        if not (engine := shared.engine or shared.refresh()):
            return None
    if shared.left is not plan.settings:
        shared.leave(plan.settings)
    return plan.form.answer(engine, shared, tokenizer, text, pair)


def decoded(
    method: Method, tokenizer: Any, shared: Shared, ids: Any, skips: Any, kwargs: dict[str, Any]
) -> Any:
    """The result of `decode` or `batch_decode`, or None if transformers must give it."""
    if type(skips) is not bool or not (engine := shared.engine or shared.refresh()):
        return None
    plan = plan_for(_plans.Decoding, method, tokenizer, shared, kwargs)
    if plan is None or not plan.is_native:
        return None
    if type(ids) is not list and type(ids).__module__ == "torch" and hasattr(ids, "tolist"):
        ids = ids.tolist()
    if (
        method.__name__ == "decode"
        and (text := engine.decode([ids] if type(ids) is int else ids, skips)) is not None
    ):
        return tokenizer.clean_up_tokenization(text) if plan.cleans else text
    if plan.takes_rows and (texts := engine.decode_batch(ids, skips, shared.stock)):
        return list(map(tokenizer.clean_up_tokenization, texts)) if plan.cleans else texts
    return None


class Encodings:
    """`BatchEncoding._encodings` for a native result, which gets the real attribute when it is first asked for."""

    def __get__(self, batch: Any, owner: object = None) -> Any:
        if batch is None or "_call" not in vars(batch):
            raise AttributeError("_encodings")
        return vars(batch).setdefault("_encodings", vars(batch)["_call"].rows())


def install(ours: type[Any]) -> None:
    """`ours` is the class of an accelerated backend. Only versions 4 and 5 of transformers are wrapped, once in use."""
    module: Any = sys.modules.get("transformers.tokenization_utils_base")
    if module is None or "_encodings" in vars(module.BatchEncoding):
        return
    if not sys.modules["transformers"].__version__.startswith(("4.", "5.")):
        return
    base = module.PreTrainedTokenizerBase
    stock_call, stock_encode = base.__call__, base.encode
    stock_decode, stock_batch_decode = base.decode, base.batch_decode

    def __call__(self: Any, text: Any = None, text_pair: Any = None, *args: Any, **kwargs: Any) -> Any:
        backend, found = self.__dict__.get("_tokenizer"), None
        if type(backend) is ours and not args:
            found = encoded(stock_call, self, backend._shared, text, text_pair, kwargs)
        return stock_call(self, text, text_pair, *args, **kwargs) if found is None else found

    def encode(self: Any, text: Any, text_pair: Any = None, *args: Any, **kwargs: Any) -> Any:
        backend, found = self.__dict__.get("_tokenizer"), None
        if type(backend) is ours and not args:
            found = encoded(stock_encode, self, backend._shared, text, text_pair, kwargs)
        return stock_encode(self, text, text_pair, *args, **kwargs) if found is None else found

    def decode(self: Any, token_ids: Any, skip_special_tokens: Any = False, *args: Any, **kwargs: Any) -> Any:
        backend, found = self.__dict__.get("_tokenizer"), None
        if type(backend) is ours and not args:
            found = decoded(stock_decode, self, backend._shared, token_ids, skip_special_tokens, kwargs)
        return stock_decode(self, token_ids, skip_special_tokens, *args, **kwargs) if found is None else found

    def batch_decode(
        self: Any, sequences: Any, skip_special_tokens: Any = False, *args: Any, **kwargs: Any
    ) -> Any:
        backend, found = self.__dict__.get("_tokenizer"), None
        if type(backend) is ours and not args:
            found = decoded(stock_batch_decode, self, backend._shared, sequences, skip_special_tokens, kwargs)
        return (
            stock_batch_decode(self, sequences, skip_special_tokens, *args, **kwargs)
            if found is None
            else found
        )

    module.BatchEncoding._encodings = Encodings()
    methods: list[Any] = [__call__, encode, decode, batch_decode]
    for method in methods:
        setattr(base, method.__name__, functools.wraps(getattr(base, method.__name__))(method))
    _chat.install(base, ours)
