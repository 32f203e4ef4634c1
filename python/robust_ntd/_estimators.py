"""The estimators, and loading one from a model's file."""

import json
import os
from typing import Any, ClassVar

import numpy as np
from sklearn.utils.validation import check_is_fitted

from . import _native
from ._base import Array, Base, Rank, Seed, Shape


class Extractor(Base):
    """Any kind of model that `ntd fit` knows, such as `"umap"`, `"rpca"` or `"gnmf"`.

    Parameters
    ----------
    kind : The model's name.
    rank : The number of features or, for a Tucker model, the rank of each side. By default the model chooses.
    shape : The sides of one sample, if the samples come as rows.
    random_state : The seed, as `--seed` of `ntd fit`. None draws one.
    **settings : Any other setting of the model, by its name in a spec, such as `max_iterations`.

    Attributes
    ----------
    factors_ : The factor of each side of a sample, for a Tucker model; the basis, for NMF; otherwise empty.
    core_ : The codes that fitting gave the training samples, each of the shape `rank_`.
    objective_ : The model's own objective after each of its `n_iter_` iterations.
    converged_ : Whether the stop rule was met before the cap on iterations, or None where that has no meaning.
    sample_shape_ : The sides of one sample, which has `n_features_in_` values.
    """

    def __init__(
        self, kind: str, *, rank: Rank = None, shape: Shape = None, random_state: Seed = 1, **settings: object
    ) -> None:
        super().__init__(rank, shape, random_state, settings)
        self.kind = kind

    def _kind(self) -> str:
        return str(self.kind)


class _Family(Base):
    """Models that differ in their loss, and that all take missing entries."""

    _KINDS: ClassVar[dict[str, str]]

    def __init__(
        self, loss: str = "l2", *, rank: Rank = None, shape: Shape = None, random_state: Seed = 1, **settings: object
    ) -> None:
        super().__init__(rank, shape, random_state, settings)
        self.loss = loss

    def _kind(self) -> str:
        kind = self._KINDS.get(str(self.loss).strip().lower())
        if kind is None:
            raise ValueError(f"unknown loss {self.loss!r}; choose from {', '.join(map(repr, self._KINDS))}")
        return kind

    def __sklearn_tags__(self) -> object:
        tags: Any = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class Tucker(_Family):
    """Tucker decomposition of a stack of images or tensors. A sample's features are its core.

    `loss` is `"l2"`, `"l1"`, `"linf"` or `"manhattan"`, whose factors and cores are nonnegative, or `"mixture"`, which
    learns the noise, and whose features are the repaired sample. The rest is as for `Extractor`.
    """

    _KINDS: ClassVar = {loss: loss for loss in ["l2", "l1", "linf", "manhattan", "mixture"]}

    def _arranged(self, samples: Array) -> tuple[Array, Rank]:
        # Rows without a `shape` are images of one column.
        if samples.ndim > 2:
            return samples, self.rank
        if self.rank is not None and np.size(self.rank) > 1:
            raise ValueError(
                f"`rank` is {self.rank!r}, but the samples are rows; give `shape`, the sides of one sample"
            )
        return samples[:, :, None], None if self.rank is None else [*np.ravel(self.rank), 1]


class NMF(_Family):
    """Nonnegative matrix factorisation of the flattened samples. A sample's features are its coefficients,
    which are not negative, unless `features="isometric"` is given.

    `loss` is `"l2"`, `"kl"`, `"manhattan"`, `"l21"`, `"huber"`, `"cim"` or `"cauchy"`. The rest is as for `Extractor`.
    """

    _KINDS: ClassVar = {"l2": "nmf"} | {
        loss: f"{loss}-nmf" for loss in ["kl", "manhattan", "l21", "huber", "cim", "cauchy"]
    }
    _DEFAULTS: ClassVar = {"features": "core"}

    @property
    def components_(self) -> Array:
        """The basis, with a row for each component, as in scikit-learn's NMF."""
        check_is_fitted(self)
        return self.factors_[0].T


def load(path: str | os.PathLike[str]) -> Tucker | NMF | Extractor:
    """The fitted estimator in a file that `save` or `ntd fit` wrote."""
    model = _native.load(path)
    metadata = json.loads(model.metadata())
    kind, shape = metadata["kind"], tuple(metadata["sample_shape"])
    estimator: Tucker | NMF | Extractor = Extractor(kind)
    for family in (Tucker, NMF):
        for loss, known in family._KINDS.items():
            if known == kind:
                estimator = family(loss)
    settings = {key: value for key, value in metadata["settings"].items() if value is not None}
    estimator.set_params(shape=shape, random_state=metadata["seed"], **settings)
    estimator._adopt(model)
    return estimator
