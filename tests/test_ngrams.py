"""N-gram search against a plain loop over sets of terms."""

import math
from collections import Counter

import pytest

from offermatch._native import Wish
from offermatch.facts.atoms import Kind
from offermatch.facts.profile import parse
from offermatch.ranking.evidence import gather
from offermatch.ranking.features import JUDGE_FEATURES
from offermatch.records import Offer, Product
from offermatch.retrieval.shelves import Shelves, packed
from tests.support import OFFERS, read_rows

ASKED = [parse(Offer(title=title)) for title in ("ชาเขียว", *(row["title"] for row in read_rows(OFFERS)))]


def terms_of(profile):
    text = profile.squeezed
    terms = {text[start : start + 3] for start in range(len(text) - 2)}
    for atom in profile.atoms:
        if atom.kind != Kind.MEASURE:
            terms.add(f" {atom.key}")
        if atom.kind == Kind.GLYPH:
            terms.add(text[atom.start : atom.end + 1])
        elif atom.kind == Kind.CODE:
            terms.update(text[start : start + 5] for start in range(atom.start, atom.end))
    return terms | {f"{quantity.dimension} {quantity.value:g}" for quantity in profile.quantities}


def exact_cosines(offer, documents, weighed):
    """The terms have the weights that they have among the documents in `weighed`."""
    frequency = Counter(term for terms in weighed for term in terms)

    def squares(terms):
        return sum((math.log((1 + len(weighed)) / (1 + frequency[term])) + 1) ** 2 for term in terms)

    query = terms_of(offer)
    return [squares(query & terms) / math.sqrt(squares(query) * squares(terms)) for terms in documents]


def best(cosines):
    return pytest.approx(sorted(filter(None, cosines), reverse=True)[:5], abs=1e-5)


@pytest.fixture(scope="module")
def documents(products):
    return [terms_of(parse(product)) for product in products]


def test_search_finds_what_a_plain_loop_finds(products, documents):
    shelves, column = Shelves.of(products, []), list(JUDGE_FEATURES).index("ngrams")
    for offer in ASKED:
        exact, rows = exact_cosines(offer, documents, documents), shelves.products.search(offer.packed, 5)
        assert [exact[row] for row in rows] == best(exact)
        [evidence] = gather([Wish(offer.packed, (), (), ())], shelves)
        for place, row in enumerate(evidence.rows()):
            outside = shelves.products.compare_outside(offer.packed, shelves.products.packed(row))
            assert [evidence.found(place)[0], outside.features()[0, column]] == pytest.approx(
                [exact[row]] * 2, abs=1e-5
            )


def test_changes_count_at_once_under_the_old_weights_and_under_new_ones_when_rebuilt(products, documents):
    shelves = Shelves.of(products[:40], [])
    for profile in packed(products[40:]):
        shelves.products.add(profile)
    for row in range(0, len(products), 3):
        shelves.products.remove(row)
    kept = [terms for row, terms in enumerate(documents) if row % 3]
    for shelf, weighed in ((shelves.products, documents[:40]), (shelves.rebuilt().products, kept)):
        for offer in ASKED:
            exact = [cosine * bool(row % 3) for row, cosine in enumerate(exact_cosines(offer, documents, weighed))]
            assert [exact[row] for row in shelf.search(offer.packed, 5)] == best(exact)


def test_a_product_finds_itself_when_common_terms_are_passed_over(products):
    shelf = Shelves.of(products, []).products
    shelf.postings_budget = 30
    assert [shelf.search(profile, 3)[0] for profile in packed(products)] == list(range(len(products)))


@pytest.mark.parametrize(("further_rows", "is_found"), [(0, False), (20_000, True)])
def test_matching_reads_commoner_terms_on_a_larger_shelf(further_rows, is_found):
    titles = ["qzx", *["green tea"] * 40]
    products = [Product(id=str(row), title=title) for row, title in enumerate(titles)]
    shelves = Shelves.build(packed([*products, *[None] * further_rows]), [], [])
    shelves.products.postings_budget = 30
    [evidence] = gather([Wish(parse(Offer(title="green tea qzx")).packed, (), (), ())], shelves, hurry=True)
    assert (1 in evidence.rows()) == is_found


@pytest.mark.parametrize("stride", [1_023, 1_024, 1_025])
def test_search_is_the_same_wherever_the_rows_lie(products, stride):
    spread = packed(record for product in products for record in (product, *[None] * (stride - 1)))
    close, far = Shelves.of(products[:40], []).products, Shelves.build(spread[: 40 * stride], [], []).products
    for shelf, added in ((close, packed(products[40:])), (far, spread[40 * stride :])):
        for profile in added:
            shelf.add(profile)
    for offer in ASKED:
        assert far.search(offer.packed, 5) == [row * stride for row in close.search(offer.packed, 5)]


@pytest.mark.parametrize(("further_rows", "is_found"), [(0, False), (500_000, True)])
def test_matching_looks_further_down_its_shortlist_on_a_larger_shelf(further_rows, is_found):
    # By the rare word alone, forty shorter titles come before the right one.
    titles = ["qzx green tea leaves", *["qzx"] * 40, *["zx green tea leaves"] * 26_000]
    products = [Product(id=str(row), title=title) for row, title in enumerate(titles)]
    shelves = Shelves.build(packed([*products, *[None] * further_rows]), [], [])
    shelves.products.postings_budget = 200
    [evidence] = gather([Wish(parse(Offer(title=titles[0])).packed, (), (), ())], shelves, hurry=True)
    assert (0 in evidence.rows()) == is_found
