"""The peer of `tctv` on a colour picture: the same steps in NumPy, with LAPACK's SVD and real Fourier transforms."""

import numpy as np
from scipy.fft import dct, idct

from peer import Answer, Array, timed


def shrink(tensor: Array, threshold: float, cosine: bool) -> Array:
    """The proximal step of the tensor nuclear norm. A slice that is its own conjugate is decomposed as a real one."""
    channels = len(tensor)
    slices = dct(tensor, axis=0, norm="ortho") * channels**0.5 if cosine else np.fft.rfft(tensor, axis=0)
    for index, matrix in enumerate(slices):
        left, values, right = np.linalg.svd(matrix.real if 2 * index % channels == 0 else matrix, full_matrices=False)
        kept = np.count_nonzero(values > threshold)
        slices[index] = (left[:, :kept] * (values[:kept] - threshold)) @ right[:kept]
    back: Array = idct(slices, axis=0, norm="ortho") / channels**0.5 if cosine else np.fft.irfft(slices, channels, 0)
    return back


def solve(picture: Array, penalty: float, growth: float, tolerance: float) -> tuple[Array, int]:
    """The restored picture, and the iterations that it took. Arrays are channels first, and multipliers are over μ."""
    holes = np.isnan(picture)
    given, has_holes = np.nan_to_num(picture), bool(holes.any())
    channels, height, width = picture.shape
    weight = np.inf if has_holes else (channels * max(height, width)) ** -0.5
    waves = np.cos(2 * np.pi * np.fft.fftfreq(height))[:, None] + np.cos(2 * np.pi * np.fft.rfftfreq(width))
    target, estimate, multiplier = given.copy(), np.zeros_like(given), np.zeros_like(given)
    multipliers = {axis: np.zeros_like(given) for axis in (1, 2)}
    iterations, change = 0, np.inf
    while change >= tolerance:
        new = np.fft.irfft2(np.fft.rfft2(target) / (5 - 2 * waves), (height, width))
        left = np.clip(np.where(holes, 0, given - new + multiplier), -weight / penalty, weight / penalty)
        change = max(np.abs(new - estimate).max(), np.abs(left - multiplier).max())
        target, multiplier, estimate = new + left - multiplier + left / growth, left / growth, new
        for axis in multipliers:
            wanted = np.roll(estimate, -1, axis) - estimate + multipliers[axis]
            gradient = shrink(wanted, 0.5 / penalty, has_holes)
            multipliers[axis] = (wanted - gradient) / growth
            gradient -= multipliers[axis]
            target += np.roll(gradient, 1, axis) - gradient
        iterations, penalty = iterations + 1, penalty * growth
    return np.where(holes, estimate, given) if has_holes else estimate, iterations


def tctv(picture: Array, schedule: Array) -> Answer:
    planes = np.ascontiguousarray(picture.transpose(2, 0, 1))
    _, (restored, iterations) = timed(lambda: solve(planes, *schedule))
    return {"restored": restored.transpose(1, 2, 0), "iterations": iterations}
