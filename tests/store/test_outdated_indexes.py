"""An edit to the code that parses records rebuilds a model's indexes, with no version to raise."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from offermatch import Matcher, _native
from setup import NATIVE, indexing_digest

ROOT = Path(__file__).parents[2]
REBUILT = "are built again"
REASONS = "import sys, offermatch; print(offermatch.Matcher.load(sys.argv[1]).match('Halvern Kettle white').reasons)"
DIGEST = "from offermatch.facts.digest import PARSING_DIGEST; print(PARSING_DIGEST)"


@pytest.fixture
def installed(tmp_path):
    """The package as a wheel lays it out, which is without the C++."""
    package, ignored = tmp_path / "site/offermatch", shutil.ignore_patterns("native", "__pycache__")
    shutil.copytree(ROOT / "matcher", package, ignore=ignored)
    shutil.copytree(ROOT / "tokenizer", package / "tokenizer", ignore=ignored)
    return package


def printed(package, code, *arguments):
    environment = {**os.environ, "PYTHONPATH": str(package.parent), "PYTHONDONTWRITEBYTECODE": "1"}
    command = [sys.executable, "-c", code, *arguments]
    return subprocess.check_output(command, env=environment, stderr=subprocess.STDOUT, text=True)


def edit(file, old, new):
    file.write_text(file.read_text(encoding="utf-8").replace(old, new, 1), encoding="utf-8")


def test_a_new_word_in_a_list_reaches_the_products_of_a_saved_model(format_1, installed):
    Matcher.load(format_1).add({"id": "K1", "title": "Halvern Kettle Onyx"})
    shutil.rmtree(format_1 / "indexes")
    Matcher.load(format_1)  # now the product is in the saved indexes
    before = printed(installed, REASONS, format_1)
    assert REBUILT not in before and "colour differs" not in before
    edit(installed / "facts/variants.py", '"black": "', '"black": "onyx ')
    after = printed(installed, REASONS, format_1)
    assert REBUILT in after and "colour differs: white against Onyx" in after


def test_the_digest_follows_normalisation_and_the_compiled_parser(installed):
    first = printed(installed, DIGEST)
    compiled = printed(installed, f"from offermatch import _native; _native.INDEXING_DIGEST += '0'; {DIGEST}")
    edit(installed / "tokenizer/normalize.py", '"ß": "ss"', '"ß": "s"')
    assert len({first, compiled, printed(installed, DIGEST)}) == 3


def test_the_compiled_digest_follows_the_parser_and_not_the_scorer(tmp_path):
    native = shutil.copytree(ROOT / NATIVE, tmp_path / "native")
    edit(native / "score/scorer.cpp", "\n", "\n\n")
    assert indexing_digest(native) == _native.INDEXING_DIGEST, "the extension is older than its sources"
    edit(native / "parse/tokens.cpp", "\n", "\n\n")
    assert indexing_digest(native) != _native.INDEXING_DIGEST
