"""What the pipeline needs of a catalog. store/catalog.py provides it."""

from collections.abc import Collection, Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Protocol

from offermatch.core.labels import Label
from offermatch.core.records import Offer, Product
from offermatch.facts.glossary import Glossary
from offermatch.model.encoding.encoder import Encoder
from offermatch.model.retrieval.candidates import Candidates, Queries
from offermatch.model.retrieval.cells import Vectors
from offermatch.model.retrieval.ngrams import NgramIndexes


class Searchable(Protocol):
    ngrams: NgramIndexes

    @property
    def vectors(self) -> Vectors: ...

    def retrieve(self, queries: Queries, prune: bool = True) -> Candidates: ...

    def search_key(self) -> int: ...


class LiveCatalog(Protocol):
    """A product is named by its row, which it keeps for good."""

    glossary: Glossary
    encoder: Encoder | None

    def indexes(self) -> AbstractContextManager[Searchable]: ...

    def product_count(self) -> int: ...

    def at_rows(self, rows: Collection[int]) -> dict[int, Product]: ...

    def row_of(self, product_id: str) -> int | None: ...

    def rows_of(self, ids: Iterable[str]) -> list[int]: ...

    def came_since(self, product_id: str, watermark: int) -> bool: ...

    def has_phrase(self, phrase: str) -> bool: ...

    def confirmed_at(self, rows: Collection[int]) -> dict[int, Offer]: ...

    def labels_near(self, offers: Sequence[Offer]) -> dict[int, list[Label]]: ...
