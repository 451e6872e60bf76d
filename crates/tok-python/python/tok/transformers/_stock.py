"""A stock tokenizer that threads with different settings can share."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Iterator
from typing import Any

from ._mirror import PLAIN

Settings = tuple[Any, Any, bool]
"""Truncation, padding, and whether special tokens are split."""


class Pin(threading.local):
    settings: Settings | None = None


class Shared:
    """transformers reads the settings, corrects them and then encodes. A thread keeps what it saw or set until it
    has encoded, whatever other threads set meanwhile."""

    def __init__(self, stock: Any) -> None:
        self.stock, self.lock, self.pin = stock, threading.RLock(), Pin()

    def current(self) -> Settings:
        with self.lock:
            return self.stock.truncation, self.stock.padding, self.stock.encode_special_tokens

    def seen(self) -> Settings:
        settings = self.pin.settings = self.pin.settings or self.current()
        return settings

    def take(self) -> Settings:
        """The settings to encode with, which ends this thread's hold on them."""
        settings, self.pin.settings = self.pin.settings, None
        return settings or self.current()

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

    def apply(self, settings: Settings) -> None:
        (truncation, padding, splits), now = settings, self.current()
        if truncation != now[0]:
            self.stock.enable_truncation(**truncation) if truncation else self.stock.no_truncation()
        if padding != now[1]:
            self.stock.enable_padding(**padding) if padding else self.stock.no_padding()
        self.stock.encode_special_tokens = splits

    def spell(self, sequence: str | list[str]) -> tuple[list[int], list[str]]:
        with self.using(PLAIN) as stock:
            found = stock.encode(sequence, is_pretokenized=type(sequence) is list, add_special_tokens=False)
        return found.ids, found.tokens
