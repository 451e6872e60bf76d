"""Pack jobs on a Ray cluster. This module needs the extra `ray`."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

try:
    import ray
except ModuleNotFoundError:
    raise ModuleNotFoundError("tok.ray needs Ray: install the package with its extra `ray`") from None

from ._tok import Packer
from ._types import StrPath

__all__ = ["pack"]


def pack(
    packer: Packer,
    inputs: StrPath | Iterable[StrPath],
    out: StrPath,
    *,
    threads: int = 1,
    **task_options: Any,
) -> dict[str, Any]:
    """Runs `packer.pack` with a task for each input file, and returns the manifest that covers them all.

    The inputs and `out` must have the same paths on every machine. Each task takes `threads` CPUs, and
    `task_options` go to Ray, as in `max_retries=10`. Running the job again resumes it.
    """
    # A path's class says whether it was found among documents, so it must not become a string.
    files = [type(path)(os.path.abspath(path)) for path in packer.files(inputs, out)]
    folder = os.path.abspath(out)
    sizes = [os.path.getsize(file) for file in files]
    packer.begin_parts(len(files), folder)

    task = ray.remote(_pack_part).options(**{"num_cpus": threads, "name": "tok.pack", **task_options})
    shared = ray.put(packer)
    # The largest go first, so that the job doesn't end with one machine at work.
    order = sorted(range(len(files)), key=lambda part: -sizes[part])
    tasks = [task.remote(shared, part, files[part], folder, threads) for part in order]
    try:
        ray.get(tasks)
    except BaseException:
        for unfinished in tasks:
            ray.cancel(unfinished)
        raise
    return packer.finish_parts(folder)


def _pack_part(packer: Packer, part: int, file: Path, folder: str, threads: int) -> None:
    packer.pack_part(part, file, folder, threads=threads)
