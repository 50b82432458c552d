"""The dedup job's promises, in process."""

import itertools
import random
from collections import Counter
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from offermatch import InputError
from offermatch.apps.pages.dedup_report import as_html
from offermatch.io.reading import read_products
from offermatch.jobs.dedup.clustering import Linkage
from offermatch.jobs.dedup.identity import cluster_ids
from offermatch.jobs.dedup.job import DedupJob
from offermatch.jobs.dedup.marks import Constraints, Mark
from offermatch.jobs.dedup.summary import summary
from offermatch.model.ranking.pair_classifier import PairClassifier

DRILL, SAME_DRILL = "Voltrask VD-1840 18V Cordless Drill Driver", "Cordless Drill Driver Voltrask VD1840 18V"
KETTLE, SAME_KETTLE = "Brewmont BK-220 Steel Kettle 1.7 l", "Steel Kettle Brewmont BK220 1.7l"
SHAMPOOS = [f"Lumessa Argan Repair Shampoo {amount}" for amount in ("250 ml", "", "500 ml")]
TITLES = [DRILL, SAME_DRILL, DRILL.upper(), KETTLE, SAME_KETTLE, *SHAMPOOS, "Nuvexa Orbit 7 128GB Black", "", "?!"]

classifier = cache(PairClassifier.untrained)
catalogs = st.lists(st.sampled_from(TITLES), max_size=14)


def numbered(titles):
    return [{"id": f"r{number}", "title": title} for number, title in enumerate(titles)]


def dedup(rows, marks=(), previous=None):
    constraints = Constraints(Mark(*mark, f"row {number}") for number, mark in enumerate(marks, 1))
    return DedupJob(read_products(rows), classifier(), None, constraints, previous or {}).result(0.5)


def ids(duplicates):
    return {member.record.id: member.cluster_id for member in duplicates}


def groups(duplicates):
    return sorted(sorted(member.record.id for member in cluster.members) for cluster in duplicates.clusters)


@st.composite
def marked_catalogs(draw):
    """Marks come from a hidden partition, so they never contradict. Two of their ids are not in the catalog."""
    rows = numbered(draw(catalogs))
    hidden = {f"r{number}": draw(st.integers(0, 3)) for number in range(len(rows) + 2)}
    pairs = draw(st.lists(st.permutations(sorted(hidden)).map(lambda ids: ids[:2]), max_size=12))
    return rows, [(one, other, hidden[one] == hidden[other]) for one, other in pairs]


@settings(max_examples=40)
@given(marked_catalogs())
def test_every_record_is_in_one_cluster_with_one_canonical_record(case):
    rows, marks = case
    result = dedup(rows, marks)
    assert [member.record.id for member in result] == [row["id"] for row in rows]
    assert Counter(itertools.chain(*groups(result))) == Counter(row["id"] for row in rows)
    assert len({cluster.id for cluster in result.clusters}) == len(result.clusters)
    for cluster in result.clusters:
        assert [member.canonical for member in cluster.members] == [True] + [False] * (len(cluster.members) - 1)
        assert all(member.cluster_id == cluster.id and 0 <= member.probability <= 1 for member in cluster.members)
        assert len(cluster.members) == 1 or all(member.reasons for member in cluster.members)


@settings(max_examples=40)
@given(marked_catalogs(), st.integers(0, 1000))
def test_row_order_changes_nothing(case, seed):
    first, second = dedup(*case), dedup(*(random.Random(seed).sample(rows, len(rows)) for rows in case))
    assert (first.clusters, first.doubtful) == (second.clusters, second.doubtful)


@settings(max_examples=80)
@given(marked_catalogs())
def test_marks_are_obeyed_also_indirectly(case):
    rows, marks = case
    found = ids(dedup(rows, marks))
    same = {f"r{number}": {f"r{number}"} for number in range(len(rows) + 2)}
    for one, other, _ in (mark for mark in marks if mark[2]):
        joined = same[one] | same[other]
        same.update(dict.fromkeys(joined, joined))
    for one, other, together in marks:
        for first, second in itertools.product(same[one] & found.keys(), same[other] & found.keys()):
            assert (found[first] == found[second]) == together


@given(st.lists(st.integers(0, 5), max_size=12), st.lists(st.integers(0, 5), max_size=12))
def test_cluster_ids_stay_unique_whatever_came_before(before, after):
    def clusters(labels):
        return [[f"r{n}" for n, own in enumerate(labels) if own == label] for label in set(labels)]

    old = zip(cluster_ids(clusters(before), {}), clusters(before), strict=True)
    new = cluster_ids(clusters(after), {record: id_ for id_, records in old for record in records})
    assert len(set(new)) == len(new)


def test_a_mark_parts_identical_records():
    assert groups(dedup(numbered([DRILL] * 3), [("r0", "r1", False)])) == [["r0", "r2"], ["r1"]]


def test_marks_about_other_records_do_not_break_a_cluster():
    rows = numbered([DRILL, DRILL, SAME_DRILL, SAME_DRILL, KETTLE])
    assert dedup(rows, [("r0", "r4", False), ("r2", "r4", False)]).clusters == dedup(rows).clusters
    assert groups(dedup(rows)) == [["r0", "r1", "r2", "r3"], ["r4"]]


