"""Asks an object for its Arrow capsules, without importing any library that makes them."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray


def exported(given: Any, field: str | None) -> tuple[object, NDArray[np.uint64] | None] | None:
    """The capsules of an array or a stream, and the rows that are picked from it. None if it is only an iterable."""
    if type(given).__module__.startswith("datasets."):
        return of_dataset(given, field)
    if hasattr(given, "__arrow_c_array__"):
        return given.__arrow_c_array__(), None
    if not hasattr(given, "__arrow_c_stream__"):
        return None
    try:
        return given.__arrow_c_stream__(), None
    except (ImportError, TypeError, ValueError):
        # pandas can't export Python's objects without pyarrow, nor mixed ones or surrogates with it.
        if type(given).__module__.startswith("pandas"):
            return None
        raise


def of_dataset(given: Any, field: str | None) -> tuple[object, NDArray[np.uint64] | None] | None:
    """A `Dataset` stands for its column `field`. A shuffle or a filter only lists the rows of the table behind it."""
    data, name = getattr(given, "source", given), getattr(given, "column_name", field)
    # A transform makes its rows as they are read.
    if (
        not isinstance(data, sys.modules["datasets"].Dataset)
        or data.format["type"] == "custom"
        or name is None
    ):
        return None
    table = data.data.table
    picks = None if data._indices is None else np.asarray(data._indices.column(0), np.uint64)
    return (table[name] if name in table.column_names else table).__arrow_c_stream__(), picks
