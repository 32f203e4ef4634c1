import pickle
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
import tensorly
from sklearn.base import clone
from sklearn.datasets import load_digits
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from robust_ntd import NMF, Extractor, Tucker, load

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def error(rebuilt, clean):
    return np.linalg.norm(rebuilt - clean) / np.linalg.norm(clean)


@parametrize_with_checks([Tucker(), NMF()])
def test_conventions_of_scikit_learn(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("estimator", "kind"),
    [
        (Tucker("linf"), "linf"),
        (Tucker("mixture"), "mixture"),
        (NMF("kl"), "kl-nmf --set features=core"),
        (Extractor("pca"), "pca"),
    ],
)
def test_features_and_files_are_those_of_the_command(estimator, kind, images, ntd, tmp_path):
    np.save(tmp_path / "x.npy", images)
    features = estimator.set_params(rank=2, random_state=7).fit_transform(images)
    estimator.save(tmp_path / "ours.npz")
    assert ntd(f"fit x.npy --model {kind} --rank 2 --seed 7 --out theirs.npz").returncode == 0
    for name in ["ours", "theirs"]:
        assert ntd(f"transform {name}.npz x.npy --out features.npy").returncode == 0
        np.testing.assert_array_equal(np.load(tmp_path / "features.npy"), features)
    loaded = load(tmp_path / "theirs.npz")
    assert type(loaded) is type(estimator)
    for other in [loaded, pickle.loads(pickle.dumps(loaded)), clone(loaded).fit(images)]:
        np.testing.assert_array_equal(other.transform(images), features)


def test_every_layout_of_the_samples_gives_the_same_features(images):
    images = images.astype(np.float32)
    features = Tucker(rank=2).fit_transform(images.astype(np.float64))
    for form in [images, np.asfortranarray(images), images[::-1].copy()[::-1], images.astype(">f8"), images.tolist()]:
        np.testing.assert_array_equal(Tucker(rank=2).fit_transform(form), features)
    flat = Tucker(rank=2, shape=(6, 5))
    np.testing.assert_array_equal(flat.fit_transform(np.asfortranarray(images.reshape(30, -1))), features)
    assert flat.inverse_transform(features).shape == (30, 30)


@pytest.mark.parametrize("estimator", [Tucker(rank=3), Tucker("manhattan", rank=3), NMF(rank=3, features="isometric")])
def test_holes_are_filled(estimator, images):
    holes = np.random.default_rng(1).random(images.shape) < 0.15
    features = estimator.fit_transform(np.where(holes, np.nan, images))
    assert error(estimator.inverse_transform(features), images) < 0.1
    np.testing.assert_array_equal(estimator.transform(np.ma.masked_array(images, holes)), features)


def test_tensorly_rebuilds_the_training_samples(images):
    for estimator in [Tucker(rank=3), NMF(rank=3), Tucker("mixture", features="core")]:
        rebuilt = tensorly.tucker_to_tensor(estimator.fit(images).to_tensorly())
        assert error(rebuilt.reshape(images.shape), images) < 0.1
    for estimator in [Extractor("raw"), Tucker("mixture")]:
        with pytest.raises(ValueError, match="no cores"):
            estimator.fit(images).to_tensorly()


def test_a_further_setting_is_an_attribute(images):
    model = Tucker(rank=2, max_iterations=50)
    model.max_iterations = 30
    assert (model.max_iterations, model.get_params()["max_iterations"]) == (30, 30)
    assert not hasattr(model, "tolerance")


def test_rows_stay_rows_and_need_a_shape_for_several_ranks(images, tmp_path):
    rows = images.reshape(len(images), -1)
    Tucker(rank=2).fit(rows).save(tmp_path / "rows.npz")
    model = load(tmp_path / "rows.npz")
    assert model.inverse_transform(model.transform(rows)).shape == rows.shape
    with pytest.raises(ValueError, match="give `shape`"):
        Tucker(rank=(2, 2)).fit(rows)
    with pytest.raises(ValueError, match="axes"):
        Tucker(shape=(rows.shape[1], *[1] * 32)).fit(rows)


def test_mixture_maps_its_outliers(images):
    hit = np.random.default_rng(1).random(images.shape) < 0.1
    salted = np.where(hit, 3.0, images)
    assert np.mean((Tucker("mixture").fit(salted).outliers(salted) > 0.5) == hit) > 0.95


def test_a_search_tunes_the_rank_and_any_setting():
    digits = load_digits()
    pipeline = make_pipeline(Tucker(shape=(8, 8), max_iterations=20), KNeighborsClassifier(1))
    grid = {"tucker__rank": [(1, 1), np.array([4, 4])], "tucker__features": ["isometric"]}
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(digits.data[:200], digits.target[:200])
    assert search.best_estimator_[0].rank_ == (4, 4)
    assert search.best_score_ > 0.7


