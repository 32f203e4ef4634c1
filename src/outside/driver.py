"""Runs an estimator in the style of scikit-learn for `ntd`, on the request and the arrays that lie beside this file."""

from __future__ import annotations

import importlib
import inspect
import json
import random
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from collections.abc import Callable

    from numpy.typing import ArrayLike, NDArray

EXCHANGE = Path(__file__).parent


def find(file: str | None, module: str | None, name: str) -> Callable[..., object]:
    """The estimator's class. Modules in the spec's folder, which is the working one, come before installed ones."""
    sys.path[:] = [str(Path.cwd()), *(folder for folder in sys.path if Path(folder) != EXCHANGE)]
    if file:
        sys.path.insert(0, str(Path(file).absolute().parent))
    found: Callable[..., object] = getattr(importlib.import_module(module or Path(file or "").stem), name)
    return found


def parameters_of(function: Callable[..., object]) -> dict[str, inspect.Parameter]:
    try:
        return dict(inspect.signature(function).parameters)
    except (TypeError, ValueError):  # Compiled code may have no signature.
        return {"kwargs": inspect.Parameter("kwargs", inspect.Parameter.VAR_KEYWORD)}


def build(make: Callable[..., object], given: dict[str, object], offered: dict[str, object]) -> object:
    """The estimator with the spec's parameters, whose keys have no letter case, and those `offered` that it takes."""
    known = parameters_of(make)
    spelling = {name.lower(): name for name in known}
    arguments = {name: value for name, value in offered.items() if name in known}
    for key, value in given.items():
        name = key if key in known else spelling.get(key.lower(), key)
        # TOML has no tuples.
        wants_tuple = name in known and isinstance(known[name].default, tuple)
        arguments[name] = tuple(value) if wants_tuple and isinstance(value, list) else value
    return make(**arguments)


def method(estimator: object, name: str, purpose: str) -> Callable[..., ArrayLike]:
    found: Callable[..., ArrayLike] | None = getattr(estimator, name, None)
    if found is None:
        sys.exit(f"{type(estimator).__name__} has no `{name}`, which {purpose} needs")
    return found


def fit(estimator: object, name: str, train: NDArray[Any], labels: NDArray[Any]) -> ArrayLike:
    """Calls the method `name` that fits, with the labels if there are any and its second parameter is for them."""
    function = method(estimator, name, "fitting")
    second = list(parameters_of(function))[1:2]
    takes_labels = bool(second) and second[0].lower() in ("y", "labels", "target", "targets")
    return function(train, labels) if takes_labels and len(labels) else function(train)


def allows_nan(estimator: object) -> bool:
    """By scikit-learn's tags. A pipeline is asked of its first step, which is the one that sees the holes."""
    steps = [step for _, step in getattr(estimator, "steps", []) if step not in (None, "passthrough")]
    if steps:
        return allows_nan(steps[0])
    if hasattr(estimator, "__sklearn_tags__"):
        return bool(estimator.__sklearn_tags__().input_tags.allow_nan)
    return hasattr(estimator, "_get_tags") and bool(estimator._get_tags().get("allow_nan"))


def run(make: Callable[..., object], request: dict[str, Any]) -> None:
    try:
        import numpy as np
    except ImportError:
        sys.exit(f"{sys.executable} has no NumPy; install it, or name another interpreter with `python`")

    images, test, labels = (np.load(EXCHANGE / f"{name}.npy") for name in ("train", "test", "train_labels"))
    train, test = images.reshape(len(images), -1), test.reshape(len(test), -1)
    seed = request["seed"] % 2**32
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002 (for estimators that draw from the global generator)
    estimator = build(make, request["parameters"], {"random_state": seed, "image_shape": images.shape[1:]})

    # A method that is lacking is named before the fit takes its time.
    transform = method(estimator, "transform", "a task with test images") if request["has_test"] else None
    # What restores one picture may give it straight away, as an imputer or a filter does.
    is_direct = len(images) == 1 and not hasattr(estimator, "inverse_transform")
    needs_inverse = request["task"] == "reconstruction" and not is_direct
    inverse = method(estimator, "inverse_transform", "reconstruction") if needs_inverse else None
    outputs: dict[str, Any] = {}
    if hasattr(estimator, "fit_transform"):
        outputs["train"] = fit(estimator, "fit_transform", train, labels)
    elif hasattr(estimator, "fit_predict") and not hasattr(estimator, "transform"):
        # A clustering, as features from which k-means finds it again.
        clusters = np.asarray(fit(estimator, "fit_predict", train, labels))
        outputs["train"] = clusters[:, None] == np.unique(clusters)
    else:
        encode = method(estimator, "transform", "an estimator without `fit_transform`")
        fit(estimator, "fit", train, labels)
        outputs["train"] = encode(train)
    if transform:
        outputs["test"] = transform(test)

    for name, features in outputs.items():
        output = inverse(features) if inverse else features
        dense = output.toarray() if hasattr(output, "toarray") else output
        np.save(EXCHANGE / f"{name}_{request['task']}.npy", np.asarray(dense, dtype=np.float64))


def main() -> None:
    request = json.loads((EXCHANGE / "request.json").read_text(encoding="utf-8"))
    make = find(**request["estimator"])
    if request["task"] == "tags":
        is_tagged = allows_nan(build(make, request["parameters"], {"random_state": 0, "image_shape": (1, 1)}))
        return (EXCHANGE / "allow_nan").touch() if is_tagged else None
    if request["task"] != "list":
        return run(make, request)
    known = parameters_of(make)
    if all(parameter.kind != parameter.VAR_KEYWORD for parameter in known.values()):
        (EXCHANGE / "parameters.json").write_text(json.dumps(list(known)), encoding="utf-8")


if __name__ == "__main__":
    main()
