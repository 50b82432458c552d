"""N-gram search against a plain loop over sets of terms."""

import math
from collections import Counter

import pytest

from offermatch.facts.profile import parse
from offermatch.records import Offer
from offermatch.retrieval import ngrams
from offermatch.retrieval.ngrams import NgramIndex, TermWeights
from tests.support import OFFERS, read_rows


def exact_cosines(offer, products):
    documents = [set(ngrams._terms(product)) for product in products]
    frequency = Counter(term for terms in documents for term in terms)

    def squares(terms):
        return sum((math.log((1 + len(products)) / (1 + frequency[term])) + 1) ** 2 for term in terms)

    query = set(ngrams._terms(offer))
    return [squares(query & terms) / math.sqrt(squares(query) * squares(terms)) for terms in documents]


@pytest.fixture(scope="module")
def indexed(products):
    profiles = [parse(product) for product in products]
    weights = TermWeights.fit(profiles, [])
    return profiles, weights, NgramIndex(weights.vectorize(profiles))


def test_search_finds_what_a_plain_loop_finds(indexed):
    profiles, weights, index = indexed
    offers = [parse(Offer(title=title)) for title in ("ชาเขียว", *(row["title"] for row in read_rows(OFFERS)))]
    queries = weights.vectorize(offers)
    found = index.search(queries, 5)
    for offer, rows, cosines in zip(offers, found, index.cosines(queries, found), strict=True):
        exact = exact_cosines(offer, profiles)
        assert [exact[row] for row in rows] == pytest.approx(sorted(filter(None, exact), reverse=True)[:5], abs=1e-5)
        assert list(cosines) == pytest.approx([exact[row] for row in rows], abs=1e-5)
        assert [weights.cosine(offer, profiles[row]) for row in rows] == pytest.approx(list(cosines), abs=1e-5)


def test_a_product_finds_itself_when_common_terms_are_passed_over(indexed, monkeypatch):
    profiles, weights, index = indexed
    monkeypatch.setattr(ngrams, "_POSTINGS_BUDGET", 30)
    assert [rows[0] for rows in index.search(weights.vectorize(profiles), 3)] == list(range(len(profiles)))
