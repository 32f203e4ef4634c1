"""Runs one peer for `benches/peers`: peer.py MODULE FUNCTION FOLDER.

Each FOLDER/NAME.npy becomes the keyword argument NAME. Each entry of the dictionary that the function returns is saved
in FOLDER/answer, as doubles.
"""

import importlib
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]
Answer = dict[str, ArrayLike]
T = TypeVar("T")

# Work is repeated until it has taken this many seconds in all, as in `benches/peers/clock.rs`.
BUDGET = 2.0


def timed(work: Callable[[], T]) -> tuple[float, T]:
    """The median processor seconds that `work` takes, and its last result."""
    times: list[float] = []
    while True:
        start = time.process_time()
        result = work()
        times.append(time.process_time() - start)
        if sum(times) >= BUDGET:
            return statistics.median_low(times), result


def main(module: str, function: str, folder: str) -> None:
    inputs = {path.stem: np.load(path) for path in Path(folder).glob("*.npy")}
    answer: Answer = getattr(importlib.import_module(module), function)(**inputs)
    out = Path(folder, "answer")
    out.mkdir()
    for name, value in answer.items():
        np.save(out / f"{name}.npy", np.asarray(value, dtype=np.float64, order="C"))


if __name__ == "__main__":
    main(*sys.argv[1:])
