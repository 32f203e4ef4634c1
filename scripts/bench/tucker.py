"""The peers of the ℓ2 Tucker cases: the same updates in NumPy, and TensorLy's.

Samples are held as height × count × width, so that a product in either mode is one matrix product with no copy.
"""

import numpy as np
from tensorly import tucker_to_tensor
from tensorly.decomposition import non_negative_tucker, non_negative_tucker_hals
from tensorly.decomposition._tucker import initialize_tucker
from tensorly.tucker_tensor import TuckerTensor

from peer import Answer, Array, timed

TINY = np.finfo(np.float64).tiny


def swapped(tensor: Array) -> Array:
    return np.ascontiguousarray(tensor.transpose(1, 0, 2))


def wide(tensor: Array) -> Array:
    return tensor.reshape(tensor.shape[0], -1)


def tall(tensor: Array) -> Array:
    return tensor.reshape(-1, tensor.shape[2])


def left(matrix: Array, tensor: Array) -> Array:
    return (matrix @ wide(tensor)).reshape(-1, *tensor.shape[1:])


def right(tensor: Array, matrix: Array) -> Array:
    return (tall(tensor) @ matrix).reshape(*tensor.shape[:2], -1)


def settled(objective: list[float]) -> bool:
    count = len(objective)
    return count >= 200 or (count > 50 and abs(objective[-2] - objective[-1]) <= 1e-3 * objective[-2])


def multiply(cores: Array, numerator: Array, denominator: Array) -> None:
    cores *= numerator
    cores /= np.maximum(denominator, TINY, out=denominator)


def fit(samples: Array, factor_0: Array, factor_1: Array, core: Array) -> Answer:
    """Algorithm 1 for the ℓ2 model."""
    images = swapped(samples)

    def run() -> Array:
        first, second, cores = factor_0.copy(), factor_1.copy(), swapped(core)
        norm = np.vdot(images, images)
        objective: list[float] = []
        while not settled(objective):
            projected, gram = right(images, second), second.T @ second
            multiply(cores, left(first.T, projected), left(first.T @ first, right(cores, gram)))
            first *= wide(projected) @ wide(cores).T / (first @ (wide(right(cores, gram)) @ wide(cores).T) + 1e-10)
            linear = tall(left(first.T, images)).T @ tall(cores)
            quadratic = tall(left(first.T @ first, cores)).T @ tall(cores)
            second *= linear / (second @ quadratic + 1e-10)
            objective.append(float(norm + np.vdot(second, second @ quadratic - 2 * linear)))
        return cores

    _, cores = timed(run)
    return {"core": swapped(cores)}


def encode(samples: Array, factor_0: Array, factor_1: Array, core: Array) -> Answer:
    """Eq. 8 with the factors frozen."""
    images, start = swapped(samples), swapped(core)

    def run() -> tuple[Array, int]:
        cores, numerator = start.copy(), left(factor_0.T, right(images, factor_1))
        norm, first, second = np.vdot(images, images), factor_0.T @ factor_0, factor_1.T @ factor_1
        half, denominator = np.empty_like(cores), np.empty_like(cores)
        objective: list[float] = []
        while not settled(objective):
            np.matmul(tall(cores), second, out=tall(half))
            np.matmul(first, wide(half), out=wide(denominator))
            objective.append(float(norm - 2 * np.vdot(cores, numerator) + np.vdot(cores, denominator)))
            multiply(cores, numerator, denominator)
        return cores, len(objective)

    _, (cores, iterations) = timed(run)
    return {"core": swapped(cores), "iterations": iterations}


def tensorly_fit(samples: Array, factor_0: Array, factor_1: Array, core: Array, iterations: Array) -> Answer:
    """TensorLy factorises every mode. The samples' factor starts as the identity, and so stays diagonal."""

    def run() -> TuckerTensor:
        start = TuckerTensor((core.copy(), [np.eye(len(core)), factor_0.copy(), factor_1.copy()]))
        return non_negative_tucker(samples, core.shape, n_iter_max=int(iterations), init=start, tol=0)

    _, result = timed(run)
    return {"objective": np.sum((tucker_to_tensor(result) - samples) ** 2)}


def tensorly_hals(samples: Array, ranks: Array) -> Answer:
    """TensorLy's defaults, from its own start. The samples' factor is fixed at the identity, which makes our model."""
    sides = [int(rank) for rank in ranks]

    def run() -> TuckerTensor:
        core, factors = initialize_tucker(samples, sides, range(1, samples.ndim), random_state=1, non_negative=True)
        start = TuckerTensor((core, [np.eye(len(core)), *factors]))
        return non_negative_tucker_hals(samples, core.shape, init=start, fixed_modes=[0])

    _, result = timed(run)
    return {"objective": np.sum((tucker_to_tensor(result) - samples) ** 2)}
