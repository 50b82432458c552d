import shutil
import tarfile
from dataclasses import replace

import pytest
from hypothesis import HealthCheck, settings

from offermatch import Matcher
from offermatch.io.reading import read_catalog, read_matches
from offermatch.training import pipeline, train
from tests.judge_support import PRODUCTS
from tests.support import CATALOG, MATCHES, RELEASED, small_config

settings.register_profile(
    "repeatable", derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("repeatable")

_CONFIG = small_config(hidden_size=64, steps=80, batch_size=32, reembed_every=20, validate_every=20)


@pytest.fixture(scope="session")
def products():
    return read_catalog(CATALOG)


@pytest.fixture(scope="session")
def confirmed(products):
    return read_matches(MATCHES, {product.id for product in products})


@pytest.fixture(scope="session")
def trained_and_saved(tmp_path_factory):
    matcher, path = train(CATALOG, MATCHES, config=_CONFIG, progress=False), tmp_path_factory.mktemp("saved") / "model"
    matcher.save(path)
    return matcher, path


@pytest.fixture(scope="session")
def matcher(trained_and_saved):
    """Trained on the examples. Every `train` pays seconds for the ONNX export, so tests share this one."""
    return trained_and_saved[0]


@pytest.fixture(scope="session")
def model_dir(trained_and_saved):
    """Where `matcher` lives. A test that changes the model takes `model_copy` or `live`."""
    return trained_and_saved[1]


@pytest.fixture
def model_copy(model_dir, tmp_path):
    return shutil.copytree(model_dir, tmp_path / "model")


@pytest.fixture
def live(model_copy):
    return Matcher.load(model_copy)


@pytest.fixture(scope="session")
def scented_dir(model_dir, tmp_path_factory):
    """The model, with the catalog of judge_support.py."""
    path = shutil.copytree(model_dir, tmp_path_factory.mktemp("scented") / "model")
    matcher = Matcher.load(path)
    matcher.sync(PRODUCTS, force=True)
    return path


@pytest.fixture
def scented_copy(scented_dir, tmp_path):
    return shutil.copytree(scented_dir, tmp_path / "scented")


@pytest.fixture
def scented(scented_copy):
    return Matcher.load(scented_copy)


@pytest.fixture
def format_1(tmp_path):
    """A model as the first release saved it, with changed products and every kind of decision."""
    return _released(1, tmp_path)


@pytest.fixture
def format_2(tmp_path):
    """A model as the second release saved it, which also has shards, feeds, an audit and steps on the page."""
    return _released(2, tmp_path)


def _released(version, folder):
    with tarfile.open(RELEASED / f"format-{version}.tar.xz") as archive:
        archive.extractall(folder / f"format-{version}", filter="data")
    return folder / f"format-{version}/model"


@pytest.fixture(scope="session")
def sharded_dir(model_dir, tmp_path_factory):
    """The same model in three shards."""
    path = tmp_path_factory.mktemp("sharded") / "model"
    with pytest.MonkeyPatch.context() as monkeypatch:
        _borrow_encoder(model_dir, monkeypatch)
        train(CATALOG, MATCHES, config=replace(_CONFIG, shards=3), progress=False).save(path)
    return path


@pytest.fixture
def borrowed_encoder(model_dir, monkeypatch):
    """Spares each `train` the encoder and its export."""
    _borrow_encoder(model_dir, monkeypatch)


def _borrow_encoder(model_dir, monkeypatch):
    def copied(products, training, validation, marked, run, folder):
        shutil.copy(model_dir / "training-log.jsonl", folder)
        shutil.copytree(model_dir / "encoder", folder / "encoder", dirs_exist_ok=True)
        return {}

    monkeypatch.setattr(pipeline, "_encoder", copied)
