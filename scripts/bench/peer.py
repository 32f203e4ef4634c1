"""Runs one peer for `benches/peers`: peer.py MODULE FUNCTION FOLDER.

Each FOLDER/NAME.npy becomes the keyword argument NAME. Each entry of the dictionary that the function returns is saved
in FOLDER/answer, as doubles. Then the seconds of the timed work are printed, and for each line of the input, those of
another round.
"""

import importlib
import sys
import time
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]
Answer = dict[str, ArrayLike]
T = TypeVar("T")

# In a round, work is repeated until it has taken this many seconds, as in `benches/peers/clock.rs`.
ROUND = 2.0
# All work that was timed, with its seconds. Of several ways to do the same, the fastest is the peer.
TIMED: list[tuple[float, Callable[[], object]]] = []


def timed(work: Callable[[], T]) -> tuple[float, T]:
    """One round: the mean processor seconds that `work` takes, and its last result."""
    start, count = time.process_time(), 0
    while True:
        result = work()
        taken, count = time.process_time() - start, count + 1
        if taken >= ROUND:
            TIMED.append((taken / count, work))
            return taken / count, result


def main(module: str, function: str, folder: str) -> None:
    inputs = {path.stem: np.load(path) for path in Path(folder).glob("*.npy")}
    with redirect_stdout(sys.stderr):
        answer: Answer = getattr(importlib.import_module(module), function)(**inputs)
    out = Path(folder, "answer")
    out.mkdir()
    for name, value in answer.items():
        np.save(out / f"{name}.npy", np.asarray(value, dtype=np.float64, order="C"))
    seconds, work = min(TIMED, key=lambda entry: entry[0])
    print(seconds, flush=True)
    for _ in sys.stdin:
        print(timed(work)[0], flush=True)


if __name__ == "__main__":
    # The peers import this file as `peer`, and fill that module's list.
    importlib.import_module("peer").main(*sys.argv[1:])
