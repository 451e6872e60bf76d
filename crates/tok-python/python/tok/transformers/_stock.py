"""A stock tokenizer that threads with different settings can share, and tok's copy of it."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Iterator
from typing import Any

from .._tok import Engine
from . import _hooks
from ._mirror import Mirror, fall_back

Settings = tuple[Any, Any, bool]
"""Truncation, padding, and whether special tokens are split."""
PLAIN = (None, None, False)


class Pin(threading.local):
    settings: Settings | None = None


class Shared:
    """transformers reads the settings, corrects them and then encodes. A thread keeps what it saw or set until it
    has encoded, whatever other threads set meanwhile."""

    def __init__(self, stock: Any) -> None:
        self.stock, self.lock, self.pin, self.mirror = stock, threading.RLock(), Pin(), Mirror()
        self.engine: Engine | None = None
        """None if the stock tokenizer may have changed, or tok can't run it. `refresh` tells which."""
        self.changed = {_hooks.VOCABULARY}
        self.has_fallen_back = False
        self.plans: dict[object, Any] = {}
        """What has been learned of transformers' calls with these ids."""
        self.left: Settings | None = None
        """The settings that the last plan left behind, unless anyone has looked at them since."""

    @staticmethod
    def of(stock: Any) -> Shared:
        found = _hooks.watchers.get(id(stock)) or _hooks.watchers.setdefault(id(stock), Shared(stock))
        assert isinstance(found, Shared)
        return found

    def note(self, *changed: str) -> None:
        self.changed.update(changed)
        self.engine = None

    def refresh(self) -> Engine | None:
        if self.has_fallen_back and not self.changed:
            return None
        with self.lock:
            # Another thread may note a change at any time.
            changed = self.changed.copy()
            self.changed -= changed
            try:
                if self.mirror.look(self.stock, changed):
                    self.plans.clear()
            except BaseException:
                self.changed |= changed
                raise
            self.has_fallen_back, had_fallen_back = False, self.has_fallen_back
            found = self.mirror.engine(self.plain)
            if isinstance(found, Engine):
                self.engine = found
                if self.changed:
                    self.engine = None
                return found
            self.has_fallen_back = True
        if not had_fallen_back:
            fall_back(found)
        return None

    def current(self) -> Settings:
        with self.lock:
            return self.stock.truncation, self.stock.padding, self.stock.encode_special_tokens

    def seen(self) -> Settings:
        self.left = None
        settings = self.pin.settings = self.pin.settings or self.current()
        return settings

    def take(self) -> Settings:
        """The settings to encode with, which ends this thread's hold on them."""
        settings, self.pin.settings = self.pin.settings, None
        return settings or self.current()

    def leave(self, settings: Settings) -> None:
        """Has the effect on the stock tokenizer of a call that transformers made with these settings."""
        with self.lock:
            self.apply(settings)
            self.pin.settings, self.left = None, settings

    @contextlib.contextmanager
    def setting(self, index: int) -> Iterator[Any]:
        """For a change to one of the settings."""
        with self.lock:
            settings: Any = list(self.seen())
            yield self.stock
            settings[index] = self.current()[index]
            self.pin.settings = tuple(settings)

    @contextlib.contextmanager
    def using(self, settings: Settings) -> Iterator[Any]:
        with self.lock:
            before = self.current()
            try:
                self.apply(settings)
                yield self.stock
            finally:
                self.apply(before)

    def plain(self) -> contextlib.AbstractContextManager[Any]:
        return self.using(PLAIN)

    def apply(self, settings: Settings) -> None:
        (truncation, padding, splits), now = settings, self.current()
        if truncation != now[0]:
            self.stock.enable_truncation(**truncation) if truncation else self.stock.no_truncation()
        if padding != now[1]:
            self.stock.enable_padding(**padding) if padding else self.stock.no_padding()
        if splits != now[2]:
            self.stock.encode_special_tokens = splits

    def spell(self, texts: list[str], is_words: bool) -> tuple[list[int], list[str]]:
        """The stock backend's ids and tokens for one text, or for a list of words."""
        with self.plain() as stock:
            found = stock.encode(texts if is_words else texts[0], None, is_words, False)
        return found.ids, found.tokens

    def tokens_made(self, text: str, max_length: int, is_left: bool) -> int:
        """How many of a text's tokens the stock backend makes when it truncates."""
        truncation = {"max_length": max_length, "direction": "left" if is_left else "right"}
        with self.using((truncation, None, False)) as stock:
            found = stock.encode(text, add_special_tokens=False)
        return len(found) + sum(map(len, found.overflowing))
