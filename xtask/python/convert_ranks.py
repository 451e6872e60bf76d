"""Writes the tokenizer.json that transformers' converter makes of a rank file: `convert_ranks.py RANKS OUT`.

It has the converter's default pattern. The caller puts the model's own in its place.
"""

import os
import sys

from transformers.convert_slow_tokenizer import TikTokenConverter


def main(ranks: str, out: str) -> None:
    # Otherwise tiktoken keeps a copy of the file.
    os.environ["TIKTOKEN_CACHE_DIR"] = ""
    TikTokenConverter(ranks, extra_special_tokens=["<|endoftext|>"]).converted().save(out, pretty=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
