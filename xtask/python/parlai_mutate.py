"""ParlAI's own reader, mutators and writer. Its wheel must be on PYTHONPATH.

Usage: parlai_mutate.py INPUT FOLDER LIST...
Writes the result of the Nth list of mutators to FOLDER/N.txt, and prints the seconds that each took.
If FOLDER is -, the results are discarded.
"""

import os
import sys
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from parlai.core.mutators import Mutator
from parlai.utils.misc import msg_to_str, str_to_msg


def mutate(source: Path, target: Path, mutators: list[Any]) -> None:
    with source.open(newline="\n") as lines, target.open("w", newline="\n") as out:
        messages: Iterable[Any] = (str_to_msg(line.rstrip("\n")) for line in lines)
        for mutator in mutators:
            messages = mutator(messages)
        for message in messages:
            out.write(msg_to_str(message) + "\n")


def main() -> None:
    source, folder, *lists = sys.argv[1:]
    for index, names in enumerate(lists):
        names, loose, _ = names.partition("(preserve_context=false)")
        mutators = [kind({"preserve_context": not loose}) for kind in Mutator.load_mutator_types(names)]
        start = time.perf_counter()
        mutate(Path(source), Path(os.devnull if folder == "-" else f"{folder}/{index}.txt"), mutators)
        print(time.perf_counter() - start)


if __name__ == "__main__":
    main()
