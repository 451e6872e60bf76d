"""Prints, as JSON, what transformers makes of a batch and of a chat, for the tests of the C library and the npm package.

The arguments are the tokenizer.json and the tokenizer_config.json of BERT, and then those of SmolLM2.
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

from transformers import AutoTokenizer

TEXTS = ["Tea?", "Green tea is picked in spring, and dried at once."]
SECONDS = ["A drink that is made of leaves.", "Yes."]
BATCHES: list[tuple[dict[str, Any], dict[str, Any]]] = [
    ({}, {}),
    ({"seconds": SECONDS, "maxLength": 12}, {"text_pair": SECONDS, "max_length": 12}),
    ({"padToMultiple": 8, "padSide": "left"}, {"pad_to_multiple_of": 8, "padding_side": "left"}),
    ({"maxLength": 8, "stride": 2}, {"max_length": 8, "stride": 2, "return_overflowing_tokens": True}),
]
"""The same options in JavaScript's words and in transformers'."""
MESSAGES = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": "Which tea is green? 🍵"},
    {"role": "assistant", "content": "Sencha."},
    {"role": "user", "content": "And black?"},
]


def load(*files: str) -> tuple[Any, dict[str, Any]]:
    with tempfile.TemporaryDirectory() as folder:
        for file in files:
            shutil.copy(file, folder)
        # Without its config.json, BERT's folder names no class.
        kind = {"tokenizer_type": "bert"} if "bert" in files[0] else {}
        tokenizer = AutoTokenizer.from_pretrained(folder, **kind)
    ids = {f"{role}Id": getattr(tokenizer, f"{role}_token_id") for role in ["bos", "eos", "pad"]}
    return tokenizer, {"files": {Path(it).name: it for it in files}, "ids": ids}


def main(*files: str) -> None:
    tokenizer, bert = load(*files[:2])
    bert["batches"] = [
        {"texts": TEXTS, "options": ours, **tokenizer(TEXTS, padding=True, truncation=True, **theirs)}
        for ours, theirs in BATCHES
    ]
    tokenizer, smol = load(*files[2:])

    def prompt(messages: list[dict[str, str]]) -> list[int]:
        return tokenizer.apply_chat_template(messages, add_generation_prompt=True)["input_ids"]

    smol["messages"] = MESSAGES
    smol["text"] = tokenizer.apply_chat_template(MESSAGES, add_generation_prompt=True, tokenize=False)
    smol["prompt"] = prompt(MESSAGES)
    smol["lastTurn"] = prompt([MESSAGES[0], MESSAGES[-1]])
    print(json.dumps({"bert": bert, "smol": smol}))


if __name__ == "__main__":
    main(*sys.argv[1:])
