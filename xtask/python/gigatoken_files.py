"""Times gigatoken on a file of JSON Lines: gigatoken_files.py TOKENIZER CORPUS

It prints the seconds, without loading, and the tokens, counting an end id for each document.
"""

import importlib
import sys
import time


def main(file: str, corpus: str) -> None:
    gigatoken, awkward = map(importlib.import_module, ["gigatoken", "awkward"])
    tokenizer, source = gigatoken.Tokenizer(file), gigatoken.JsonlFileSource([corpus])
    start = time.perf_counter()
    rows = tokenizer.encode_files(source)
    print(time.perf_counter() - start, awkward.sum(awkward.num(rows)) + len(rows))


if __name__ == "__main__":
    # gigatoken needs the package `awkward`, which the script of that name beside this one would hide.
    sys.path.append(sys.path.pop(0))
    main(*sys.argv[1:])
