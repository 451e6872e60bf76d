"""Gives the pieces that tokenizers' Split makes: `patterns.py CASES`.

CASES is JSON: `texts`, which is lists of texts, and `cases`, each with `splits` (a pattern and whether only its matches
are kept) and the index of its `texts`. For each case it prints a line of JSON: for each text, where its pieces start
and end, in characters.
"""

import json
import sys
from pathlib import Path

from tokenizers import Regex, pre_tokenizers


def split(pattern: str, only_matches: bool) -> pre_tokenizers.Split:
    return pre_tokenizers.Split(
        Regex(pattern), "removed" if only_matches else "isolated", invert=only_matches
    )


def main(file: str) -> None:
    job = json.loads(Path(file).read_text())
    for case in job["cases"]:
        splitter = pre_tokenizers.Sequence([split(*step) for step in case["splits"]])
        texts = job["texts"][case["texts"]]
        print(json.dumps([[span for _, span in splitter.pre_tokenize_str(text)] for text in texts]))


if __name__ == "__main__":
    main(*sys.argv[1:])
