import gc

import pandas as pd
import pytest
from datasets import Dataset

from offermatch import InputError, Offer
from tests.support import MATCHES, OFFERS, read_rows

both_modes = pytest.mark.parametrize("encoder_only", [False, True])


def test_confirmed_offers_find_their_products(matcher):
    rows = read_rows(MATCHES)
    results = matcher.match_many([{"title": row["title"]} for row in rows])
    right = [result.candidates[0].product.id == row["product_id"] for result, row in zip(results, rows, strict=True)]
    assert sum(right) >= 0.8 * len(rows)


def test_each_product_is_nearest_to_itself_with_or_without_confirmed_offers(matcher, products, confirmed):
    assert {product.id for product in products} > {match.product_id for match in confirmed}
    for product, result in zip(products, matcher.match_many(products, encoder_only=True), strict=True):
        assert result.candidates[0].product == product
        assert result.probability == pytest.approx(1, abs=1e-3)


@both_modes
def test_answers_come_in_input_order_and_are_well_formed(matcher, encoder_only):
    results = matcher.match_many(OFFERS, encoder_only=encoder_only)
    assert [result.offer.id for result in results] == [row["id"] for row in read_rows(OFFERS)]
    for result in results:
        probabilities = [candidate.probability for candidate in result.candidates]
        assert probabilities == sorted(probabilities, reverse=True)
        assert 0 <= probabilities[-1] <= result.probability == probabilities[0] <= 1
        assert len({candidate.product.id for candidate in result.candidates}) == len(probabilities)
        assert result.decision in ("match", "review", "none")
        assert result.product == (result.candidates[0].product if result.decision == "match" else None)
        assert result.reasons


@both_modes
def test_with_a_stated_absent_share_an_answer_does_not_depend_on_its_batch(matcher, encoder_only):
    offers, settings = read_rows(OFFERS), {"encoder_only": encoder_only, "absent": 0.3}
    alone = [matcher.match(offer, **settings) for offer in offers]
    others = [row["title"] for row in read_rows(MATCHES)] * 5
    assert matcher.match_many(offers[::-1], **settings)[::-1] == alone
    assert matcher.match_many(others + offers, **settings)[len(others) :] == alone


@pytest.mark.parametrize("collecting", [False, True])
def test_matching_leaves_the_garbage_collector_as_it_was(matcher, collecting):
    (gc.enable if collecting else gc.disable)()
    try:
        matcher.match_many([row["title"] for row in read_rows(MATCHES)] * 5)
        assert gc.isenabled() == collecting
    finally:
        gc.enable()


@both_modes
def test_a_higher_precision_only_takes_matches_away(matcher, encoder_only):
    offers = [row["title"] for row in read_rows(MATCHES) + read_rows(OFFERS)]
    loose, usual, strict = (
        {
            result.offer.id
            for result in matcher.match_many(offers, precision=precision, encoder_only=encoder_only)
            if result.product
        }
        for precision in (0.5, 0.9, 1.0)
    )
    assert loose >= usual >= strict
    assert loose > strict


def test_an_unrelated_offer_is_not_matched(matcher):
    assert matcher.match("Bamboo garden parasol with crank").product is None


@both_modes
@pytest.mark.parametrize("title", ["", "   ", "-- !", None])
def test_an_empty_title_gives_none_with_a_reason_and_the_run_goes_on(matcher, title, encoder_only):
    before, after = {"id": "a", "title": "Kaldora KF340W"}, {"id": "c", "title": "Inkora 62XL black"}
    settings = {"encoder_only": encoder_only, "absent": 0.3}
    first, empty, last = matcher.match_many([before, {"id": "b", "title": title}, after], **settings)
    assert (empty.decision, empty.product, empty.probability) == ("none", None, 0)
    assert "title" in empty.reasons[0]
    assert [first, last] == matcher.match_many([before, after], **settings)
    assert matcher.match_many([before, {"title": title}], encoder_only=encoder_only)[1].reasons == empty.reasons
    assert matcher.match({"title": title}, encoder_only=encoder_only).decision == "none"


@pytest.mark.parametrize("title", ["7", "ชาเขียว 🍵", "fridge " * 2_000, "[PAD] [MASK]", "a\0b\ud800"], ids=range(5))
def test_an_odd_title_gets_an_answer(matcher, title):
    assert 0 <= matcher.match(title).probability <= 1


def test_no_offers_give_no_answers(matcher):
    assert matcher.match_many([]) == []


def test_a_string_a_mapping_and_an_offer_are_the_same(matcher):
    title = "Kaldora WM9140 washer"
    assert matcher.match(title) == matcher.match({"title": title}) == matcher.match(Offer(title=title))


SOURCES = {
    "path as text": lambda: str(OFFERS),
    "list of dicts": lambda: read_rows(OFFERS),
    "generator": lambda: (row for row in read_rows(OFFERS)),
    "DataFrame": lambda: pd.read_csv(OFFERS),
    "Dataset": lambda: Dataset.from_list(read_rows(OFFERS)),
}


@pytest.mark.parametrize("source", SOURCES)
def test_every_source_gives_the_same_answers(matcher, source):
    assert matcher.match_many(SOURCES[source]()) == matcher.match_many(OFFERS)


def test_gaps_in_a_dataframe_stay_empty_and_leave_barcodes_whole(matcher):
    frame = pd.DataFrame({"id": [1, 2], "title": ["fridge", None], "gtin": [9521007926912, None]})
    offers = [result.offer for result in matcher.match_many(frame)]
    assert offers == [Offer(id="1", title="fridge", gtin="9521007926912"), Offer(id="2", title="")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("delimiter", [",", ";", "\t"])
def test_a_file_is_read_as_its_author_meant(matcher, tmp_path, encoding, delimiter):
    rows = [["ID", "Title", "Brand", "Price", "Colour"], ["007", "Müsli чай", "NA", '"1.299,00 €"', "red"]]
    file = tmp_path / "offers.csv"
    file.write_text("".join(delimiter.join(row) + "\n" for row in rows), encoding=encoding)
    (result,) = matcher.match_many(file)
    offer = result.offer
    assert (offer.id, offer.title, offer.brand, offer.price) == ("007", "Müsli чай", "NA", 1299)
    assert offer.attributes == {"Colour": "red"}


@pytest.mark.parametrize("precision", [0, -1, 95, float("nan")])
def test_an_impossible_precision_is_refused(matcher, precision):
    with pytest.raises(InputError, match="precision.*such as 0.95"):
        matcher.match("fridge", precision=precision)


@pytest.mark.parametrize(
    ("offers", "message"),
    [
        ([{"title": "fridge"}, {"label": "drill"}], "row 2 has no column 'title'"),
        (["fridge", 7], "row 2: expected a title"),
        ({"title": "fridge"}, "expected a path or a list"),
    ],
)
def test_bad_offers_are_refused(matcher, offers, message):
    with pytest.raises(InputError, match=message):
        matcher.match_many(offers)
