"""Times ids with masks from tok beside ids alone from transformers, on one thread, and prints the rows of a table.

Usage: chat_speed.py NAME MODEL_FOLDER TEXT_FILE
"""

import random
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from transformers import PreTrainedTokenizerFast

import tok

Messages = list[dict[str, str]]
ROUNDS = 3
BATCH = 64
TARGET = 10


def generate(words: list[str], count: int, turns: range, length: range) -> list[Messages]:
    """Dialogues out of the running text, which none of them repeats."""
    rng, start, dialogues = random.Random(0), 0, []
    for _ in range(count):
        messages = []
        for role in ["user", "assistant"] * rng.choice(turns):
            end = start + rng.choice(length)
            messages.append({"role": role, "content": " ".join(words[start:end]) + rng.choice(["", "\n"])})
            start = end
        dialogues.append(messages)
    assert start <= len(words), "the text is too short"
    return dialogues


def best(load: Callable[[], Callable[[Any], Any]], inputs: list[Any]) -> tuple[float, list[Any]]:
    """The least time that a freshly loaded call takes for all the inputs, and its results."""
    times = []
    for _ in range(ROUNDS):
        call, start = load(), time.perf_counter()
        results = [call(given) for given in inputs]
        times.append(time.perf_counter() - start)
    return min(times), results


def main() -> None:
    name, folder, words = sys.argv[1], sys.argv[2], Path(sys.argv[3]).read_text().split()

    def theirs() -> Any:
        return PreTrainedTokenizerFast.from_pretrained(folder).apply_chat_template

    def ours(batched: bool) -> Any:
        chat = tok.Chat(tok.load(folder))
        return partial(chat.encode_batch, threads=1) if batched else chat.encode

    for shape, dialogues, batched in [
        (
            "1 to 7 turns of 5 to 120 words, one a call",
            generate(words, 1000, range(1, 8), range(5, 121)),
            False,
        ),
        (f"the same, {BATCH} a call", generate(words, 1000, range(1, 8), range(5, 121)), True),
        (
            "1 to 7 turns of 3 to 14 words, one a call",
            generate(words, 3000, range(1, 8), range(3, 15)),
            False,
        ),
        ("2,000 turns of 3 to 14 words", generate(words, 3, range(2000, 2001), range(3, 15)), False),
    ]:
        inputs: list[Any] = (
            [dialogues[at : at + BATCH] for at in range(0, len(dialogues), BATCH)] if batched else dialogues
        )
        (slow, expected), (fast, found) = best(theirs, inputs), best(partial(ours, batched), inputs)
        for one, other in zip(found, expected, strict=True):
            ids = (
                [row[real == 1].tolist() for row, real in zip(one.input_ids, one.attention_mask, strict=True)]
                if batched
                else one.ids
            )
            assert ids == other["input_ids"], "the ids differ"
        missed = " **missed**" if slow < TARGET * fast else ""
        speeds = " | ".join(f"{len(dialogues) / seconds:,.0f}" for seconds in (fast, slow))
        print(f"| {name} | {shape} | {speeds} | {slow / fast:.1f} | {TARGET}{missed} |")


if __name__ == "__main__":
    main()
