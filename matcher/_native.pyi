"""All that runs once a token or a pair of records, compiled from native/. A record goes in as `pack` gives it."""

from collections.abc import Callable, Mapping, Sequence
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from offermatch.facts.quantities import Quantity
from offermatch.model.retrieval.arrays import Arrays

_Side = tuple[list[float], list[float]]  # each token's quality and rarity

INDEXING_DIGEST: str  # of the C++ that decides what an index holds
FOUND: float  # a token of at least this quality counts as present
COUNT: str  # the dimension of a pack's count
AMOUNTS: tuple[str, ...]  # the dimensions that a pack can hold several of
NUMBERS: str
CONTRAST: str
CONDITION: str
MARKER: str
STATED_MARKER: str  # how the names of such scales begin
UNEXPLAINED_WORDS: int
EXPLAINED_WORDS: int
TOP_CANDIDATES: int  # of an offer's candidates, this many get the corrections learned from a catalog
PAIR_FEATURES: list[tuple[str, str, int]]  # name, topic and direction
MATCH_FEATURES: list[tuple[str, str, int]]
TOKEN_FEATURES: list[tuple[str, str, int]]
WEIGHING_FEATURES: list[tuple[str, str, int]]
KEPT_FEATURES: list[str]  # of a match, for the stage that weighs a file
FAR_PRICE: float  # as the log of a ratio
SIGHTING: np.dtype  # one offer with its best candidate

class Kind(IntEnum):
    WORD = ...
    NUMBER = ...
    GLYPH = ...  # one character of a script that has no spaces
    MEASURE = ...  # part of a quantity
    CODE = ...  # part of a model code

def is_total(total: Quantity, item: Quantity) -> bool: ...

class Signs:
    def __init__(self, signs: Sequence[str]) -> None: ...
    def occur_in(self, text: str) -> bool: ...

class Glossary:
    def __init__(
        self, meanings: list[Any], dictionary: list[tuple[str, str, float]], ignores_condition: bool
    ) -> None: ...

class Parser:
    def __init__(
        self,
        words: list[Any],
        not_colours: Sequence[str],
        classes_of: Callable[[str], str],
        in_latin: Callable[[str], str],
        is_bundled: Callable[[str], bool],
    ) -> None: ...
    def keys(self, text: str, quantities: list[Quantity]) -> list[str]:
        """Of a folded text's tokens, with no glossary."""

    def pack(self, findings: tuple[Any, ...], glossary: Glossary, translates: bool) -> bytes: ...

def unpack(packed: bytes) -> tuple[Any, ...]:
    """The fields of a ParsedRecord."""

def listing_fields(packed: bytes) -> tuple[str, str, list[str]]:
    """The folded text, the condition, and the barcodes in their order."""

def family_keys(packed: bytes, price: float, has_brand: bool) -> list[int]:
    """Variants of one model share one of these. A price of 0 is unknown."""

def headwords(packed: bytes) -> list[tuple[str, int, int, bool]]: ...

class Draft:
    """One shard of an n-gram index, while it is built."""

    def __init__(self, counts_words: bool) -> None: ...
    def add(self, records: Sequence[bytes]) -> None:
        """An empty record keeps a row's place."""

    def finish(self) -> tuple[Arrays, Arrays]:
        """The shard's arrays but for its inverse norms, and its counts for a Tally."""

class Tally:
    def add(self, counts: Sequence[Arrays], part: int, parts: int) -> None:
        """One range of the hashes, from every shard. The parts come in their order."""

    def finish(self) -> Arrays:
        """The statistics of the whole index."""

def inverse_norms(shard: Arrays, statistics: Arrays) -> np.ndarray: ...

class Shard:
    """It has the rows that leave `number` when they are divided by `shards`."""

    def __init__(self, arrays: Arrays, number: int, shards: int) -> None: ...
    def read_packed_from(self, path: bytes, offset: int) -> None: ...
    def read_terms_from(self, path: bytes, offset: int) -> None: ...
    def remove(self, row: int) -> None: ...
    def answer(self, requests: bytes) -> bytes: ...

