"""`tok.Generator`."""

from __future__ import annotations

import os
import threading
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from ._tok import Steps, Tokenizer
from ._types import Error, Generated, StrPath, to_json

Prompt = str | Sequence[int] | Sequence[Mapping[str, Any]] | Mapping[str, Any]
"""A text, ids, messages, or a whole request with `prompt` or `messages` and its own options."""


class Generator:
    """A GPT-2 or Llama model, from a folder or a hub id. All calls, from any thread, share one rolling batch.

    The options of a request are the keys in docs/scheduling.md.
    """

    def __init__(
        self,
        model: StrPath,
        *,
        tokenizer: Tokenizer | None = None,
        max_batch: int = 8,
        max_batch_tokens: int | None = None,
        prefix_cache_tokens: int | None = None,
        prefill_chunk: int | None = None,
        threads: int | None = None,
    ) -> None:
        limits = max_batch, max_batch_tokens, prefix_cache_tokens, prefill_chunk
        self._steps, self._lock = Steps(os.fspath(model), tokenizer, *limits, threads), threading.RLock()
        self._unread: dict[int, deque[Generated]] = {}
        self.tokenizer = self._steps.tokenizer()

    def generate(self, prompt: Prompt, **options: Any) -> Generated:
        """The whole result. A request that fails raises `tok.Error`."""
        return joined(self.stream(prompt, **options))

    def generate_batch(self, prompts: Iterable[Prompt], **options: Any) -> list[Generated]:
        """The results in order. One that the model fails on has the finish `error`, and the others go on."""
        if isinstance(prompts, str | Mapping):
            raise TypeError("expected a list of prompts; for one, call generate")
        uids: list[int] = []
        try:
            for prompt in prompts:
                uids.append(self._submit(prompt, options))
            return [joined(self._read(uid)) for uid in uids]
        finally:
            self._drop(uids)

    def stream(self, prompt: Prompt, **options: Any) -> Iterator[Generated]:
        """What each step adds. The request starts with the iteration, and is cancelled if that is given up."""
        uid = self._submit(prompt, options)
        try:
            for part in self._read(uid):
                if part.error is not None:
                    raise Error(part.error)
                yield part
        finally:
            self._drop([uid])

    def _submit(self, prompt: Prompt, options: dict[str, Any]) -> int:
        if not isinstance(prompt, Mapping):
            prompt = {"messages" if len(prompt) > 0 and isinstance(prompt[0], Mapping) else "prompt": prompt}
        request = {**options, **prompt}
        if isinstance(bias := request.get("logit_bias"), Mapping):
            # JSON has no infinity, and as a 32-bit number this is one.
            request["logit_bias"] = {str(id): max(value, -1e300) for id, value in bias.items()}
        with self._lock:
            uid = self._steps.submit(to_json(request))
            self._unread[uid] = deque()
        return uid

    def _read(self, uid: int) -> Iterator[Generated]:
        unread = self._unread[uid]
        while True:
            while not unread:
                with self._lock:
                    for owner, part in [] if unread else self._steps.step():
                        self._unread.get(owner, deque()).append(part)
            yield (part := unread.popleft())
            if part.finish is not None:
                return

    def _drop(self, uids: list[int]) -> None:
        for uid in uids:
            del self._unread[uid]
            self._steps.cancel(uid)


def joined(parts: Iterable[Generated]) -> Generated:
    *_, last = parts = list(parts)
    logprobs = None if last.logprobs is None else [it for part in parts for it in part.logprobs or []]
    text, ids = "".join(part.text for part in parts), [id for part in parts for id in part.ids]
    return Generated(text, ids, last.finish, last.error, logprobs)
