"""Makes real `tokenizers.Encoding`s, which have no constructor, from the state that a pickle of one holds."""

from __future__ import annotations

import json
from typing import Any

from tokenizers import Encoding

from .._tok import Row

__all__ = ["Encoding", "from_state", "realize"]

FIELDS = ["ids", "type_ids", "tokens", "offsets", "special_tokens_mask", "attention_mask"]


def from_state(state: dict[str, Any]) -> Any:
    encoding: Any = Encoding()
    encoding.__setstate__(json.dumps(state).encode())
    return encoding


def state_of(row: Row) -> dict[str, Any]:
    return {
        **{name: getattr(row, name) for name in FIELDS},
        "words": row.word_ids,
        "overflowing": [state_of(window) for window in row.overflowing],
        "sequence_ranges": {sequence: {"start": start, "end": end} for sequence, start, end in row._ranges()},
    }


def realize(row: Row) -> Any:
    return from_state(state_of(row))