def nearest_in_cells(queries: np.ndarray, arrays: Arrays, count: int, scanned: int) -> tuple[np.ndarray, np.ndarray]:
    """Places among the arrays of retrieval/cells.py, padded with -1, and their cosines."""

class NgramIndex:
    """Searchable records. Reading is safe from many threads; changing it is not safe beside anything else."""

    postings_budget: int
    def __init__(self, statistics: Arrays, shards: Sequence[Shard], products: NgramIndex | None) -> None:
        """Offers take the weights and words of `products`."""

    def search_through(self, ask: Callable[[bytes], Sequence[bytes]]) -> None:
        """From now on `ask` is given the requests, and returns each shard's `answer`."""

    def __len__(self) -> int: ...
    def put(self, row: int, packed: bytes) -> None: ...
    def reprice(self, row: int, price: float, currency: str) -> None: ...
    def remove(self, row: int) -> None: ...
    def packed(self, row: int) -> bytes: ...
    def checksums(self, rows: np.ndarray) -> np.ndarray:
        """Of the packed records. They hold only for this build."""
    def unknown_shares(self, offers: Sequence[bytes]) -> list[float]:
        """Of each one's words, the share that no product has."""
    def search(self, packed: bytes, count: int) -> list[int]: ...
    def holders(self, packed: bytes) -> list[int]:
        """The rows that have one of this record's barcodes."""

    def has_word(self, key: str) -> bool: ...
    def is_foreign(self, packed: bytes) -> bool:
        """Whether no product has about half of this offer's words, or more."""

    def compare(self, pairs: np.ndarray) -> Evidence:
        """The wordier record of each pair takes the offer's part."""

    def compare_outside(self, first: bytes, second: bytes) -> Evidence: ...
    def cannot_link(self, first: int, second: int) -> bool: ...
    def align(self, offer: bytes, product: bytes) -> Evidence:
        """With one row, and no features."""

class Query:
    def __init__(
        self,
        packed: bytes,
        proposed: Sequence[Sequence[int]],
        meant: Sequence[tuple[int, float]],
        excluded: Sequence[int],
        hidden: Sequence[int],
    ) -> None: ...

def retrieve(
    queries: Sequence[Query],
    by_title: int,
    prune: bool,
    products: NgramIndex,
    confirmed: NgramIndex,
    owners: np.ndarray,
) -> np.ndarray:
    """The table of `Candidates` in retrieval/candidates.py."""

