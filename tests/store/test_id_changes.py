"""`sync` knows a product under a new id by its text, and carries all that names it."""

import tarfile
from dataclasses import replace

import pytest

from offermatch import Matcher, Product
from offermatch.engine import model_of
from offermatch.store.id_changes import moved_ids
from tests.support import RELEASED, catalog_of, matched_id, run_command

GTIN, OTHER_GTIN = "0614141732050", "9521328242558"
LAMP, MUG, JUG = "Orvelle desk lamp", "Tavira mug", "Tavira jug"


def tee(id_, **fields):
    return Product(**{"id": id_, "title": "Crew tee", **fields})


@pytest.mark.parametrize(
    ("before", "after", "moves"),
    [
        ([tee("a", price=9, category="Tops")], [tee("x", price=8, description="Soft")], {"a": "x"}),
        ([tee("a")], [tee("x", gtin=GTIN)], {"a": "x"}),
        ([tee("a", gtin=GTIN[1:])], [tee("x", gtin=GTIN)], {"a": "x"}),
        ([tee("a", gtin=GTIN)], [tee("x", gtin=OTHER_GTIN)], {}),
        ([tee("a", gtin="17")], [tee("x", gtin="18")], {}),
        ([tee("a", gtin=GTIN)], [tee("a", gtin=OTHER_GTIN)], {}),
        ([tee("a")], [tee("x", brand="Fennwick")], {}),
        ([tee("a", mpn="T1")], [tee("x", mpn="T2")], {}),
        ([tee("a", attributes={"size": "S"})], [tee("x", attributes={"size": "M"})], {}),
        ([tee("a", title="-")], [tee("x", title="-")], {}),
    ],
)
def test_a_new_id_needs_the_same_text_and_no_other_barcode(before, after, moves):
    assert moved_ids(before, {one.id: one for one in after}) == moves


@pytest.mark.parametrize(
    ("before", "after", "moves"),
    [
        ([tee("a", gtin=GTIN), tee("b")], [tee("y"), tee("x", gtin=GTIN)], {"a": "x", "b": "y"}),
        ([tee("a", gtin=GTIN), tee("b")], [tee("b"), tee("x", gtin=GTIN)], {"a": "x"}),
        ([tee("a", price=9), tee("b", price=5)], [tee("y", price=5), tee("x", price=9)], {"a": "x", "b": "y"}),
        ([tee("a"), tee("b")], [tee("x"), tee("y")], {"a": "x", "b": "y"}),
        ([tee("a", price=9), tee("b", price=5)], [tee("x", price=9), tee("y", price=12)], {}),
        ([tee("a"), tee("b")], [tee("x")], {}),
        ([tee("a")], [tee("x"), tee("y")], {}),
        ([tee("a"), tee("b")], [tee("b")], {}),
        ([tee("a"), tee("b")], [tee("b"), tee("x")], {}),
    ],
)
def test_products_that_share_a_text_move_only_where_it_is_clear_which_is_which(before, after, moves):
    assert moved_ids(before, {one.id: one for one in after}) == moves


@pytest.mark.parametrize(
    ("titles", "renamed", "confirmed"),
    [
        pytest.param({"1": MUG, "2": LAMP, "3": JUG}, 2, ["2", "1", "3"], id="swapped"),
        pytest.param({"1": "Halvern kettle", "2": LAMP, "3": MUG, "4": JUG}, 3, ["2", "3", "4"], id="shifted"),
        pytest.param({"1": MUG, "2": JUG}, 0, ["1", "2", "3"], id="shifted onto a product that is gone"),
    ],
)
def test_labels_follow_the_text_unless_two_products_would_share_them(format_1, caplog, titles, renamed, confirmed):
    matcher, offers = Matcher.load(format_1), ["the light", "the cup", "the pitcher"]
    others = list(matcher.products())
    matcher.add([{"id": id_, "title": title} for id_, title in zip("123", (LAMP, MUG, JUG), strict=True)])
    for offer, id_ in zip(offers, "123", strict=True):
        matcher.confirm(offer, id_)
    done = matcher.sync([*others, *({"id": id_, "title": title} for id_, title in titles.items())])
    assert done.renamed == renamed
    assert {id_: product.title for id_, product in catalog_of(matcher).items() if id_.isdigit()} == titles
    assert [label.product_id for label in matcher.decisions()[-3:]] == confirmed
    assert matched_id(matcher.match("the cup")) == confirmed[1]
    assert ("2, first from '2' to '1'. Their decisions stay" in caplog.text) == (not renamed)


def test_an_id_that_returns_has_only_its_own_labels(format_1):
    matcher = Matcher.load(format_1)
    others = list(matcher.products())
    matcher.add([tee("a"), tee("b")])
    matcher.confirm("the first", "a")
    matcher.confirm("the second", "b")
    matcher.remove(["a"])
    assert matcher.sync([*others, tee("a")]).renamed == 0
    assert [label.product_id for label in matcher.decisions()[-2:]] == ["a", "b"]


def test_labels_offers_audits_and_marks_follow_a_whole_catalog_to_new_ids(tmp_path):
    with tarfile.open(RELEASED / "format-2.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    matcher = Matcher.load(tmp_path / "model")
    store, before = model_of(matcher).catalog.store, catalog_of(matcher)

    def named():
        batches = [batch for feed in store.feeds.all() for batch in store.feeds.offers(feed.seller)]
        return [
            [label.product_id for label in matcher.decisions()],
            [match.product_id for match in store.confirmed()],
            [answer.candidate_id for batch in batches for _, answer in batch],
            [question.candidate_id for question, _ in store.audits.questions(1)],
            [id_ for mark in store.marks() for id_ in mark[:2]],
        ]

    earlier, wanted = named(), [replace(product, id=f"new-{id_}") for id_, product in before.items()]
    assert all(before.keys() & ids for ids in earlier)
    planned = matcher.sync(wanted, dry_run=True)
    assert named() == earlier
    assert matcher.sync(wanted) == planned
    assert (planned.renamed, planned.new, planned.removed) == (len(before), 0, 0)
    assert named() == [[f"new-{id_}" if id_ in before else id_ for id_ in ids] for ids in earlier]
    assert matched_id(matcher.match("Kaldora washer, the big one")) == "new-P17"


@pytest.mark.parametrize(("command", "confirmed"), [(["sync", "--force"], "77"), (["add"], "'77")])
def test_only_sync_follows_an_id_that_the_first_release_read_otherwise(command, confirmed, format_1, tmp_path):
    matcher = Matcher.load(format_1)
    matcher.add([{"id": "'77", "title": "Crew tee", "attributes": {"Size": "S"}}])
    matcher.confirm("the small one", "'77")
    header = "Handle,Title,Option1 Name,Option1 Value,Variant SKU,Variant Price\n"
    (export := tmp_path / "shop.csv").write_text(header + "tee,Crew tee,Size,S,'77,9\n")
    assert run_command(*command, format_1, export) == 0
    assert matched_id(matcher.match("the small one")) == confirmed
    assert catalog_of(matcher).keys() & {"77", "'77"} == {"77", confirmed}
