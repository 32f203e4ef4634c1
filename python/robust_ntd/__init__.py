"""Robust nonnegative Tucker decomposition and NMF as scikit-learn estimators, and the studies of `ntd`."""

import importlib
from typing import TYPE_CHECKING

from ._native import VERSION
from ._repair import repair
from ._study import run

__all__ = ["NMF", "Extractor", "Tucker", "load", "repair", "run"]
__version__ = VERSION

if TYPE_CHECKING:
    from ._estimators import NMF, Extractor, Tucker, load
else:
    # Importing scikit-learn takes over a second, which the command `ntd` should not wait for.
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module("._estimators", __name__), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
