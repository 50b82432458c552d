"""People's labels as examples of which words matter."""

from dataclasses import replace

from offermatch.core.records import Verdict
from offermatch.facts.parsing import pack
from offermatch.model.experience import Experience
from offermatch.model.weighing.vocabulary import Example, Vocabulary, sided
from offermatch.store import labels
from offermatch.store.catalog import Catalog

_MOST_LABELS = 2_000  # the latest; each costs a start about 0.2 ms
_COMMONER = 3  # times the rarest word; set by hand


class Teaching:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._examples: dict[int, Example | None] = {}  # by label

    def vocabulary(self, experience: Experience) -> Vocabulary:
        known = self._examples  # other threads may replace it meanwhile
        with self._catalog.store.database.reading() as sql:
            numbers = labels.latest_numbers(sql, _MOST_LABELS)
            new = labels.numbered(sql, [number for number in numbers if number not in known])
        found = {**known, **{label.number: self._example(label, experience) for label in new}}
        kept = self._examples = {number: found.get(number) for number in numbers}
        return Vocabulary(filter(None, kept.values()))

    def forget(self) -> None:
        self._examples = {}

    def _example(self, label: Verdict, experience: Experience) -> Example | None:
        """An absent offer is compared with its nearest product. A no that a conflict explains says nothing on words."""
        offer, catalog = label.offer, self._catalog
        if phrases := experience.boilerplate.get(offer.seller):
            offer = replace(offer, title=phrases.stripped(offer.title))
        packed = pack(offer, catalog.glossary, True)
        with catalog.indexes() as indexes:
            products = indexes.ngrams.products
            rows = [catalog.row_of(label.product_id)] if label.product_id else products.search(packed, 1)
            if not rows or rows[0] is None:
                return None
            evidence = products.align(packed, products.packed(rows[0]))
        if label.quantity > 1 or label.kind != "confirm" and evidence.firm_conflict[0]:
            return None
        words = (keys := sided(evidence.unexplained([0])[0])[0])[keys != 0]
        if label.kind != "confirm" and len(words):
            # Beside a rare word, a no is not about one that many sure matches have, such as "bottle".
            counts = experience.habits.unexplained(words)
            words = words[counts <= _COMMONER * (counts.min() + 1)]
        return Example(frozenset(words.tolist()), label.product_id or str(rows[0]), label.kind == "confirm")
