"""`ntd schema` in a standard validator."""

import json
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest

tomllib = pytest.importorskip("tomllib", reason="it comes with Python 3.11")

ROOT = Path(__file__).resolve().parents[2]
FILES = sorted([*ROOT.glob("configs/**/*.toml"), *ROOT.glob("examples/**/*.toml")])
START = 'dataset = "digits"\nmodels = "l2"\n'


@pytest.fixture(scope="module")
def schema():
    return json.loads(subprocess.check_output([sys.executable, "-m", "robust_ntd", "schema"]))


def faults(schema, text):
    validator = jsonschema.validators.validator_for(schema)(schema)
    return [error.message for error in validator.iter_errors(tomllib.loads(text))]


def test_it_is_a_schema(schema):
    jsonschema.Draft7Validator.check_schema(schema)


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_every_spec_protocol_and_paper_passes(schema, path):
    part = {"papers": "paper", "protocols": "protocol"}.get(path.parent.name)
    if part:
        schema = {key: schema[key] for key in ("$schema", "definitions")} | schema["definitions"][part]
    assert faults(schema, path.read_text(encoding="utf-8")) == []


def test_a_new_spec_passes_the_schema_that_it_names(ntd, tmp_path, schema):
    assert ntd("init digits --size 4 --out sub/first.toml").returncode == 0
    text = (tmp_path / "sub/first.toml").read_text(encoding="utf-8")
    directive, name = text.splitlines()[0].split()
    assert directive == "#:schema"
    assert json.loads((tmp_path / "sub" / name).read_bytes()) == schema
    assert faults(schema, text) == []


@pytest.mark.parametrize(
    ("text", "right", "wrong"),
    [
        ("seeds = 2", "seeds", "sedes"),
        ("seeds = [1, 2]", "2", "'2'"),
        ("[split]\norder = 'even'", "order", "oder"),
        ("[split]\norder = 'even'", "even", "evne"),
        ("[load]\nsize = 4", "size", "sise"),
        ("[corruption]\nschedule = 2\nclip = false", "clip", "clipp"),
        ("[data.digits]\nnoise = 'sp-5'\ntrain_per_class = 5", "per_class", "per_clas"),
        ("[model.l2]\ntolerance = 0.1", "tolerance", "tolerence"),
        ("[model.l2]\ntolerance = 0.1", "0.1", "'0.1'"),
        ("[model.l1]\nsolver = 'exact'", "exact", "exakt"),
        ("[model.mixture]\nfeatures = 'core'", "core", "cores"),
        ("[protocol.model.l2.when.solver.hals]\ntolerance = 0.1", "tolerance", "tol"),
        ("[model.pca]\nrank = 'classes'", "classes", "class"),
        ("[model.l2]\nkind = 'isomap'\nneighbours = 3", "neighbours", "neighbors"),
        ("[model.mine]\nkind = 'l2'\nrank = [3, 3]", "rank", "rnak"),
        ("[model.mine]\nkind = 'l2'", "l2", "l3"),
        ("[model.mine]\nkind = 'isomap'\nneighbours = 3", "isomap", "pca"),
        ("[model.mine]\nkind = 'python'\nestimator = 'a.B'\nsweep.any = [1, 2]", "estimator", "estimater"),
        ("[model.l2.sweep]\nrank = [2, 3]", "rank", "rnak"),
        ("[model.l2.tune]\nfilter = ['none', 'median']", "median", "medain"),
        ("[classifier.knn]\nfolds = 2", "folds", "fold"),
        ("[table]\nspread = true", "spread", "sprad"),
        ("[record]\nimages = 'original'", "images", "image"),
        ("[protocol.model.nmf]\nmax_iterations = 5", "max_iterations", "max_iter"),
        ("[[claim]]\nid = 'a'\ntext = 'b'\ntest = 'monotone'\nmodel = 'l2'\nwhere.noise = '*'", "noise", "nois"),
    ],
)
def test_the_schema_and_the_program_take_a_key_and_refuse_its_misspelling(ntd, tmp_path, schema, text, right, wrong):
    for spec, is_right in [(START + text, True), (START + text.replace(right, wrong), False)]:
        assert (faults(schema, spec) == []) == is_right
        (tmp_path / "spec.toml").write_text(spec)
        assert ntd("run spec.toml --dry-run").returncode == (0 if is_right else 2)
