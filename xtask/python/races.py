"""What the benchmarks of Python's calls share: their texts, and contestants that take turns on one core."""

import gc
import os
import pickle
import re
import time
import traceback
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")


def use_one_core() -> None:
    """Some peers start pools of their own, whatever they are told."""
    os.environ.update(RAYON_NUM_THREADS="1", TOKENIZERS_PARALLELISM="false", POLARS_MAX_THREADS="1")
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})


def documents(file: str, size: int = 4096) -> list[str]:
    """A corpus, cut at line ends into documents of about `size` characters."""
    text, found, start = Path(file).read_text(encoding="utf-8"), [], 0
    while start < len(text):
        end = text.find("\n", start + size) + 1 or len(text)
        found.append(text[start:end])
        start = end
    return found


def lines(texts: Iterable[str]) -> list[str]:
    """The texts, wrapped between words into lines of 40 to 72 characters."""
    return [line for text in texts for line in re.findall(r"(?<!\S)\S.{38,70}\S(?!\S)", text)]


def batches(items: list[T], size: int) -> list[list[T]]:
    return [items[at : at + size] for at in range(0, len(items) - size + 1, size)]


def megabytes(texts: Iterable[Any]) -> float:
    return sum(len(it.encode()) / 1e6 if isinstance(it, str) else megabytes(it) for it in texts)


def seconds(call: Callable[[Any], object], inputs: Iterable[Any]) -> float:
    """The processor's time on all threads, which is the clock's on one core that does nothing else."""
    gc.collect()
    start = time.process_time()
    for given in inputs:
        call(given)
    return time.process_time() - start


def best(runs: list[tuple[Callable[[Any], object], list[Any]]], rounds: int = 5) -> list[float]:
    """The least seconds of each call on its inputs, when they take turns."""
    return list(map(min, zip(*([seconds(*run) for run in runs] for _ in range(rounds)), strict=True)))


def in_child(work: Callable[[], T]) -> T:
    """Runs in a fork, so that a patch or a warm cache doesn't outlast it, and imports are paid for once."""
    reader, writer = os.pipe()
    if (child := os.fork()) == 0:
        try:
            os.write(writer, pickle.dumps(work()))
        except BaseException:  # noqa: BLE001 - the parent fails on the empty pipe
            traceback.print_exc()
        os._exit(0)
    os.close(writer)
    with os.fdopen(reader, "rb") as pipe:
        result = pipe.read()
    os.waitpid(child, 0)
    return pickle.loads(result)


def verdict(ratio: float, target: float, at_most: bool = False) -> str:
    """The cells of a ratio and its target."""
    is_missed = ratio > target if at_most else ratio < target
    return f"{ratio:.2f} | {target:g}{' **missed**' * is_missed}"
