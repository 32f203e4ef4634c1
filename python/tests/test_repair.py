"""`repair`, and the holes that an estimator gets."""

from pathlib import Path
from sys import executable

import numpy as np
import pytest
from numpy.typing import NDArray

from robust_ntd import repair, run


def blocks() -> NDArray[np.uint8]:
    rows, columns, channels = np.indices((24, 22, 3))
    return (50 + 25 * (rows // 8) * (1 + columns // 11) + 5 * channels).astype(np.uint8)


def test_outliers_are_removed_and_the_type_and_the_input_are_kept() -> None:
    clean = blocks()
    hit = np.random.default_rng(1).random(clean.shape) < 0.08
    noisy = np.where(hit, 255, clean).astype(np.uint8)
    restored, outliers = repair(noisy, model="tctv", return_outliers=True)
    assert restored.dtype == np.uint8
    assert np.abs(restored.astype(int) - clean).mean() < 1
    assert np.mean((outliers > 0.5) != hit) < 0.01
    assert (noisy[hit] == 255).all()


def test_nan_a_mask_and_a_masked_array_mark_the_same_holes() -> None:
    clean = blocks()[..., 0] / np.float32(7)
    holes = np.random.default_rng(1).random(clean.shape) < 0.3
    filled = repair(np.where(holes, np.nan, clean), "tnn", growth=np.float64(1.1))
    assert filled.dtype == np.float32
    assert np.allclose(filled, clean, atol=0.01)
    assert np.array_equal(filled, repair(np.where(holes, -9999, clean), "tnn", holes, growth=1.1))
    assert np.array_equal(filled, repair(np.ma.masked_array(clean, holes), "tnn", growth=1.1))


def test_bad_input_is_a_value_error_and_a_capped_fit_a_warning() -> None:
    for array, model, cause in [
        (np.ones(5), "tnn", "height x width"),
        (blocks(), "nmf", "`tctv`"),
        ("a", "tnn", "real"),
    ]:
        with pytest.raises(ValueError, match=cause):
            repair(array, model)
    with pytest.warns(UserWarning, match="max_iterations"):
        repair(blocks(), "tnn", max_iterations=2)


def test_an_estimator_with_the_tag_gets_the_holes(tmp_path: Path) -> None:
    (tmp_path / "mine.py").write_text(
        "from sklearn.impute import SimpleImputer\n"
        "class Counter(SimpleImputer):\n"
        "    def transform(self, X):\n"
        "        assert (X != X).any()\n"
        "        return super().transform(X)\n"
    )
    (tmp_path / "spec.toml").write_text(
        "dataset = 'digits'\nnoise = 'masked-20'\ntask = 'cluster'\nmodels = 'mine'\n"
        f"model.mine = {{ kind = 'python', estimator = 'mine.Counter', python = '{executable}' }}\n"
    )
    (row,) = run(tmp_path / "spec.toml", tmp_path / "out")
    assert (row["status"], row["message"] or "") == ("ok", "")
