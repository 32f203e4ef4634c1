"""Restoring one picture or cube."""

from __future__ import annotations

import json
import warnings
from typing import TYPE_CHECKING, Any, Literal, overload

from . import _native

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, NDArray


@overload
def repair(
    array: ArrayLike,
    model: str = ...,
    mask: ArrayLike | None = ...,
    *,
    return_outliers: Literal[False] = ...,
    **settings: object,
) -> NDArray[Any]: ...
@overload
def repair(
    array: ArrayLike,
    model: str = ...,
    mask: ArrayLike | None = ...,
    *,
    return_outliers: Literal[True],
    **settings: object,
) -> tuple[NDArray[Any], NDArray[np.float64]]: ...
def repair(
    array: ArrayLike,
    model: str = _native.DEFAULT_RESTORER,
    mask: ArrayLike | None = None,
    *,
    return_outliers: bool = False,
    value_range: Any = (),
    seed: Any = 1,
    progress: object = True,
    **settings: object,
) -> NDArray[Any] | tuple[NDArray[Any], NDArray[np.float64]]:
    """Restores a picture or cube of height x width (x channels) from itself alone, as `ntd repair` does.

    The result is a new array of the same shape, range and type. NaN is a hole, and so is an entry where `mask` is not
    zero, or that a masked array hides. With `return_outliers`, each entry's chance of being an outlier comes too.
    `value_range` is (black, white), `progress=False` hides the bar, and further keywords are the model's settings.
    """
    # The command `ntd` should not wait for NumPy.
    import numpy as np  # noqa: PLC0415

    given = np.asanyarray(array)
    if given.dtype.kind not in "biuf":
        raise ValueError(f"the array holds {given.dtype}, but a picture holds real numbers")
    picture = np.ma.filled(given.astype(np.float64), np.nan)
    holes = None if mask is None else np.asarray(mask, dtype=np.float64)
    text = json.dumps(settings, default=lambda value: np.asarray(value).tolist())
    restored, outliers, notes = _native.repair((picture, holes), model, text, list(value_range), seed, bool(progress))
    for note in notes:
        warnings.warn(f"{model}: {note}", stacklevel=2)
    if given.dtype.kind != "f":
        limits = np.iinfo(np.uint8 if given.dtype.kind == "b" else given.dtype)
        restored = np.clip(np.rint(restored), limits.min, limits.max)
    result = restored.astype(given.dtype, copy=False)
    return (result, outliers) if return_outliers else result
