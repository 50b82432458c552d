"""Dedup measures the catalog: by its own estimate, by barcodes and by a marked sample."""

import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from offermatch.core.records import Product
from offermatch.jobs.dedup.job import DedupJob
from offermatch.jobs.dedup.marks import Constraints, Mark
from offermatch.jobs.dedup.sample import Sampler
from offermatch.jobs.dedup.shape import checked_by_barcodes, estimated_shift
from offermatch.model.ranking.pair_classifier import PairClassifier
from tests.support import read_rows, run_command

BRANDS = ("Dulcora", "Trigalo", "Maivena", "Solbera", "Crocanto", "Vellisa")
KINDS = ("Galletitas Rellenas", "Yogur Bebible Entero", "Barra De Cereal", "Postre Cremoso")
FLAVOURS = ("Frutilla", "Chocolate", "Vainilla", "Durazno", "Limon", "Coco", "Banana")
PARTS = [(brand, kind, flavour) for brand in BRANDS for kind in KINDS for flavour in FLAVOURS]


def supermarket(duplicates):
    titles = {f"P{n}": f"{kind} {brand} {flavour} 118 Gr" for n, (brand, kind, flavour) in enumerate(PARTS)}
    for n in random.Random(0).sample(range(len(PARTS)), duplicates):
        brand, kind, flavour = PARTS[n]
        titles[f"P{n} again"] = f"{brand.upper()} {kind.lower()} sabor {flavour.lower()} 118g"
    return [Product(id=id_, title=title) for id_, title in titles.items()]


def deduplicated(records):
    return DedupJob(records, PairClassifier.untrained(), None, Constraints([]), {}).result(0.4)


def products_in(cluster):
    return {member.record.id.split()[0] for member in cluster.members}


def test_siblings_are_not_taken_for_duplicates():
    found = deduplicated(supermarket(0))
    assert len(found.clusters) == len(PARTS) and found.duplicated_share < 0.05


@pytest.mark.parametrize("duplicates", [8, 100])
def test_duplicates_among_siblings_are_found_and_counted(duplicates):
    found = deduplicated(records := supermarket(duplicates))
    assert all(len(products_in(cluster)) == 1 for cluster in found.clusters)
    doubtful = sum(pair.first.id.split()[0] == pair.second.id.split()[0] for pair in found.doubtful)
    assert len(found.clusters) - len(PARTS) == doubtful < duplicates / 2
    assert found.duplicated_share == pytest.approx(2 * duplicates / len(records), abs=0.12)


@pytest.mark.parametrize(
    "pair",
    [
        [("Solbera Jugo Apple 1 l", None), ("Solbera Jugo Pineapple 1 l", None)],
        [("Set Cats vs Dogs Cats Box", None), ("Set Cats vs Dogs Dogs Box", None)],
        [("Arenque Marinado Solbera", 2.0), ("Solbera Marinado Arenque", 4.5)],
    ],
)
def test_one_authors_siblings_are_listed_and_not_joined_though_no_word_is_unexplained(pair):
    records = [*supermarket(0), *(Product(id=title, title=title, price=price) for title, price in pair)]
    job = DedupJob(records, PairClassifier.untrained(), None, Constraints([]), {})
    assert len(job.result(job.chosen_threshold()).clusters) == len(records)


def test_sizes_in_a_column_are_facts():
    sizes = ("32/34", "34/32", "32/32", "W32 L34")
    records = [Product(id=size, title="Dravik Slim Jeans", attributes={"Size": size}) for size in sizes]
    groups = [{member.record.id for member in cluster.members} for cluster in deduplicated(records).clusters]
    assert sorted(groups, key=sorted) == [{"32/32"}, {"32/34", "W32 L34"}, {"34/32"}]


@given(st.lists(st.floats(-10, 10), min_size=1, max_size=50), st.floats(-10, 10))
def test_the_score_of_a_pair_that_is_not_counted_does_not_move_the_estimate(scores, sibling):
    is_counted = np.array([True] * len(scores) + [False])
    assert len({estimated_shift(np.array([*scores, last]), is_counted) for last in (sibling, -10)}) == 1


@pytest.mark.parametrize(("known_high", "lowest", "highest"), [(0, 0.79, 0.81), (100, 0, 0.3)])
def test_known_non_matches_that_score_high_lower_the_others(known_high, lowest, highest):
    apart, unknown = ([0.8] * high + [0.0] * (1000 - high) for high in (known_high, 100))
    is_apart = np.arange(2000) < 1000
    assert lowest < checked_by_barcodes(np.array(apart + unknown), is_apart, ~is_apart)[1000] < highest


IDS = [f"r{number}" for number in range(4000)]
ENDS, STATED = np.arange(4000).reshape(-1, 2), np.linspace(0.01, 0.99, 2000)


def marked(links, is_same):
    return [Mark(IDS[ENDS[link, 1]], IDS[ENDS[link, 0]], is_same(link), "") for link in links]


def test_a_sample_spans_the_probabilities_and_corrects_them():
    rng, true = random.Random(0), STATED / (STATED + 6 * (1 - STATED))
    sample = Sampler(IDS, ENDS, STATED, []).draw()
    assert len(set(sample)) == 100 and np.histogram(STATED[sample], 5, (0, 1))[0].min() >= 5
    after = Sampler(IDS, ENDS, STATED, marked(sample, lambda link: rng.random() < true[link]))
    assert after.is_measured and set(after.draw()).isdisjoint(sample)
    assert np.abs(after.calibration.applied(STATED) - true).mean() < 0.07
    _, (low, high) = after.calibration.expected(STATED[1000:], np.ones(len(STATED) - 1000))
    assert low < true[1000:].mean() < high


def test_marks_that_a_person_chose_correct_nothing():
    assert not Sampler(IDS, ENDS, STATED, marked(range(1500, 1600, 2), lambda _: False)).is_measured


def test_the_command_writes_a_sample_and_takes_it_back(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "catalog.csv").write_text("id,title\n" + "".join(f"{p.id},{p.title}\n" for p in supermarket(100)))
    command = "dedup", "catalog.csv", "--out", "clusters.csv"
    assert run_command(*command, "--sample", "sample.csv") == 0
    assert "heavily duplicated" in capsys.readouterr().err
    rows = read_rows(tmp_path / "sample.csv")
    assert len(rows) == 100 and list(rows[0])[:3] == ["id_a", "id_b", "mark"] and not rows[0]["mark"]
    same = {True: "same", False: "different"}
    lines = [f"{r['id_a']},{r['id_b']},{same[r['id_a'].split()[0] == r['id_b'].split()[0]]}\n" for r in rows]
    (tmp_path / "sample.csv").write_text("id_a,id_b,mark\n" + "".join(lines))
    assert run_command(*command, "--sample", "sample.csv") == 2
    assert "holds a person's work" in capsys.readouterr().err
    assert run_command(*command, "--marks", "sample.csv") == 0
    assert "By the marked sample" in capsys.readouterr().err


def test_a_higher_precision_joins_fewer_pairs_and_expects_to_keep_it():
    job = DedupJob(supermarket(100), PairClassifier.untrained(), None, Constraints([]), {})
    results = {asked: job.result(job.chosen_threshold(None, asked)) for asked in (0.5, 0.8, 0.95)}
    assert len(results[0.5].clusters) <= len(results[0.8].clusters) < len(results[0.95].clusters)
    assert all(found.precision >= asked for asked, found in results.items() if found.precision)
