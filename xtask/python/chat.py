"""transformers' text and ids for dialogues.

Usage: chat.py MODEL_FOLDER CASES
Each line of CASES has a "record" with messages and tools, a "prompt" flag, "variables" and perhaps a "template",
and "encoding" with further options for the ids.
"""

import json
import sys

from transformers import PreTrainedTokenizerFast


def main() -> None:
    tokenizer = PreTrainedTokenizerFast.from_pretrained(sys.argv[1])
    with open(sys.argv[2], newline="\n") as lines:
        for case in map(json.loads, lines):
            record = case["record"]
            options = {
                "tools": record.get("tools"),
                "chat_template": case["template"],
                "add_generation_prompt": case["prompt"],
                **case["variables"],
            }
            text = tokenizer.apply_chat_template(record["messages"], tokenize=False, **options)
            marked = "endgeneration" in (case["template"] or "")
            encoded = tokenizer.apply_chat_template(
                record["messages"],
                return_dict=True,
                return_assistant_tokens_mask=marked,
                **options,
                **case.get("encoding", {}),
            )
            mask = encoded.get("assistant_masks")
            print(json.dumps({"text": text, "ids": encoded["input_ids"], "mask": mask}))


if __name__ == "__main__":
    main()
