"""Learns what the stock post-processor does by giving it sample sequences, so that its quirks are kept too."""

from __future__ import annotations

import json
from typing import Any, NamedTuple

from ._encoding import from_state

SAMPLE = 2**32 - 16
"""The ids from here on are the samples': a sequence's first window, and then a later one."""


class Slot(NamedTuple):
    """One special token, or the place of a sequence."""

    sequence: int | None
    id: int
    token: str
    type_id: int
    has_range: bool


class Layout(NamedTuple):
    slots: list[list[list[Slot]]]
    """By whether the first and the second sequence are at a later window."""
    added: int


def sample(sequence: int, window: int = 0) -> dict[str, Any]:
    return {
        "ids": [SAMPLE + 2 * sequence + window],
        "type_ids": [sequence],
        "tokens": ["a"],
        "words": [0],
        "offsets": [(0, 1)],
        "special_tokens_mask": [0],
        "attention_mask": [1],
        "overflowing": [] if window else [sample(sequence, 1)],
        "sequence_ranges": {},
    }


def read_row(row: dict[str, Any], windows: tuple[int, ...]) -> list[Slot] | None:
    slots, ranges = [], {int(sequence): place for sequence, place in row["sequence_ranges"].items()}
    for at, id in enumerate(row["ids"]):
        sequence = (id - SAMPLE) // 2 if id >= SAMPLE else None
        place = None if sequence is None else ranges.pop(sequence, None)
        if place not in (None, {"start": at, "end": at + 1}):
            return None
        slots.append(Slot(sequence, id, row["tokens"][at], row["type_ids"][at], place is not None))
    samples = [SAMPLE + 2 * sequence + window for sequence, window in enumerate(windows)]
    return slots if not ranges and [id for id in row["ids"] if id >= SAMPLE] == samples else None


def find(stock: Any, is_pair: bool, add_special_tokens: bool) -> Layout | None:
    """None if the sequences don't each come once and in order. The stock backend must not truncate or pad."""
    second = from_state(sample(1)) if is_pair else None
    state = json.loads(stock.post_process(from_state(sample(0)), second, add_special_tokens).__getstate__())
    rows = [state, *state["overflowing"]]
    order: list[tuple[int, ...]] = [(0, 0), (1, 0), (1, 1), (0, 1)] if is_pair else [(0,), (1,)]
    if len(rows) != len(order):
        return None
    slots: list[list[list[Slot]]] = [[[], []], [[], []]]
    for row, windows in zip(rows, order, strict=True):
        if (found := read_row(row, windows)) is None:
            return None
        slots[windows[0]][windows[-1] if is_pair else 0] = found
    return Layout(slots, stock.num_special_tokens_to_add(is_pair) if add_special_tokens else 0)
