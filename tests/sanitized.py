"""The pytest plugin of .ci/sanitizers. It leaves out the tests that need a trained model."""

from pathlib import Path

import pytest

from offermatch import _native

TRAINING_FIXTURES = {"trained_and_saved", "pretrained"}


def pytest_configure():
    if b"__asan_init" not in Path(_native.__file__).read_bytes():
        raise pytest.UsageError(f"{_native.__file__} was built without the sanitizers.")


def pytest_collection_modifyitems(items):
    items[:] = [item for item in items if TRAINING_FIXTURES.isdisjoint(item.fixturenames)]
