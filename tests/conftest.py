import shutil

import pytest
from hypothesis import HealthCheck, settings

from offermatch.formats.reading import read_catalog, read_matches
from offermatch.training import train
from tests.support import CATALOG, MATCHES, small_config

settings.register_profile(
    "repeatable", derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("repeatable")


@pytest.fixture(scope="session")
def products():
    return read_catalog(CATALOG)


@pytest.fixture(scope="session")
def confirmed(products):
    return read_matches(MATCHES, {product.id for product in products})


@pytest.fixture(scope="session")
def matcher():
    """Trained on the examples. Every `train` pays seconds for the ONNX export, so tests share this one."""
    config = small_config(hidden_size=64, steps=80, batch_size=32, reembed_every=20, validate_every=20)
    return train(CATALOG, MATCHES, config=config, progress=False)


@pytest.fixture(scope="session")
def model_dir(matcher, tmp_path_factory):
    """`matcher`, saved. A test that changes files takes `model_copy`."""
    path = tmp_path_factory.mktemp("saved") / "model"
    matcher.save(path)
    return path


@pytest.fixture
def model_copy(model_dir, tmp_path):
    return shutil.copytree(model_dir, tmp_path / "model")
