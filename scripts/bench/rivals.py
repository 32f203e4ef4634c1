"""The peers of `gnmf` and of the weighted NMF family: their papers' multiplicative updates, in NumPy.

They run in single precision, which is the faster.
"""

import numpy as np
from numpy.typing import NDArray
from sklearn.neighbors import kneighbors_graph

from peer import Answer, Array, timed

Single = NDArray[np.float32]
WEIGHTED = ["l21-nmf", "huber-nmf", "cim-nmf", "cauchy-nmf"]
LEAST = 1e-10


def weights(model: str, residual: Single, width: float) -> tuple[Single, float]:
    """The weight of each entry, and the width that it was taken at."""
    if model == "l21-nmf":
        return 1 / np.maximum(np.linalg.norm(residual, axis=1, keepdims=True), LEAST), width
    if model == "huber-nmf":
        size = np.abs(residual)
        width = float(np.median(size))
        return (width / np.maximum(size, width)).astype(np.float32, copy=False), width
    squares = residual * residual
    if model == "cim-nmf":
        width = float(np.sqrt(squares.mean()))
        # The floor keeps denormal numbers, which are slow, out of the products.
        return np.exp(np.maximum(squares / -(width**2), -29)), width
    weight = 1 / (1 + squares / width**2)
    return weight, width * float(np.sqrt(1 / weight.mean() - 1))


def weighted(samples: Array, core: Array, factor_0: Array, model: Array) -> Answer:
    """500 iterations of the model with this index in `WEIGHTED`, from the given start."""
    name = WEIGHTED[int(model)]

    def fit() -> tuple[Single, float]:
        x, h, w = (np.array(array, np.float32, order="C") for array in (samples, core, factor_0))
        width = float(x.std())
        for _ in range(500):
            rebuilt = h @ w.T
            q, width = weights(name, x - rebuilt, width)
            if name == "l21-nmf":
                # A sample's weight cancels in the update of its own code.
                h *= (x @ w) / np.maximum(h @ (w.T @ w), LEAST)
                w *= (x.T @ (q * h)) / np.maximum(w @ (h.T @ (q * h)), LEAST)
            else:
                target = q * x
                h *= (target @ w) / np.maximum((q * rebuilt) @ w, LEAST)
                w *= (target.T @ h) / np.maximum((q * (h @ w.T)).T @ h, LEAST)
            np.maximum(h, LEAST, out=h)
            np.maximum(w, LEAST, out=w)
        return h @ w.T, width

    _, (rebuilt, width) = timed(fit)
    return {"rebuilt": rebuilt, "width": width}


def gnmf(samples: Array, starts: Array) -> Answer:
    """The graph, 30 iterations from each start, and 70 more from the best. A start is H above W."""

    def fit() -> float:
        x = np.array(samples, np.float32, order="C")
        nearest = kneighbors_graph(x, 5)
        graph = (100 * nearest.maximum(nearest.T)).astype(np.float32).tocsr()
        degrees = np.asarray(graph.sum(axis=1))

        def advance(h: Single, w: Single, iterations: int) -> tuple[float, Single, Single]:
            for _ in range(iterations):
                h *= (x @ w + graph @ h) / np.maximum(h @ (w.T @ w) + degrees * h, LEAST)
                w *= (x.T @ h) / np.maximum(w @ (h.T @ h), LEAST)
            exact = h.astype(np.float64)
            return float(np.sum((x - h @ w.T) ** 2) + np.sum(exact * (degrees * exact - graph @ exact))), h, w

        attempts = []
        for start in starts.astype(np.float32):
            h, w = np.split(start, [len(x)])
            lengths = np.linalg.norm(w, axis=0)
            attempts.append(advance(h * lengths, w / lengths, 30))
        _, h, w = min(attempts, key=lambda attempt: attempt[0])
        return advance(h, w, 70)[0]

    _, objective = timed(fit)
    return {"objective": objective}
