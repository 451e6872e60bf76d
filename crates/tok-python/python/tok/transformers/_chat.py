"""Has an accelerated tokenizer's `apply_chat_template` render with tok in place of jinja2.

transformers still prepares the messages and finishes the text, so each version's own rules hold.
"""

from __future__ import annotations

import functools
import sys
import time
from contextvars import ContextVar
from typing import Any

from .._tok import Jinja
from .._types import Error

is_accelerated = ContextVar("is_accelerated", default=False)


class Template:
    """Passes for a template of jinja2's, to which it leaves all that tok can't render, errors included."""

    def __init__(self, stock: Any, source: str) -> None:
        self.stock, self.ours, self.tells_time = stock, Jinja(source), "strftime_now" in source

    def render(self, **variables: Any) -> Any:
        # tok tells the time in UTC.
        is_elsewhere = self.tells_time and time.localtime().tm_gmtoff != 0
        text = None if is_elsewhere else self.ours.render(variables)
        return self.stock.render(**variables) if text is None else text

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stock, name)


def template_for(stock: Any, source: str) -> Any:
    try:
        return Template(stock, source)
    except (Error, UnicodeError):
        return stock


def install(base: Any, ours: type[Any]) -> None:
    module: Any = sys.modules.get("transformers.utils.chat_template_utils")
    if not hasattr(module, "render_jinja_template"):
        return
    stock_compile, stock_apply = module._compile_jinja_template, base.apply_chat_template
    cached_template = functools.lru_cache(template_for)

    @functools.wraps(stock_compile)
    def compile_template(chat_template: str) -> Any:
        stock = stock_compile(chat_template)
        return cached_template(stock, chat_template) if is_accelerated.get() else stock

    @functools.wraps(stock_apply)
    def apply_chat_template(self: Any, *args: Any, **kwargs: Any) -> Any:
        before = is_accelerated.set(type(self.__dict__.get("_tokenizer")) is ours)
        try:
            return stock_apply(self, *args, **kwargs)
        finally:
            is_accelerated.reset(before)

    for name in ["cache_clear", "cache_info"]:
        setattr(compile_template, name, getattr(stock_compile, name, None))
    module._compile_jinja_template, base.apply_chat_template = compile_template, apply_chat_template
