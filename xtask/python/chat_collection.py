"""Generated dialogues through each of a folder's templates, with transformers' text and what a mask must satisfy.

Usage: chat_collection.py FOLDER
Prints a JSON line for each template. Every string of a dialogue holds a tag of its own, which says where it is from.
"""

import copy
import itertools
import json
import random
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer, models
from transformers import PreTrainedTokenizerFast
from transformers.utils.chat_template_utils import _get_template_literal_text

Message = dict[str, Any]
TOKENIZER = PreTrainedTokenizerFast(
    tokenizer_object=Tokenizer(models.BPE()), bos_token="<s>", eos_token="</s>"
)
TOKEN = re.compile(r"<[^<>\s'\"\\{}+~=()]+>|\[/?[A-Z_]+\]|\[e~\[|\]~!?b\[?\]?")
WORDS = ["tea", "é", "日本語", "🦀", "it's", '"so"', "a\\b", "1 < 2", "{x}", "one\ntwo", "%s"]
PARAMETERS = {
    "size": {"type": "string", "description": "How big."},
    "cups": {"type": "integer", "description": "Count."},
}
TOOLS = [
    {
        "type": "function",
        "function": {
            "name": name,
            "description": "Does it, TAGotherX.",
            "parameters": {"type": "object", "properties": PARAMETERS, "required": ["size"]},
        },
    }
    for name in ["order", "cancel"]
]
KINDS = [
    *("plain", "nulls", "reasoning", "parts", "calls", "strings", "responses"),
    *("weights", "empty", "translation"),
]


def generate(kind: str, seed: int) -> list[Message]:
    rng, numbers = random.Random(f"{kind} {seed}"), itertools.count()

    def words(whose: str) -> str:
        return f"TAG{whose}{next(numbers)}X {rng.choice(WORDS)}" + rng.choice(["", ".", "\n", " "])

    def message(role: str, whose: str) -> Message:
        text = words(whose)
        if kind == "translation" and role == "user":
            part = {"type": "text", "source_lang_code": "en", "target_lang_code": "de-DE", "text": text}
            return {"role": role, "content": [part]}
        if kind == "parts" and role != "system":
            parts = [{"type": "text", "text": text} for text in [text, words(whose)][: 1 + seed % 2]]
            return {"role": role, "content": parts}
        nulls = dict.fromkeys(
            ["tool_calls", "tool_call_id", "name", "reasoning_content"] if kind == "nulls" else []
        )
        return {"role": role, "content": text, **nulls}

    messages = [message("system", "other")] if seed % 2 and kind != "translation" else []
    for turn in range(1 + seed % 3):
        messages.append(message("user", "other"))
        if kind in ("calls", "strings") and turn != 1:
            calls = []
            for name in ["order", "cancel"][: 1 if seed == 3 else 2]:
                arguments = {"size": words("said"), "cups": 2}
                function = {"name": name, "arguments": arguments}
                calls.append({"id": f"call{next(numbers):05}", "type": "function", "function": function})
            content = [None, None, "", words("said")][seed % 4]
            messages.append({"role": "assistant", "content": content, "tool_calls": calls})
            if seed == 2:
                messages[-1]["reasoning_content"] = words("said")
            for call, name in zip(calls, ["order", "cancel"], strict=False):
                messages.append({**message("tool", "other"), "tool_call_id": call["id"], "name": name})
        if kind == "responses":
            call = {"id": "call00000", "function": {"name": "order", "arguments": {"size": words("said")}}}
            response = {"name": "order", "response": [{"state": words("other")}, words("other")][seed % 2]}
            messages.append(
                {**message("assistant", "said"), "tool_calls": [call], "tool_responses": [response]}
            )
            continue
        is_skipped = kind == "weights" and turn % 2 == 0
        messages.append(message("assistant", "other" if is_skipped else "said"))
        if is_skipped:
            messages[-1]["weight"] = 0
        if kind == "reasoning":
            messages[-1][["reasoning", "thinking", "reasoning_content"][seed % 3]] = words("said")
        if kind == "empty" and turn == 0:
            messages[-1]["content"] = ""
    return messages


def render(source: str, messages: list[Message], **options: Any) -> str | None:
    try:
        return str(TOKENIZER.apply_chat_template(messages, chat_template=source, tokenize=False, **options))
    except Exception:  # noqa: BLE001
        return None


def with_string_arguments(messages: list[Message]) -> list[Message]:
    messages = copy.deepcopy(messages)
    for function in (call["function"] for message in messages for call in message.get("tool_calls") or []):
        function["arguments"] = json.dumps(function["arguments"], ensure_ascii=False)
    return messages


def bounds(source: str, messages: list[Message], text: str, tools: Any) -> Iterator[tuple[int, int]]:
    """The bytes between the prompt for each answer and its end, where both are a start of the whole text."""
    for at, message in enumerate(messages):
        if message["role"] == "assistant" and message.get("weight") != 0 and "tool_responses" not in message:
            prompt = render(source, messages[:at], tools=tools, add_generation_prompt=True)
            whole = render(source, messages[: at + 1], tools=tools)
            if prompt and whole and whole.startswith(prompt) and text.startswith(whole):
                yield len(prompt.encode()), len(whole.rstrip().encode())


def cases(source: str) -> Iterator[dict[str, Any]]:
    for kind, seed in itertools.product(KINDS, range(4)):
        if kind == "responses" and "tool_responses" not in source:
            continue
        messages = shown = given = generate(kind, seed)
        tools = TOOLS if kind in ("calls", "strings") or seed == 1 else None
        if kind == "strings":
            given = with_string_arguments(messages)
            # A template wants the string if it refuses an object, or prints it as Python does.
            text = render(source, messages, tools=tools)
            if text is None or re.search(r"'size': .TAG", text):
                shown = given
        endings: list[tuple[str, int, dict[str, bool]]] = [("closed", len(messages), {})]
        if seed == 2:
            endings.append(("prompt", len(messages) - 1, {"add_generation_prompt": True}))
            endings.append(("continued", len(messages), {"continue_final_message": True}))
        for ending, count, options in endings:
            if (text := render(source, shown[:count], tools=tools, **options)) is not None:
                record = json.dumps({"messages": given[:count], "tools": tools})
                turns = list(bounds(source, shown[:count], text, tools))
                yield {"kind": kind, "ending": ending, "record": record, "text": text, "turns": turns}


def main() -> None:
    for path in sorted(Path(sys.argv[1]).glob("*.jinja")):
        source = path.read_text()
        found = list(cases(source))
        tags = {token for case in found for token in TOKEN.findall(case["text"])} | {"<s>", "</s>"}
        # A tag that a template makes of a dialogue's key must not become a special token.
        tokens = sorted(tag for tag in tags if tag.strip("</>") not in [*PARAMETERS, "required"])
        controls = [token for token in tokens if token in _get_template_literal_text(source)]
        print(
            json.dumps(
                {"name": path.stem, "source": source, "tokens": tokens, "controls": controls, "cases": found}
            )
        )


if __name__ == "__main__":
    main()
