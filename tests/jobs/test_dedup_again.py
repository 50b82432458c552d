"""Dedup of a slightly changed catalog, and of one that is too large for an index in memory."""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from offermatch import Product
from offermatch.engine import model_of
from offermatch.facts.glossary import USUAL
from offermatch.jobs.dedup import listings, parses, scoring, stages
from offermatch.jobs.dedup.job import DedupJob
from offermatch.jobs.dedup.listings import Listings
from offermatch.jobs.dedup.marks import Constraints
from offermatch.model.ranking.pair_classifier import PairClassifier
from offermatch.runtime.workers import LOCAL

PLACE = st.integers(0, 10_000)
CHANGES = st.lists(st.tuples(st.sampled_from(["reword", "shout", "reprice", "copy", "remove"]), PLACE), max_size=2)


@pytest.fixture(scope="module")
def records(products, confirmed):
    titles = [record.title for record in (*products, *(match.offer for match in confirmed))]
    return [Product(id=str(number), title=title, price=10.0 + number % 3) for number, title in enumerate(titles)]


@pytest.fixture(scope="module", autouse=True)
def small_catalogs_too():
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(stages, "FEWEST_LISTINGS", 2)
        yield


def changed(records, changes):
    records = list(records)
    for kind, place in changes:
        old = records.pop(place % len(records))
        records += {
            "reword": [replace(old, title=f"{old.title} Quorvane")],
            "shout": [replace(old, title=old.title.upper())],
            "reprice": [replace(old, price=999.0)],
            "copy": [old, replace(old, id=f"{old.id} {len(records)}", title=f"Zelmith {old.title}")],
            "remove": [],
        }[kind]
    return records


def scores(records, work, classifier=None, encoder=None):
    found, probabilities = scoring.score_pairs(
        Listings(records, work=work), classifier or PairClassifier.untrained(), encoder, work
    )
    return found.pairs, found.scored["score"], probabilities


@settings(max_examples=12)
@given(nights=st.lists(CHANGES, min_size=1, max_size=2), uses_encoder=st.booleans())
def test_it_equals_a_full_run_with_the_same_word_counts(records, matcher, nights, uses_encoder):
    classifier = replace(PairClassifier.untrained(), blend={"score": 1.0, "encoder_cosine": 1.0 * uses_encoder})
    model = classifier, model_of(matcher).encoder
    with tempfile.TemporaryDirectory() as folder:
        scores(records, work := Path(folder), *model)
        for changes in nights:
            again = scores(records := changed(records, changes), work, *model)
        for file in work.iterdir():
            if not file.name.endswith("counts.npy"):
                file.unlink()
        for own, expected in zip(again, scores(records, work, *model), strict=True):
            np.testing.assert_allclose(own, expected, atol=1e-6)


@pytest.fixture
def compared(monkeypatch):
    counts, score = [], scoring._scores
    monkeypatch.setattr(scoring, "_scores", lambda shared, pairs: counts.append(len(pairs)) or score(shared, pairs))
    return counts


def test_only_new_pairs_are_compared_and_one_job_is_kept(records, compared, tmp_path):
    scores(records, tmp_path)
    first, files = sum(compared), len(list(tmp_path.iterdir()))
    compared.clear()
    scores(changed(records, [("reword", 3)]), tmp_path)
    assert 0 < sum(compared) < first / 10
    assert len(list(tmp_path.iterdir())) == files


@pytest.mark.parametrize("trouble", ["none", "damage", "parser", "glossary"])
def test_only_changed_records_are_parsed_again(records, tmp_path, monkeypatch, trouble):
    Listings(records, work=tmp_path)
    records, glossary, parsed, pack = changed(records, [("reword", 3), ("reprice", 5)]), USUAL, [], parses.pack
    if trouble == "damage":
        [file] = tmp_path.iterdir()
        file.write_bytes(file.read_bytes().replace(b"drill", b"grill"))
    elif trouble == "parser":
        monkeypatch.setattr(parses, "PARSING_DIGEST", "")
    elif trouble == "glossary":
        glossary = replace(USUAL, ignore_condition=True)
    expected = parses.parse_all(records, LOCAL, glossary, None)
    monkeypatch.setattr(parses, "pack", lambda one, *rest, **named: parsed.append(one) or pack(one, *rest, **named))
    found = parses.parse_all(records, LOCAL, glossary, tmp_path)
    assert (list(found.packed), found.keys) == (list(expected.packed), expected.keys)
    assert parsed == (records[-2:] if trouble == "none" else records)


def test_the_words_are_counted_afresh_once_many_listings_have_changed(records, tmp_path):
    scores(records, tmp_path)
    step, is_fresh = len(records) // 35, []
    for _ in range(2):
        records = changed(records, [("reword", 0)] * step)
        is_fresh.append(np.array_equal(scores(records, tmp_path)[1], scores(records, None)[1]))
    assert is_fresh == [False, True]


@pytest.mark.parametrize("stage", ["counts", "pairs", "scores", "clues"])
@pytest.mark.parametrize("changes", [[], [("remove", 3)]])
def test_a_damaged_stage_is_passed_over(records, tmp_path, stage, changes):
    scores(records, tmp_path)
    [file] = tmp_path.glob(f"dedup-{'?' * 24}-{stage}.npy")
    whole = file.read_bytes()
    file.write_bytes(whole[:-400] + bytes(300 * [63]) + whole[-100:])
    records = changed(records, changes)
    for own, expected in zip(scores(records, tmp_path), scores(records, None), strict=True):
        np.testing.assert_array_equal(own, expected)


def test_another_release_scores_all_pairs_again(records, compared, tmp_path, monkeypatch):
    scores(records, tmp_path)
    first = sum(compared)
    monkeypatch.setattr(scoring, "_CODE", 0)
    scores(records[1:], tmp_path)
    assert sum(compared) > 1.9 * first


def test_an_index_in_files_finds_what_one_in_memory_finds(records, monkeypatch):
    def result():
        found = DedupJob(records, PairClassifier.untrained(), None, Constraints([]), {}).result(0.4)
        return list(found), list(found.doubtful)

    expected = result()
    monkeypatch.setattr(listings, "_SHARD", len(records) // 3)
    assert result() == expected