def test_a_capped_fit_warns(images):
    with pytest.warns(ConvergenceWarning, match="max_iterations"):
        assert Tucker("linf", rank=2, max_iterations=2).fit(images).converged_ is False


@pytest.mark.parametrize(
    ("estimator", "phrase"),
    [
        (Tucker("l3"), "choose from"),
        (Extractor("umpa"), "did you mean `umap`"),
        (Tucker(max_iteration=5), "did you mean `max_iterations`"),
        (Tucker(rank=(9, 9)), "rank"),
        (Tucker(tolerance=float("nan")), "not finite"),
        (Tucker(tolerance=object()), "no setting"),
        (Tucker(shape=(5, 6)), r"takes \(5, 6\)"),
        (Tucker(shape=30.5), "sides of one sample"),
        (NMF(random_state=-1), "random_state"),
    ],
)
def test_bad_parameters_are_named(estimator, phrase, images):
    with pytest.raises(ValueError, match=phrase):
        estimator.fit(images)


def test_bad_arrays_and_files_are_named(images, tmp_path):
    model = Tucker(rank=2).fit(images)
    with pytest.raises(ValueError, match="the model gives 4"):
        model.inverse_transform(np.ones((1, 5)))
    with pytest.raises(ValueError, match="mixture"):
        model.outliers(images)
    images[3, 1, 2] = np.inf
    with pytest.raises(ValueError, match=r"\[3, 1, 2\] is inf"):
        model.transform(images)
    (tmp_path / "text.npz").write_text("no model")
    with pytest.raises(ValueError, match=r"text\.npz"):
        load(tmp_path / "text.npz")
    with pytest.raises(FileNotFoundError, match=r"none\.npz"):
        load(tmp_path / "none.npz")


ENDLESS = """
import signal, threading, numpy as np, robust_ntd
signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job inherits "ignore"
threading.Timer(0.5, print, ["beside the fit"], {"flush": True}).start()
try:
    robust_ntd.Tucker("linf", min_iterations=100_000, max_iterations=100_000).fit(np.random.rand(300, 32, 32))
except KeyboardInterrupt:
    print("stopped")
"""


@pytest.mark.skipif(sys.platform == "win32", reason="it sends SIGINT")
def test_a_long_fit_lets_other_threads_run_and_stops_on_ctrl_c():
    with subprocess.Popen([sys.executable, "-c", ENDLESS], stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline() == "beside the fit\n"
            time.sleep(0.1)
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=60)[0] == "stopped\n"
        finally:
            process.kill()


def test_masks_count_inside_lists(images):
    holes = np.random.default_rng(1).random(images.shape) < 0.15
    masked = np.ma.masked_array(np.where(holes, 99.0, images), holes)
    features = Tucker(rank=3).fit_transform(np.where(holes, np.nan, images))
    for form in [list(masked), tuple(masked), [list(image) for image in masked]]:
        np.testing.assert_array_equal(Tucker(rank=3).fit_transform(form), features)


def test_a_setting_that_is_first_given_as_an_attribute_counts(images):
    model = Tucker("linf", rank=2)
    model.max_iterations = 3
    assert model.fit(images).n_iter_ == clone(model).fit(images).n_iter_ == 3
    model.max_iteration = 4
    with pytest.raises(ValueError, match="did you mean `max_iterations`"):
        model.fit(images)


@pytest.mark.parametrize(("shape", "given"), [((6, 5), (-1, 30)), (None, (-1, 6, 5)), (None, (-1, 30, 1))])
def test_a_loaded_model_rebuilds_samples_in_the_shape_that_they_came_in(shape, given, images, tmp_path):
    samples = images.reshape(given)
    Tucker(rank=1, shape=shape).fit(samples).save(tmp_path / "model.npz")
    model = load(tmp_path / "model.npz")
    assert model.inverse_transform(model.transform(samples)).shape == samples.shape


def test_the_rank_of_mixture_is_that_of_its_factors(images):
    model = Tucker("mixture", rank=(3, 2)).fit(images)
    assert model.rank_ == (3, 2)
    assert len(model.get_feature_names_out()) == model.transform(images).shape[1]


@pytest.mark.parametrize("loss", NMF._KINDS)
def test_the_features_of_nmf_are_its_nonnegative_coefficients(loss, images):
    model = NMF(loss, rank=3, max_iterations=5)
    codes = model.fit_transform(images)
    assert (codes >= 0).all()
    np.testing.assert_allclose(codes @ model.components_, model.inverse_transform(codes).reshape(len(codes), -1))
