"""N-gram search against a plain loop over sets of terms."""

import math
from collections import Counter

import pytest
import regex

from offermatch._native import Kind
from offermatch.core.records import Offer, Product
from offermatch.facts.parsing import parse
from offermatch.model.ranking.features import PAIR_FEATURES
from offermatch.model.retrieval.candidates import Queries, retrieve
from offermatch.model.retrieval.ngrams import IndexArrays, NgramIndexes, packed
from tests.support import OFFERS, read_rows

ASKED = [parse(Offer(title=title)) for title in ("ชาเขียว", *(row["title"] for row in read_rows(OFFERS)))]


def terms_of(parsed):
    text = parsed.squeezed
    terms = {text[start : start + 3] for start in range(len(text) - 2)}
    letters = [token for token in parsed.tokens if regex.match(r"\p{Thai}", token.key)]  # these count in threes
    terms |= {f" {text[first.start : last.end]}" for first, last in zip(letters, letters[2:], strict=False)}
    for token in set(parsed.tokens).difference(letters):
        if token.kind != Kind.MEASURE:
            terms.add(f" {token.key}")
        if token.kind == Kind.GLYPH:
            terms.add(text[token.start : token.end + 1])
        elif token.kind == Kind.CODE:
            terms.update(text[start : start + 5] for start in range(token.start, token.end))
    return terms | {f"{quantity.dimension} {quantity.value:g}" for quantity in parsed.quantities}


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
    ngrams, column = NgramIndexes.of(products, []), PAIR_FEATURES.columns["ngrams"]
    for offer in ASKED:
        exact, rows = exact_cosines(offer, documents, documents), ngrams.products.search(offer.packed, 5)
        assert [exact[row] for row in rows] == best(exact)
        candidates = retrieve(Queries.of([offer.record]), ngrams, prune=False)
        for row, cosine in zip(candidates["row"], candidates["ngram_cosine"], strict=True):
            outside = ngrams.products.compare_outside(offer.packed, ngrams.products.packed(row))
            assert [cosine, outside.features[0, column]] == pytest.approx([exact[row]] * 2, abs=1e-5)


def test_changes_count_at_once_under_the_old_weights_and_under_new_ones_when_rebuilt(products, documents):
    ngrams = NgramIndexes.of(products[:40], [])
    for parsed in packed(products[40:]):
        ngrams.products.put(len(ngrams.products), parsed)
    for row in range(0, len(products), 3):
        ngrams.products.remove(row)
    kept = [terms for row, terms in enumerate(documents) if row % 3]
    rebuilt = IndexArrays.of(list(map(ngrams.products.packed, range(len(products))))).opened()
    for index, weighed in ((ngrams.products, documents[:40]), (rebuilt, kept)):
        for offer in ASKED:
            exact = [cosine * bool(row % 3) for row, cosine in enumerate(exact_cosines(offer, documents, weighed))]
            assert [exact[row] for row in index.search(offer.packed, 5)] == best(exact)


def test_a_product_finds_itself_when_common_terms_are_passed_over(products):
    index = NgramIndexes.of(products, []).products
    index.postings_budget = 30
    assert [index.search(parsed, 3)[0] for parsed in packed(products)] == list(range(len(products)))


@pytest.mark.parametrize(("further_rows", "is_found"), [(0, False), (20_000, True)])
def test_matching_reads_commoner_terms_on_a_larger_index(further_rows, is_found):
    titles = ["qzx", *["green tea"] * 40]
    products = [Product(id=str(row), title=title) for row, title in enumerate(titles)]
    ngrams = NgramIndexes.build(IndexArrays.of(packed([*products, *[None] * further_rows])), [], [])
    ngrams.products.postings_budget = 30
    candidates = retrieve(Queries.of([Offer(title="green tea qzx")]), ngrams)
    assert (1 in candidates["row"]) == is_found


@pytest.mark.parametrize("stride", [1_023, 1_024, 1_025, 4_096])
def test_search_is_the_same_wherever_the_rows_lie(products, stride):
    spread = packed(record for product in products for record in (product, *[None] * (stride - 1)))
    close, far = NgramIndexes.of(products[:40], []).products, IndexArrays.of(spread[: 40 * stride]).opened()
    for index, added in ((close, packed(products[40:])), (far, spread[40 * stride :])):
        for parsed in added:
            index.put(len(index), parsed)
    for offer in ASKED:
        assert far.search(offer.packed, 5) == [row * stride for row in close.search(offer.packed, 5)]


@pytest.mark.parametrize(("further_rows", "is_found"), [(0, False), (500_000, True)])
def test_matching_looks_further_down_its_shortlist_on_a_larger_index(further_rows, is_found):
    # By the rare word alone, forty shorter titles come before the right one.
    titles = ["qzx green tea leaves", *["qzx"] * 40, *["zx green tea leaves"] * 26_000]
    products = [Product(id=str(row), title=title) for row, title in enumerate(titles)]
    ngrams = NgramIndexes.build(IndexArrays.of(packed([*products, *[None] * further_rows])), [], [])
    ngrams.products.postings_budget = 200
    candidates = retrieve(Queries.of([Offer(title=titles[0])]), ngrams)
    assert (0 in candidates["row"]) == is_found