def test_contradictory_marks_are_listed():
    with pytest.raises(InputError) as error:
        dedup([], [("a", "b", True), ("b", "c", True), ("a", "c", False), ("x", "x", False)])
    assert "a and c are marked different (row 3), but a = b (row 1), b = c (row 2)" in str(error.value)
    assert "x and x are marked different (row 4)" in str(error.value)


@pytest.mark.parametrize("threshold", [0.1, 0.5])
def test_a_vague_record_does_not_join_conflicting_amounts(threshold):
    found = ids(dedup(numbered([*SHAMPOOS, DRILL, KETTLE])).at(threshold))
    assert found["r0"] != found["r2"]


def test_one_link_never_joins_two_groups():
    class Open:
        def admits(self, first, second):
            return True

        def joined(self, kept, gone):
            pass

    links = [(*pair, 0.99) for group in ((0, 1, 2), (3, 4, 5)) for pair in itertools.combinations(group, 2)]
    linkage = Linkage(6, [*links, (2, 3, 0.9)], Open())
    linkage.grow(0.1)
    assert sorted(map(sorted, linkage.members.values())) == [[0, 1, 2], [3, 4, 5]]


def test_fifty_listings_of_a_product_come_out_whole(products):
    names = ["Brewmont BK-220", "BREWMONT BK220", "Brewmont BK 220", "BK-220 Brewmont", "Brewmont (BK220)"]
    kinds = ["Steel Kettle 1.7 l", "Kettle 1.7L steel", "electric kettle, steel, 1700 ml", "1.7 litre Kettle", "Kettle"]
    titles = [f"{name} {kind}{extra}" for name in names for kind in kinds for extra in ("", " - new")]
    largest = dedup([*numbered(titles), *products]).clusters[0]
    assert {member.record.title for member in largest.members} == set(titles)


def test_a_clean_catalog_stays_nearly_untouched(products):
    assert len(dedup(products).clusters) >= len(products) - 2


def test_the_most_complete_record_is_canonical():
    rows = [{"id": "a", "title": DRILL}, {"id": "b", "title": DRILL, "brand": "Voltrask", "price": "89"}]
    assert [cluster.canonical.id for cluster in dedup(rows).clusters] == ["b"]


def test_ids_last_as_records_come_and_go():
    rows = numbered([DRILL, DRILL, KETTLE])
    before = ids(dedup(rows))
    result = dedup([*rows[1:], {"id": "a", "title": KETTLE}, {"id": "b", "title": SHAMPOOS[0]}], previous=before)
    after = ids(result)
    assert (after["r1"], after["r2"], after["a"]) == (before["r0"], before["r2"], before["r2"])
    assert after["b"] not in before.values()
    assert not result.merges and not result.splits


def test_all_merges_and_splits_are_in_the_report_and_a_few_in_the_summary():
    rows = numbered([DRILL] * 40 + ["?"] * 40)
    result = dedup(rows, previous={f"r{n}": f"old-{n if n < 40 else n // 2 * 2}." for n in range(80)})
    assert (len(result.merges), len(result.splits)) == (1, 20)
    page = as_html(result, "catalog")
    assert all(f"old-{n}." in page for n in [*range(40), *range(40, 80, 2)])
    assert len("".join(summary(result))) < 1_000


@pytest.mark.parametrize(
    ("titles", "sizes"),
    [
        ([], []),
        ([DRILL], [1]),
        ([DRILL, KETTLE, SHAMPOOS[0]], [1, 1, 1]),
        ([DRILL] * 3_000, [3_000]),
        (["", "", "---", "---", "?!", DRILL], [1] * 6),
        (["", ""], [1, 1]),
    ],
)
def test_edge_catalogs(titles, sizes):
    result = dedup(numbered(titles))
    assert [len(cluster.members) for cluster in result.clusters] == sizes
    assert summary(result)
    assert len(as_html(result, "catalog")) < 20_000


def test_the_report_escapes_text_and_marks_differences():
    rows = [{"id": "<i>", "title": "<script>alert(1)</script> lamp"}, {"id": "b", "title": "oak lamp <img src=x>"}]
    page = as_html(dedup(rows, [("<i>", "b", True)], {"<i>": "<u>", "b": "<s>"}), "<b>.csv")
    assert not any(markup in page for markup in ("<script", "<img", "<i>", "<b>", "<u>", "<s>"))
    assert "<mark>oak</mark>" in page


def test_compare_is_symmetric(matcher):
    for one, other in itertools.combinations(TITLES, 2):
        assert matcher.compare(one, other) == matcher.compare(other, one)
    assert matcher.compare(DRILL, SAME_DRILL) > 0.5 > matcher.compare(DRILL, KETTLE)
    assert matcher.compare("?!", "?!") == 0


def test_a_matcher_dedups_its_catalog_or_other_records(matcher, products):
    own = matcher.dedup()
    assert len(own) == len(products) and len(own.clusters) >= len(products) - 2
    rows = numbered([DRILL, DRILL, KETTLE])
    first = matcher.dedup(rows)
    assert groups(first) == [["r0", "r1"], ["r2"]]
    second = matcher.dedup(rows, marks=[{"id_a": "r0", "id_b": "r1", "mark": "different"}], previous=first)
    assert list(second.splits) == [first.clusters[0].id]
