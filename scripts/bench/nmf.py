"""The peer of the NMF cases: scikit-learn's factorisation, from a given start."""

import warnings

import numpy as np
from scipy.special import kl_div
from sklearn.decomposition import NMF
from sklearn.exceptions import ConvergenceWarning

from peer import Answer, Array, timed


def fit(samples: Array, core: Array, factor_0: Array, divergence: Array) -> Answer:
    """Fits in single and in double precision, and gives the faster. Only `max_iter` is raised, to the protocol's."""
    warnings.simplefilter("ignore", ConvergenceWarning)
    loss, solver = ("kullback-leibler", "mu") if divergence else ("frobenius", "cd")
    model = NMF(core.shape[1], init="custom", solver=solver, beta_loss=loss, max_iter=500)

    def race(bits: int) -> tuple[float, Answer]:
        data, codes, basis = (np.array(array, f"float{bits}", order="C") for array in (samples, core, factor_0.T))
        seconds, fitted = timed(lambda: model.fit_transform(data, W=codes.copy(), H=basis.copy()))
        rebuilt = fitted.astype(np.float64) @ model.components_
        objective = np.sum(kl_div(samples, rebuilt) if divergence else (samples - rebuilt) ** 2)
        return seconds, {"objective": objective, "iterations": model.n_iter_, "bits": bits}

    return min(race(32), race(64), key=lambda result: result[0])[1]
