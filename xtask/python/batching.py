"""Padded batches from tokenizers: `check TOKENIZER CASES PAD_ID` prints them, and `time TOKENIZER LINES` times them."""

import json
import sys
import time
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer


def tensors(tokenizer: Tokenizer, case: dict[str, Any], pad_id: int) -> dict[str, list[int]]:
    side = "left" if case["left"] else "right"
    tokenizer.enable_truncation(
        case["max_length"], stride=case["stride"] or 0, strategy=case["strategy"], direction=side
    )
    tokenizer.enable_padding(direction=side, pad_id=pad_id)
    inputs = (
        case["firsts"] if case["seconds"] is None else list(zip(case["firsts"], case["seconds"], strict=True))
    )
    rows = []
    for encoding in tokenizer.encode_batch(inputs):
        rows += [encoding] if case["stride"] is None else [encoding, *encoding.overflowing]
    return {
        "ids": [cell for row in rows for cell in row.ids],
        "mask": [cell for row in rows for cell in row.attention_mask],
        "type_ids": [cell for row in rows for cell in row.type_ids],
    }


def seconds_to_batch(tokenizer: Tokenizer, lines: list[str]) -> float:
    """Windows of 32 lines, cut to 512 tokens and padded. Making arrays of the encodings is not counted."""
    tokenizer.enable_truncation(512)
    tokenizer.enable_padding()
    start = time.perf_counter()
    for first in range(0, len(lines), 32):
        tokenizer.encode_batch(lines[first : first + 32])
    return time.perf_counter() - start


def main(task: str, tokenizer_file: str, input_file: str, pad_id: str = "0") -> None:
    tokenizer, data = Tokenizer.from_file(tokenizer_file), json.loads(Path(input_file).read_text())
    if task == "time":
        print(seconds_to_batch(tokenizer, data))
    else:
        json.dump([tensors(tokenizer, case, int(pad_id)) for case in data], sys.stdout)


if __name__ == "__main__":
    main(*sys.argv[1:])
