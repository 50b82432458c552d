"""Deduplicators. Each yields its clusters at a range of thresholds."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence

import numpy as np
import pyarrow
from scipy import sparse

from benchmarks.peers.packages import character_tfidf, package, shared_minilm
from offermatch.core.records import Product, text_of

Clusterings = Iterator[tuple[float, Sequence[Hashable]]]

_COSINES = [cut / 100 for cut in range(50, 100, 2)]


def tfidf_components(records: Sequence[Product]) -> Clusterings:
    vectors = character_tfidf().fit_transform(map(text_of, records))
    postings, parts = vectors.T.tocsr(), []
    for start in range(0, len(records), 256):
        cosines = vectors[start : start + 256] @ postings
        parts.append(cosines.multiply(cosines >= _COSINES[0]))
    links = sparse.vstack(parts)
    for cut in _COSINES:
        yield cut, sparse.csgraph.connected_components(links >= cut, directed=False)[1].tolist()


def semhash(records: Sequence[Product]) -> Clusterings:
    texts, cuts = [text_of(record) for record in records], _COSINES[10:]
    result = package("semhash").SemHash.from_records(texts, model=shared_minilm()).self_deduplicate(cuts[0])
    for cut in cuts:
        result.rethreshold(cut)
        kept = {duplicate.record: duplicate.duplicate_of for duplicate in result.filtered}
        yield cut, [kept.get(text, text) for text in texts]


def splink(records: Sequence[Product]) -> Clusterings:
    """Splink wants several columns rather than one text, so the title is taken apart for it."""
    library, compare = package("splink"), package("splink.comparison_library")
    block_on = library.block_on
    settings = library.SettingsCreator(
        link_type="dedupe_only",
        comparisons=[
            compare.JaroWinklerAtThresholds("title", [0.95, 0.88, 0.8]),
            compare.ArrayIntersectAtSizes("rare_words", [4, 3, 2, 1]),
            compare.LevenshteinAtThresholds("code", [1, 2]).configure(term_frequency_adjustments=True),
            compare.ExactMatch("numbers"),
            compare.ExactMatch("brand").configure(term_frequency_adjustments=True),
        ],
        blocking_rules_to_generate_predictions=[block_on("code"), block_on("rarest"), block_on("opening")],
    )
    linker = library.Linker(library.DuckDBAPI().register(_columns(records)), settings, log_level=None)
    linker.training.estimate_probability_two_random_records_match([block_on("code", "brand")], recall=0.6)
    linker.training.estimate_u_using_random_sampling(max_pairs=2e6, seed=0)
    for column in ("code", "rarest"):
        linker.training.estimate_parameters_using_expectation_maximisation(block_on(column))
    predictions = linker.inference.predict(threshold_match_weight=-5)
    for cut in (0.1, 0.5, 0.9, 0.99, 0.999, 0.9999, 0.99999, 0.999999):
        rows = linker.clustering.cluster_pairwise_predictions_at_threshold(predictions, cut).as_record_list()
        yield cut, [row["cluster_id"] for row in sorted(rows, key=lambda row: row["unique_id"])]


def _columns(records: Sequence[Product]) -> pyarrow.Table:
    words = [re.findall(r"\w+", text_of(record).casefold().replace("-", "")) for record in records]
    frequency, rows = Counter(word for one in words for word in set(one)), []
    for number, (record, own) in enumerate(zip(records, words, strict=True)):
        shared = sorted({word for word in own if frequency[word] > 1}, key=lambda word: (frequency[word], word))
        numbers = [word for word in own if any(map(str.isdigit, word))]
        columns = {
            "title": " ".join(own),
            "rare_words": shared[:6],
            "rarest": shared[0] if shared else None,
            "code": max(numbers, key=len, default=None),
            "numbers": " ".join(np.unique(re.findall(r"\d+", " ".join(numbers)))),
            "brand": record.brand.casefold() or " ".join(own[:1]),
            "opening": " ".join(own[:3]),
        }
        rows.append({"unique_id": number, **{name: value or None for name, value in columns.items()}})
    return pyarrow.Table.from_pylist(rows)


PEERS: dict[str, Callable[[Sequence[Product]], Clusterings]] = {
    "TF-IDF and connected components": tfidf_components,
    "SemHash with MiniLM": semhash,
    "Splink": splink,
}
