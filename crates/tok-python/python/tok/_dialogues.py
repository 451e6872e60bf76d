"""From dialogues as Python holds them to JSON, which the compiled module reads."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ._types import Example, to_json

# The columns that can hold a dialogue. Any other is never read, so a data set doesn't decode its pictures.
COLUMNS = (
    *(
        "messages",
        "conversations",
        "dialog",
        "context",
        "system",
        "tools",
        "documents",
        "chat_template_kwargs",
    ),
    *("prompt", "completion", "chosen", "rejected", "question", "response", "functions"),
    *("instruction", "input", "output", "history"),
)
# A row with messages may well have any of the others for another use.
NEEDED = {"messages", "conversations", "dialog", "tools", "chat_template_kwargs"}
SPOKEN = {"role", "from", "content", "value", "tool_calls", "tool_responses", "text"}


def dialogue_json(dialogue: object) -> str | None:
    """A dialogue as JSON, unless it is an episode."""
    if isinstance(dialogue, Mapping):
        dialogue = {key: dialogue[key] for key in COLUMNS if key in dialogue}
    elif isinstance(dialogue, Sequence) and len(dialogue) > 0 and isinstance(dialogue[0], Example):
        return None
    try:
        return to_json(dialogue)
    except TypeError:
        if isinstance(dialogue, dict):
            plain = {key: without_objects(value) for key, value in dialogue.items()}
            return to_json({key: value for key, value in plain.items() if key in NEEDED or is_json(value)})
        return to_json(without_objects(dialogue))


def is_json(value: object) -> bool:
    try:
        to_json(value)
    except TypeError:
        return False
    return True


def without_objects(value: Any) -> Any:
    """Messages or their parts, with an empty string for a picture, a date or the like beside what is said."""
    if isinstance(value, list | tuple):
        return [without_objects(item) for item in value]
    if not isinstance(value, Mapping) or not value.keys() & {"role", "from", "type"}:
        return value
    return {
        key: without_objects(it) if key in SPOKEN else it if is_json(it) else "" for key, it in value.items()
    }


def dialogues(given: Any) -> Iterable[object]:
    """The rows of a batch of columns, as `dataset.map(batched=True)` gives it. Anything else is dialogues already."""
    if not isinstance(given, Mapping):
        return given  # type: ignore[no-any-return]
    columns = {key: given[key] for key in COLUMNS if key in given}
    if not columns:
        raise TypeError(f"none of the columns {list(given)} holds dialogues")
    if any(isinstance(column, str) for column in columns.values()):
        raise TypeError("expected several dialogues, and got one; put it in a list")
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def request_json(given: object) -> str:
    """A request, its tools or its messages as JSON, where they hold more than plain values."""

    def dumped(value: Any) -> Any:
        if hasattr(value, "model_dump"):
            return value.model_dump(exclude_none=True, by_alias=True)
        if isinstance(value, Mapping):
            return {key: dumped(it) if key in ("messages", "tools") else it for key, it in value.items()}
        return [dumped(item) for item in value] if isinstance(value, list | tuple) else value

    given = dumped(given)
    if isinstance(given, dict) and "messages" in given:
        return to_json({**given, "messages": without_objects(given["messages"])})
    return to_json(given) if is_json(given) else to_json(without_objects(given))