class Evidence:
    """Compared pairs. Each array has a row a pair."""

    @property
    def features(self) -> np.ndarray: ...
    @property
    def hard_conflict(self) -> np.ndarray: ...
    @property
    def firm_conflict(self) -> np.ndarray:
        """A hard conflict of barcode, amount, pack or condition."""

    @property
    def cannot_link(self) -> np.ndarray:
        """A hard conflict in more than a word or a brand."""

    @property
    def alike(self) -> np.ndarray: ...
    @property
    def quantity(self) -> np.ndarray:
        """How many of the product the offer is. It is 1 unless their counts conflict and the rest agrees."""

    def tokens(self, row: int) -> np.ndarray:
        """A row of TOKEN_FEATURES for each token of the pair."""

    def unexplained(self, rows: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
        """Keys and weights, as in `Clues`."""

    def explained(self, rows: Sequence[int]) -> np.ndarray: ...
    def lone_insertion(self, row: int) -> str:
        """The few words that one title adds to the other, if that is all that differs."""

    def swapped(self, row: int) -> bool: ...
    def differences(self, row: int) -> list[str]: ...
    def alignment(self, row: int) -> tuple[_Side, _Side, list[tuple[str, str, str, bool]]]:
        """The offer's side, the product's, and their conflicts."""

    def grounds(self, rows: Sequence[int]) -> list[bytes]:
        """For `unpack_grounds`."""

    def among(self, kept: np.ndarray, wanted: np.ndarray) -> Evidence: ...

def candidate_evidence(
    offers: Sequence[bytes], candidates: np.ndarray, products: NgramIndex, confirmed: NgramIndex
) -> Evidence: ...

class CitedToken(NamedTuple):
    key: str
    start: int  # in the squeezed text
    end: int
    compound_start: int  # the same for all the tokens that no space separates from it
    compound_end: int
    text_start: int  # of the compound, in the folded text
    text_end: int
    rarity: float
    is_glyph: bool
    in_code: bool  # its compound is a model code

class CitedRecord(NamedTuple):
    text: str  # folded
    squeezed: str
    token_count: int
    scales: list[tuple[str, str, str]]  # the scale, its value, and the words for that
    missing: list[CitedToken]  # those that the other record lacks
    respelled: list[CitedToken]  # words that the other record spells nearly alike

class Claim(NamedTuple):
    """One side of a conflict."""

    value: str  # folded, and empty where the side is silent
    spelled: str  # as the folded text has the first token whose key is the value, if there is one
    pieces: list[str]  # every such token, squeezed
    number: float | None  # where the value is a quantity's text

class CitedConflict(NamedTuple):
    kind: str
    offer: Claim
    product: Claim
    hard: bool

class CitedEquivalent(NamedTuple):
    """Words that count as the same: by sound, by the dictionary, or by the glossary across scripts."""

    offer: list[CitedToken]
    product: list[CitedToken]

class CitedCode(NamedTuple):
    """Two model codes, squeezed, that have a long part in common."""

    offer: str
    product: str
    has_leftover: bool
    has_two_suffixes: bool

class CitedAmount(NamedTuple):
    """An amount of the product that the offer restates."""

    text: str
    items: int  # 24 for the 500 ml of "24 x 500 ml"
    is_total: bool  # of a pack
    is_exact: bool  # the offer gives this very value, and not only a pack's total or item

class CitedPair(NamedTuple):
    """What the reasons for a pair can cite."""

    offer: CitedRecord
    product: CitedRecord
    conflicts: list[CitedConflict]
    equivalents: list[CitedEquivalent]
    shared: list[CitedToken]  # the product's that the offer has too, but for the code, measures and equivalents
    code: CitedCode | None
    amounts: list[CitedAmount]
    same_count: bool  # both state how many a pack holds, and agree
    same_barcode: bool
    same_condition: bool
    other_category: bool  # both have one, with no word in common
    quantity: int  # as in Evidence

def unpack_grounds(packed: bytes) -> CitedPair: ...

class Trees:
    def __init__(self, width: int, columns: Sequence[int], trees: Sequence[Mapping[str, str]]) -> None: ...
    def scores(self, features: np.ndarray) -> np.ndarray: ...
    def contributions(self, features: np.ndarray, groups: Sequence[int]) -> np.ndarray:
        """For each row, how far each group of features moved its score."""

class Network:
    def __init__(
        self, width: int, columns: Sequence[int], token_columns: Sequence[int], weights: Mapping[str, Sequence[float]]
    ) -> None: ...

class Scorer:
    def __init__(
        self,
        general: Trees,
        network: Network | None,
        linear: Sequence[tuple[int, float]],
        sparse_weights: Mapping[str, float],
        local: Trees | None,
    ) -> None: ...
    def scores(self, evidence: Evidence) -> np.ndarray: ...

class Habits:
    def __init__(self, seen: np.ndarray) -> None: ...
    def unexplained(self, words: np.ndarray) -> np.ndarray:
        """For each of these `sided` keys, the products whose sure pairs leave it unexplained."""

    def features(self, clues: Arrays, products: int) -> np.ndarray:
        """Rows of WEIGHING_FEATURES, end to end. `clues` are the ClueArrays of native/weigh/stage.hpp."""

def corrections(trees: Trees, weight: float, features: np.ndarray, log_odds: np.ndarray) -> np.ndarray: ...
