"""Learns what one of transformers' methods does with some keywords, by calling it once on an empty input.

So no rule of transformers' is written here a second time, and each version's own rules hold. A plan lasts while the
attributes that those rules read stay as they are.
"""

from __future__ import annotations

import copy
import importlib
import sys
from collections.abc import Callable
from functools import partial
from operator import attrgetter
from typing import Any

from .._tok import Form
from ._stock import Settings, Shared

Method = Callable[..., Any]
STOCK_MODULES = ("transformers.tokenization_utils", "tok.transformers")

ENCODING_KEYWORDS = {
    *("add_special_tokens", "is_split_into_words", "split_special_tokens", "verbose"),
    *("padding", "padding_side", "pad_to_multiple_of", "truncation", "max_length", "stride"),
    *("return_tensors", "return_token_type_ids", "return_attention_mask"),
    *("return_special_tokens_mask", "return_offsets_mapping"),
}
UNUSED_KEYWORDS = {"return_overflowing_tokens", "return_length", "sanitize_control_tokens"}
"""These may be given if they are false."""
DECODING_KEYWORDS = {"skip_special_tokens", "clean_up_tokenization_spaces", "spaces_between_special_tokens"}

ENCODING_STEPS = [
    *("_call_one", "encode_plus", "batch_encode_plus", "_encode_plus", "_batch_encode_plus"),
    *("_get_padding_truncation_strategies", "set_truncation_and_padding", "_convert_encoding"),
    "_eventual_warn_about_too_long_sequence",
]
"""The methods that a plan skips. Version 5 has only some of them."""
DECODING_STEPS = ["decode", "_decode"]


def overrides(tokenizer: Any, names: list[str]) -> bool:
    """Whether a subclass, a patch or the object itself has one of these methods of its own."""
    methods = (vars(tokenizer).get(name) or getattr(type(tokenizer), name, None) for name in names)
    modules = (getattr(method, "__globals__", {}).get("__name__", "") for method in methods if method)
    return not all(module.startswith(STOCK_MODULES) for module in modules)


class Plan:
    """On its own, it says that transformers must answer."""

    form: Form | None = None
    is_native = False

    def __init__(self, tokenizer: Any, *attributes: str) -> None:
        self.read = attrgetter("__class__", *(name for name in attributes if hasattr(tokenizer, name)))
        # Programs change `model_input_names` in place.
        self.state = tuple(map(copy.copy, self.read(tokenizer)))
        self.size = len(vars(tokenizer))
        """It grows when the object is given a method of its own."""


class Encoding(Plan):
    settings: Settings
    switches = False
    """Whether the class sets its post-processor at the start of each call."""

    def __init__(self, method: Method, tokenizer: Any, shared: Shared, kwargs: dict[str, Any]) -> None:
        attributes = ["model_max_length", "model_input_names", "split_special_tokens"]
        if kwargs.get("truncation") or kwargs.get("max_length") is not None:
            attributes += ["truncation_side"]
        if kwargs.get("padding"):
            attributes += ["padding_side", "_pad_token_type_id", "_special_tokens_map"]
        is_call = method.__name__ == "__call__"
        self.switches = is_call and overrides(tokenizer, ["_switch_to_input_mode"])
        super().__init__(tokenizer, *attributes, *["_in_target_context_manager"] * self.switches)
        if self.can_skip(tokenizer, kwargs):
            self.learn(method, tokenizer, shared, kwargs)

    def can_skip(self, tokenizer: Any, kwargs: dict[str, Any]) -> bool:
        # transformers warns of this one in each call.
        ignores_length = kwargs.get("padding") is True and kwargs.get("max_length") is not None
        return (
            not (ignores_length and kwargs.get("truncation") in (None, False, "do_not_truncate"))
            and not any(kwargs.get(name) for name in UNUSED_KEYWORDS)
            and kwargs.get("return_tensors") in (None, "np", "pt")
            and not (self.switches and tokenizer._in_target_context_manager)
            and not overrides(tokenizer, ENCODING_STEPS)
        )

    def learn(self, method: Method, tokenizer: Any, shared: Shared, kwargs: dict[str, Any]) -> None:
        is_words, tensors = kwargs.get("is_split_into_words", False), kwargs.get("return_tensors")
        with shared.lock:
            shared.take()
            # If this raises, so would the call itself.
            sample = method(tokenizer, [""] if is_words else "", **kwargs)
            self.settings = truncation, padding, _ = shared.current()
        is_batch = method.__name__ == "__call__"
        if is_batch and vars(sample).keys() != {"data", "_encodings", "_n_sequences"}:
            return
        has_length = kwargs.get("max_length") is not None or truncation or padding and padding["length"]
        warns = not has_length and kwargs.get("verbose", True)
        self.form = Form(
            self.settings,
            is_words,
            kwargs.get("add_special_tokens", True),
            list(sample) if is_batch else [],
            partial(object.__new__, type(sample)) if is_batch else None,
            tensors is not None,
            importlib.import_module("torch").as_tensor if tensors == "pt" else None,
            int(max(0, min(tokenizer.model_max_length, sys.maxsize))) if warns else sys.maxsize,
        )


class Decoding(Plan):
    cleans = False
    """Whether each text then goes through `clean_up_tokenization`."""
    takes_rows = False

    def __init__(self, method: Method, tokenizer: Any, shared: Shared, kwargs: dict[str, Any]) -> None:
        forced = "clean_up_tokenization_spaces_for_bpe_even_though_it_will_corrupt_output"
        super().__init__(tokenizer, "clean_up_tokenization_spaces", forced)
        if overrides(tokenizer, DECODING_STEPS):
            return
        twin = object.__new__(type(tokenizer))
        vars(twin).update(vars(tokenizer), clean_up_tokenization=lambda _: "cleaned")
        try:
            [text], self.takes_rows = method(twin, [[]], **kwargs), True
        except TypeError:
            # Version 4's `decode` takes only one row.
            text = method(twin, [], **kwargs)
        self.is_native, self.cleans = True, text == "cleaned"
