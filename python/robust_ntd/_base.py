"""What the estimators share: scikit-learn's conventions around one fitted Rust model."""

from __future__ import annotations

import itertools
import json
import math
import os
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_array, check_is_fitted, check_random_state, validate_data

from . import _native

if TYPE_CHECKING:
    from typing_extensions import Self

Array = NDArray[np.float64]
Rank = int | Sequence[int] | None
Shape = Sequence[int] | None
Seed = int | np.random.RandomState | None

# The most that an array can have on its way to Rust.
MOST_AXES = 32


class Base(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """A subclass names the kind of model. Keywords that it does not know are the model's settings."""

    # The settings whose defaults differ from those of `ntd fit`.
    _DEFAULTS: ClassVar[dict[str, Any]] = {}

    def __init__(self, rank: Rank, shape: Shape, random_state: Seed, settings: dict[str, Any]) -> None:
        self.rank = rank
        self.shape = shape
        self.random_state = random_state
        self._settings = settings

    def _kind(self) -> str:
        raise NotImplementedError

    def _arranged(self, samples: Array) -> tuple[Array, Rank]:
        """The samples and the rank, as the kind of model takes them."""
        return samples, self.rank

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The named parameters, and the settings that were given."""
        return {**super().get_params(deep), **self._settings}

    def __getattr__(self, name: str) -> Any:  # noqa: ANN401
        if name not in self.__dict__.get("_settings", ()):
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        return self._settings[name]

    def __setattr__(self, name: str, value: object) -> None:
        # Private and fitted attributes have an underscore at one end. Any other that is no parameter is a setting.
        is_plain = not (name.startswith("_") or name.endswith("_") or hasattr(type(self), name))
        if is_plain and "_settings" in self.__dict__ and name not in self._get_param_names():
            name, value = "_settings", self._settings | {name: value}
        super().__setattr__(name, value)

    def set_params(self, **params: object) -> Self:
        """Changes parameters or settings. An unknown setting is refused by `fit`."""
        named = self._get_param_names()
        super().set_params(**{key: value for key, value in params.items() if key in named})
        self._settings = self._settings | {key: value for key, value in params.items() if key not in named}
        return self

    def __sklearn_tags__(self) -> object:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        tags.input_tags.positive_only = self._is_nonnegative()
        return tags

    def _is_nonnegative(self) -> bool:
        """Whether the model is an NMF or a nonnegative Tucker model, and so takes no negative values."""
        try:
            kind = self._kind()
        except ValueError:
            return True
        return kind in ("l2", "l1", "linf", "manhattan") or kind.endswith("nmf")

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Fits the model to the samples along the first axis of `X`. NaN is a missing entry, and `y` is ignored."""
        kind = self._kind()
        if self.shape is not None and not _is_shape(self.shape):
            raise ValueError(f"`shape` is {self.shape!r}; give the sides of one sample, such as (32, 32)")
        samples, is_flat = self._samples(X, None if self.shape is None else tuple(self.shape), reset=True)
        samples, rank = self._arranged(samples)
        settings = {**self._DEFAULTS, **self._settings} | ({} if rank is None else {"rank": rank})
        model = _native.fit(kind, json.dumps(settings, default=_plain), self._seed(), samples, is_flat)
        for note in self._adopt(model)["warnings"]:
            warnings.warn(note, stacklevel=2)
        if self.converged_ is False:
            text = "the fit reached its last iteration before it converged; raise `max_iterations`"
            warnings.warn(text, ConvergenceWarning, stacklevel=2)
        return self

    def transform(self, X: ArrayLike) -> Array:
        """A row of features for each sample, which depends on that sample and the model alone."""
        samples, _ = self._new_samples(X)
        features, is_capped = self._model.features(samples)
        if is_capped:
            text = "encoding reached its last iteration before it converged; raise `encoding_iterations`"
            warnings.warn(text, ConvergenceWarning, stacklevel=3)
        return features

    def inverse_transform(self, X: ArrayLike) -> Array:
        """The samples that the features `X` stand for: rows if the model was fitted to rows, and otherwise a stack."""
        check_is_fitted(self)
        rows = self._model.decode(check_array(X, dtype=np.float64))
        return rows if self._is_flat else rows.reshape(-1, *self.sample_shape_)

    def outliers(self, X: ArrayLike) -> Array:
        """Each entry's chance of being an outlier, in the shape of `X`. Only the two mixtures have them."""
        samples, is_flat = self._new_samples(X)
        chances = self._model.outliers(samples)
        return chances.reshape(len(chances), -1) if is_flat else chances

    def to_tensorly(self) -> tuple[Array, list[Array]]:
        """The training samples' decomposition as TensorLy's `(core, factors)`. The first factor is the identity."""
        check_is_fitted(self)
        is_repaired = json.loads(self._model.metadata())["settings"].get("features") == "repaired"
        if is_repaired or tuple(factor.shape[1] for factor in self.factors_) != self.core_.shape[1:]:
            raise ValueError("this model's codes are no cores; fit Tucker or NMF, and `mixture` with features='core'")
        return self.core_, [np.eye(len(self.core_)), *self.factors_]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the model's `.npz` file, which `load` and `ntd transform` open."""
        check_is_fitted(self)
        self._model.save(path)

    def _seed(self) -> int:
        if not isinstance(self.random_state, int | np.integer):
            return int(check_random_state(self.random_state).randint(2**31 - 1))
        if not 0 <= int(self.random_state) < 2**64:
            raise ValueError(f"`random_state` is {self.random_state}; give a whole number from 0 to 2**64 - 1")
        return int(self.random_state)

    def _new_samples(self, X: ArrayLike) -> tuple[Array, bool]:
        check_is_fitted(self)
        return self._samples(X, self.sample_shape_, reset=False)

    def _samples(self, X: ArrayLike, shape: tuple[int, ...] | None, reset: bool) -> tuple[Array, bool]:
        """`X` as a stack of samples of `shape`, and whether it came as rows."""
        X = _with_holes(X)
        # A fit takes single precision as it is.
        dtype = [np.float64, np.float32] if reset else np.float64
        array: Array = check_array(X, dtype=dtype, allow_nd=True, ensure_all_finite=False, estimator=self)
        if (axes := max(array.ndim, 1 + len(shape or ()))) > MOST_AXES:
            raise ValueError(f"the samples have {axes} axes, but at most {MOST_AXES} are allowed; merge some")
        is_flat = array.ndim == 2
        if is_flat:
            validate_data(self, X, reset=reset, skip_check_array=True)
        elif reset and hasattr(self, "feature_names_in_"):
            del self.feature_names_in_
        if shape is not None and array.shape[1:] not in (shape, (math.prod(shape),)):
            raise ValueError(
                f"each sample has the shape {array.shape[1:]}, but the model takes {shape}, "
                f"or rows of {math.prod(shape)} values"
            )
        if self._is_nonnegative() and (array < 0).any():
            place = [int(index) for index in np.argwhere(array < 0)[0]]
            raise ValueError(f"Negative values in data, the first at {place}; shift or rescale the data")
        return np.require(array.reshape(-1, *shape) if shape else array, requirements="A"), is_flat

    def _adopt(self, model: _native.Fitted) -> dict[str, Any]:
        """Sets the fitted attributes from `model`, and returns its metadata."""
        metadata: dict[str, Any] = json.loads(model.metadata())
        factors = itertools.takewhile(
            lambda factor: factor is not None, (model.array(f"factor_{mode}") for mode in itertools.count())
        )
        self._model = model
        self.sample_shape_: tuple[int, ...] = tuple(metadata["sample_shape"])
        self._is_flat: bool = metadata.get("came_as_rows", self.sample_shape_[1:] in [(), (1,)])
        self.n_features_in_ = math.prod(self.sample_shape_)
        self.factors_: list[Array] = [np.asarray(factor) for factor in factors]
        self.core_: Array = np.asarray(model.array("core"))
        self.rank_: tuple[int, ...] = tuple(model.rank())
        self.objective_: Array = np.asarray(model.array("objective"))
        self.n_iter_ = len(self.objective_)
        self.converged_ = {"converged": True, "capped": False}.get(metadata["ending"])
        self._n_features_out = math.prod(self.core_.shape[1:])
        return metadata


def _with_holes(X: Any, depth: int = 0) -> Any:  # noqa: ANN401
    """`X` with NaN for each masked entry, also where masked arrays lie in lists, whose masks NumPy would drop."""
    if isinstance(X, np.ma.MaskedArray) and X.dtype != object:
        return np.ma.filled(X.astype(np.float64), np.nan)
    is_nested = isinstance(X, list | tuple) or (isinstance(X, np.ndarray) and X.dtype == object and X.ndim > 0)
    return [_with_holes(item, depth + 1) for item in X] if is_nested and depth < MOST_AXES else X


def _is_shape(shape: object) -> bool:
    sides = np.asarray(shape)
    return sides.ndim == 1 and sides.size > 0 and sides.dtype.kind in "iu" and bool((sides > 0).all())


def _plain(value: object) -> object:
    """NumPy's numbers and arrays as Python's own, for JSON."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    raise ValueError(f"{value!r} is no setting; give a number, a string, a boolean or a list of them")
