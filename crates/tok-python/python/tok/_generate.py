"""`tok.Generator`."""

from __future__ import annotations

import os
import threading
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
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
        self._unread: dict[int, deque[tuple[int, Generated]]] = {}
        self.tokenizer = self._steps.tokenizer()

    def generate(self, prompt: Prompt, **options: Any) -> Generated:
        """The whole result. A request that fails raises `tok.Error`."""
        return with_choices(self.stream(prompt, **options))

    def generate_batch(self, prompts: Iterable[Prompt], **options: Any) -> list[Generated]:
        """The results in order. One that the model fails on has the finish `error`, and the others go on."""
        if isinstance(prompts, str | Mapping):
            raise TypeError("expected a list of prompts; for one, call generate")
        requests: list[list[int]] = []
        try:
            for prompt in prompts:
                requests.append(self._submit(prompt, options))
            return [with_choices(self._read(uids)) for uids in requests]
        finally:
            self._drop([uid for uids in requests for uid in uids])

    def stream(self, prompt: Prompt, **options: Any) -> Iterator[Generated]:
        """What each step adds. The request starts with the iteration, and is cancelled if that is given up."""
        uids = self._submit(prompt, options)
        try:
            for part in self._read(uids):
                if part.error is not None:
                    raise Error(part.error)
                yield part
        finally:
            self._drop(uids)

    def _submit(self, prompt: Prompt, options: dict[str, Any]) -> list[int]:
        if not isinstance(prompt, Mapping):
            prompt = {"messages" if len(prompt) > 0 and isinstance(prompt[0], Mapping) else "prompt": prompt}
        request = {**options, **prompt}
        if isinstance(bias := request.get("logit_bias"), Mapping):
            # JSON has no infinity, and as a 32-bit number this is one.
            request["logit_bias"] = {str(id): max(value, -1e300) for id, value in bias.items()}
        with self._lock:
            uids = self._steps.submit(to_json(request))
            # A request's answers share one queue.
            unread: deque[tuple[int, Generated]] = deque()
            self._unread.update(dict.fromkeys(uids, unread))
        return uids

    def _read(self, uids: list[int]) -> Iterator[Generated]:
        unread, unfinished = self._unread[uids[0]], len(uids)
        while unfinished:
            while not unread:
                with self._lock:
                    for owner, part in [] if unread else self._steps.step():
                        self._unread.get(owner, deque()).append((owner, part))
            owner, part = unread.popleft()
            unfinished -= part.finish is not None
            yield replace(part, index=owner - uids[0])

    def _drop(self, uids: list[int]) -> None:
        for uid in uids:
            del self._unread[uid]
            self._steps.cancel(uid)


def with_choices(parts: Iterable[Generated]) -> Generated:
    """The first answer, with all of them as its `choices` if there are several."""
    by_index: dict[int, list[Generated]] = {}
    for part in parts:
        by_index.setdefault(part.index, []).append(part)
    answers = [joined(own) for _, own in sorted(by_index.items())]
    return replace(answers[0], choices=answers) if len(answers) > 1 else answers[0]


def joined(parts: list[Generated]) -> Generated:
    last = parts[-1]
    logprobs = None if last.logprobs is None else [it for part in parts for it in part.logprobs or []]
    text, ids = "".join(part.text for part in parts), [id for part in parts for id in part.ids]
    messages = [part.message for part in parts if part.message is not None]
    message = joined_message(messages) if messages else None
    return replace(last, text=text, ids=ids, logprobs=logprobs, message=message)


def joined_message(parts: list[dict[str, Any]]) -> dict[str, Any]:
    """Other fields come in the last part."""
    message = dict(parts[-1])
    message["content"] = "".join(part["content"] for part in parts)
    message["reasoning_content"] = "".join(part["reasoning_content"] or "" for part in parts) or None
    message["tool_calls"] = [call for part in parts for call in part["tool_calls"]]
    if problems := [problem for part in parts for problem in part.get("problems", [])]:
        message["problems"] = problems
    return message
